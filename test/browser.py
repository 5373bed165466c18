"""Pages as a real browser draws them."""

import os
import re
import shutil
import subprocess

import pytest

_BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
_QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
needs_browser = pytest.mark.skipif(not _BROWSER, reason="needs Chromium")


def drawn(page):
    """The page's HTML after its scripts have run, without the scripts."""
    options = ["headless", *_QUIET.split(), *["no-sandbox"] * (os.geteuid() == 0), "virtual-time-budget=2000"]
    options += [f"user-data-dir={page.parent}/profile", "dump-dom"]
    call = [_BROWSER, *(f"--{option}" for option in options), page.as_uri()]
    html = subprocess.run(call, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return re.sub("(?s)<script.*?</script>", "", html)

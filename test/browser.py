"""Pages as a real browser draws them."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

_BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
_QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
needs_browser = pytest.mark.skipif(not _BROWSER, reason="needs Chromium")


def evaluated(page, script, width=1000):
    """What the body of an async function gives, as JSON, in a window of this width. Its `page` is that window."""
    frame = page.with_name("frame.html")
    frame.write_text(
        f"""<iframe src="{page.name}" style="width: {width}px; height: 800px; border: 0"></iframe><pre></pre><script>
        const page = frames[0], pause = () => new Promise(done => setTimeout(done, 300));
        onload = async () => {{
            await pause();
            document.querySelector("pre").textContent = JSON.stringify(await (async () => {{ {script} }})());
        }}</script>"""
    )
    return json.loads(html.unescape(re.search("(?s)<pre>(.*)</pre>", drawn(frame))[1]))


def drawn(page):
    """The page's HTML after its scripts have run, without the scripts."""
    options = ["headless", *_QUIET.split(), *["no-sandbox"] * (os.geteuid() == 0), "virtual-time-budget=5000"]
    options += [f"user-data-dir={page.parent}/profile", "allow-file-access-from-files", "dump-dom"]
    call = [_BROWSER, *(f"--{option}" for option in options), page.as_uri()]
    dump = subprocess.run(call, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return re.sub("(?s)<script.*?</script>", "", dump)

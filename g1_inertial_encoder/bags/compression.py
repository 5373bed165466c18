"""Zstandard, which rosbag2 applies to whole files, to chunks or to single messages."""

from __future__ import annotations

import shutil
import sys
from contextlib import suppress
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def unpack(file: Path, folder: Path) -> Path:
    """A .zstd file as far as it can be decompressed."""
    copy = folder / file.stem
    with zstd.open(file) as source, copy.open("wb") as target, suppress(EOFError, zstd.ZstdError):
        shutil.copyfileobj(source, target)
    return copy

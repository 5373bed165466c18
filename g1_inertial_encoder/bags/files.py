"""Finding a bag's files, and making readable copies of those that are compressed or were cut short."""

from __future__ import annotations

import re
import shutil
import sqlite3
import struct
import sys
from contextlib import closing, suppress
from pathlib import Path

from g1_inertial_encoder.core.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_NAME = re.compile(r"(?P<bag>.+?)(_(?P<part>\d+))?\.(mcap|db3|bag)(\.zstd|\.active)?")
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_HEADER, _MCAP_FOOTER, _MCAP_DATA_END = 0x01, 0x02, 0x0F


def storage_files(path: Path) -> list[Path]:
    """The parts of a bag, in order. metadata.yaml is not needed, since a recorder that dies leaves none."""
    if not path.exists():
        raise InputError(f"there is no bag at {path}; check the path")
    if path.name == "metadata.yaml":
        path = path.parent
    found: dict[str, dict[int, Path]] = {}
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        name = _NAME.fullmatch(file.name)
        if name and file.is_file() and not file.name.startswith("._"):
            found.setdefault(name["bag"], {}).setdefault(int(name["part"] or 0), file)
    if not found:
        inner = ", ".join(str(file.parent) for file in sorted(path.glob("*/metadata.yaml"))[:5])
        remedy = f"name a bag in it, such as {inner}" if inner else "give a bag's folder, or a .mcap, .db3 or .bag file"
        raise InputError(f"{path} is not a rosbag; {remedy}")
    if len(found) > 1:
        raise InputError(f"{path} holds the files of several bags ({', '.join(found)}); name one file")
    (parts,) = found.values()
    return [parts[number] for number in sorted(parts)]


def unpack(file: Path, folder: Path) -> Path:
    """A .zstd file as far as it can be decompressed."""
    copy = folder / file.stem
    with zstd.open(file) as source, copy.open("wb") as target, suppress(EOFError, zstd.ZstdError):
        shutil.copyfileobj(source, target)
    return copy


def mend(file: Path, folder: Path) -> Path:
    """A sound copy of what is left in a file that its recorder did not close."""
    copy = folder / f"mended-{file.name}"
    (_mend_mcap if file.suffix == ".mcap" else _mend_sqlite)(file, copy)
    return copy


def write_ahead_log(file: Path) -> Path | None:
    """Where SQLite keeps the last messages until the recorder closes the file."""
    log = file.with_name(f"{file.name}-wal")
    return log if log.exists() and log.stat().st_size else None


def _mend_mcap(file: Path, copy: Path) -> None:
    size = file.stat().st_size
    with file.open("rb") as source, copy.open("wb") as target:
        target.write(source.read(len(_MCAP_MAGIC)))
        last = target.tell()
        while source.tell() + 9 <= size:
            head = source.read(9)
            kind, length = struct.unpack("<BQ", head)
            if not kind:  # blocks that never reached the disk read as zeros, and began inside the last record
                target.seek(last)
                target.truncate()
            last = target.tell()
            if kind == _MCAP_FOOTER or not _MCAP_HEADER <= kind < _MCAP_DATA_END or source.tell() + length > size:
                break
            target.write(head + source.read(length))
        target.write(struct.pack("<BQI", _MCAP_DATA_END, 4, 0) + struct.pack("<BQ20x", _MCAP_FOOTER, 20) + _MCAP_MAGIC)


def _mend_sqlite(file: Path, copy: Path) -> None:
    damaged, log = copy.with_name(f"damaged-{file.name}"), write_ahead_log(file)
    shutil.copyfile(file, damaged)
    if log:
        shutil.copyfile(log, f"{damaged}-wal")
    with closing(sqlite3.connect(damaged)) as source, closing(sqlite3.connect(copy)) as target:
        target.execute("CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format)")
        target.execute("CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data)")
        target.execute("CREATE INDEX timestamp_idx ON messages(timestamp)")
        with suppress(sqlite3.DatabaseError):
            source.execute("PRAGMA writable_schema = ON")  # reads a file that is shorter than its header says
            topics = source.execute("SELECT id, name, type, serialization_format FROM topics")
            target.executemany("INSERT INTO topics VALUES (?, ?, ?, ?)", topics)
            messages = source.execute("SELECT id, topic_id, timestamp, data FROM messages WHERE data NOT NULL")
            target.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", messages)
        target.commit()
    damaged.unlink()

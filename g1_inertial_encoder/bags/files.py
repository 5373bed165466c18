"""Finding a bag's files, and making readable copies of those that were cut short."""

from __future__ import annotations

import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from g1_inertial_encoder.bags import mcap
from g1_inertial_encoder.core.errors import InputError

_NAME = re.compile(r"(?P<bag>.+?)(_(?P<part>\d+))?\.(mcap|db3|bag)(\.zstd|\.active)?")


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


def mend(file: Path, folder: Path) -> Path:
    """A sound copy of what is left in a file that its recorder did not close."""
    copy = folder / f"mended-{file.name}"
    (mcap.mend if file.suffix == ".mcap" else _mend_sqlite)(file, copy)
    return copy


def write_ahead_log(file: Path) -> Path | None:
    """Where SQLite keeps the last messages until the recorder closes the file."""
    log = file.with_name(f"{file.name}-wal")
    return log if log.exists() and log.stat().st_size else None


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

"""rosbag2's SQLite files, of any release."""

from __future__ import annotations

import shutil
import sqlite3
import struct
from array import array
from pathlib import Path
from typing import Collection, Iterator

import numpy as np

from g1_inertial_encoder.bags.storage import CUT_SHORT, DAMAGED, Message, Topic

_PAGES = struct.Struct(">16xH10xI")  # in the file's header: their size and their number
_ROWS_AT_ONCE = 500
_SMALLEST_ROW = 16  # bytes


class SqliteFile:
    def __init__(self, path: Path, scratch: Path) -> None:
        """`scratch` is a folder for a copy, if the recorder has left its last messages in SQLite's log."""
        log, self._size = path.with_name(f"{path.name}-wal"), path.stat().st_size
        with path.open("rb") as file:
            page_size, pages = _PAGES.unpack(file.read(_PAGES.size).ljust(_PAGES.size, b"\0"))
        has_log = log.exists() and log.stat().st_size > 0
        self.trouble = CUT_SHORT if has_log or page_size * pages > self._size else ""
        if has_log:
            self._size += log.stat().st_size
            shutil.copyfile(log, scratch / log.name)
            self._database = sqlite3.connect(shutil.copyfile(path, scratch / path.name))
        else:
            self._database = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
        self._database.execute("PRAGMA writable_schema = ON")  # reads a file that is shorter than its header says

        query = "SELECT id, name, type FROM topics WHERE serialization_format = 'cdr'"
        named = self._fetch(query) or []
        self._names = {number: name for number, name, _ in named}
        self._ids, self._topic_ids, self._times = self._list_messages().T if named else np.empty((3, 0), int)
        self.topics = [Topic(name, kind, int((self._topic_ids == number).sum())) for number, name, kind in named]

    def close(self) -> None:
        self._database.close()

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        rows = np.flatnonzero(np.isin(self._topic_ids, [each for each, name in self._names.items() if name in topics]))
        rows = rows[self._times[rows].argsort(kind="stable")]
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = rows[start : start + _ROWS_AT_ONCE]
            ids = self._ids[part].tolist()
            found = self._data_of(ids)
            for number, topic, time in zip(ids, self._topic_ids[part].tolist(), self._times[part].tolist()):
                if isinstance(found.get(number), bytes):
                    yield self._names[topic], time / 1e9, found[number]

    def _list_messages(self) -> np.ndarray:
        """Rows of id, topic and time. At a damaged page, it feels its way to the next sound one."""
        listed, after, skip = array("q"), 0, 1
        while after < self._size / _SMALLEST_ROW:
            try:
                query = "SELECT id, topic_id, timestamp FROM messages WHERE id > ? ORDER BY id"
                for row in self._database.execute(query, [after]):
                    listed.extend(array("q", row))
                    after, skip = max(after, row[0]), 1
                break
            except (sqlite3.DatabaseError, TypeError):
                self.trouble = self.trouble or DAMAGED
                after, skip = after + skip, skip + skip // 4 + (skip < 4)
        return np.frombuffer(listed, np.int64).reshape(-1, 3)

    def _data_of(self, ids: list[int]) -> dict[int, bytes]:
        rows = self._fetch(f"SELECT id, data FROM messages WHERE id IN ({','.join(map(str, ids))})")
        if rows is None and len(ids) > 1:
            return {**self._data_of(ids[: len(ids) // 2]), **self._data_of(ids[len(ids) // 2 :])}
        return dict(rows or [])

    def _fetch(self, query: str) -> list | None:
        try:
            return self._database.execute(query).fetchall()
        except sqlite3.DatabaseError:
            self.trouble = self.trouble or DAMAGED
            return None

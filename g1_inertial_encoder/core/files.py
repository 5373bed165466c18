"""Files appear whole or not at all."""

from __future__ import annotations

import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A folder whose files move to the folder `out` when all are whole. A failure leaves `out` as it was."""
    home = next(folder for folder in (out.resolve(), *out.resolve().parents) if folder.exists())
    try:
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=home) as folder:
            yield Path(folder)
            out.mkdir(parents=True, exist_ok=True)
            for file in Path(folder).iterdir():
                file.replace(out / file.name)
    except OSError as error:
        # A full disk names no file, and the unfinished folder means nothing to a user.
        if not error.filename or ".unfinished-" in str(error.filename):
            error.filename = str(home)
        raise


def write_whole(path: Path, content: bytes) -> None:
    with staged(path.parent) as folder:
        (folder / path.name).write_bytes(content)

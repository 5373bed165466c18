"""Files appear whole or not at all."""

from __future__ import annotations

import errno
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A folder whose files move to the folder `out` when all are whole. A failure leaves `out` as it was."""
    home = next(folder for folder in (out.resolve(), *out.resolve().parents) if folder.exists())
    with naming_folder(home), tempfile.TemporaryDirectory(prefix=".unfinished-", dir=home) as folder:
        yield Path(folder)
        out.mkdir(parents=True, exist_ok=True)
        for file in Path(folder).iterdir():
            file.replace(out / file.name)


@contextmanager
def naming_folder(folder: Path) -> Iterator[None]:
    """For writing below this folder. A full disk names no file, and a temporary one means nothing to a user."""
    try:
        yield
    except OSError as error:
        is_unnamed = not error.filename or ".unfinished-" in str(error.filename)
        if is_unnamed or (error.errno == errno.ENOSPC and not Path(error.filename).is_dir()):
            error.filename = str(folder)
        raise


def write_whole(path: Path, content: bytes) -> None:
    with staged(path.parent) as folder:
        (folder / path.name).write_bytes(content)

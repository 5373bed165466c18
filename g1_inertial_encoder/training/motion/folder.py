"""A folder of motion files, with or without an index.csv that describes them."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from pathlib import Path

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.motion.clips import HumanMotion, RobotMotion
from g1_inertial_encoder.training.motion.human import read_human
from g1_inertial_encoder.training.motion.unitree_csv import read_g1

INDEX = "index.csv"
UNITREE_FPS = 30.0  # of the files that Unitree publishes; the format does not state its rate
_KINDS = {".bvh": "human", ".csv": "g1"}


@dataclass(frozen=True)
class Clip:
    path: Path
    subject: str  # who performed it
    source: str  # the take that it came from, which a retargeted clip shares with its original
    fps: float = UNITREE_FPS  # of a Unitree CSV file; a BVH file states its own
    description: str = ""
    subject_description: str = ""
    retargeted: bool = False

    @property
    def kind(self) -> str:
        """Either "human" or "g1"."""
        return _KINDS[self.path.suffix.lower()]

    def read(self) -> HumanMotion | RobotMotion:
        return read_human(self.path) if self.kind == "human" else read_g1(self.path, self.fps)


def list_clips(path: str | Path) -> list[Clip]:
    """The clips that a folder's index.csv lists; without one, every BVH and CSV file below it; or one file."""
    path = Path(path).expanduser()
    if (path / INDEX).is_file():
        return _read_index(path / INDEX)
    if not path.exists():
        raise InputError(f"there is no {path}; give a BVH file, a Unitree CSV file or a folder of them")
    if path.is_file() and (path.parent / INDEX).is_file():
        listed = [clip for clip in _read_index(path.parent / INDEX) if clip.path == path]
        if listed:
            return listed
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    return [Clip(file, file.stem, file.stem) for file in files if file.suffix.lower() in _KINDS and file.name != INDEX]


def _read_index(index: Path) -> list[Clip]:
    try:
        lines = index.read_text(encoding="utf-8-sig").strip().splitlines(keepends=True)
        table = csv.reader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count))
        header, *rows = [[" ".join(cell.split()) for cell in row] for row in table if "".join(row).strip()] or [[]]
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"cannot read {index} ({error}); save it as CSV in UTF-8") from error
    columns = [name.lower() for name in header]
    if "file" not in columns:
        raise InputError(f"{index} must begin with the names of its columns, such as file, fps, subject, description")
    return [_clip(index, dict(zip(columns, row))) for row in rows]


def _clip(index: Path, row: dict[str, str]) -> Clip:
    path = index.parent / row.get("file", "")
    if path.suffix.lower() not in _KINDS or not path.is_file():
        raise InputError(f"{index} lists '{row.get('file', '')}', which is no BVH or CSV file there; mend that row")
    try:
        fps = float(row.get("fps", UNITREE_FPS) if path.suffix.lower() == ".csv" else UNITREE_FPS)
    except ValueError:
        fps = 0.0
    if not 1 <= fps <= 2000:
        raise InputError(f"{index} gives {path.name} the fps '{row['fps']}'; give a number from 1 to 2000")
    subject, source = (row.get(column) or path.stem for column in ("subject", "source_clip"))
    descriptions = row.get("description", ""), row.get("subject_description", "")
    return Clip(path, subject, source, fps, *descriptions, retargeted=bool(row.get("source_clip")))

"""A folder of motion files, with or without an index.csv that describes them."""

from __future__ import annotations

import csv
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.motion.clips import HumanMotion, RobotMotion
from g1_inertial_encoder.training.motion.human import read_human
from g1_inertial_encoder.training.motion.plausibility import seems_slowed, with_likelier_order
from g1_inertial_encoder.training.motion.skeleton import NAMED_JOINTS
from g1_inertial_encoder.training.motion.unitree_csv import read_g1

INDEX = "index.csv"
UNITREE_FPS = 30.0  # of the files that Unitree publishes; the format does not state its rate
_MOST_TRIED = 10
_KINDS = {".bvh": "human", ".csv": "g1"}


@dataclass(frozen=True)
class Clip:
    path: Path
    subject: str  # who performed it
    source: str  # the take that it came from, which a retargeted clip shares with its original
    fps: float | None = None  # of a Unitree CSV file, if index.csv states it; a BVH file states its own
    description: str = ""
    subject_description: str = ""
    retargeted: bool = False
    joints: tuple[str, ...] = ()  # of a BVH file, if index.csv names them
    scale: float | None = None  # likewise: its unit in metres

    @property
    def kind(self) -> str:
        """Either "human" or "g1"."""
        return _KINDS[self.path.suffix.lower()]

    def read(self) -> HumanMotion | RobotMotion:
        if self.kind == "human":
            return read_human(self.path, self.joints, self.scale)
        motion = read_g1(self.path, self.fps or UNITREE_FPS)
        return motion if self.retargeted else with_likelier_order(motion)


def list_clips(path: str | Path) -> list[Clip]:
    """The clips that a folder's index.csv lists; without one, every BVH and CSV file below it; or one file."""
    path = Path(path).expanduser()
    if (path / INDEX).is_file():
        return _at_known_rate(_read_index(path / INDEX))
    if not path.exists():
        raise InputError(f"there is no {path}; give a BVH file, a Unitree CSV file or a folder of them")
    if path.is_file() and (path.parent / INDEX).is_file():
        listed = [clip for clip in _read_index(path.parent / INDEX) if clip.path == path]
        if listed:
            return _at_known_rate(listed)
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    files = [file for file in files if file.suffix.lower() in _KINDS and file.name != INDEX]
    return _at_known_rate([Clip(file, file.stem, file.stem) for file in files])


def _at_known_rate(clips: list[Clip]) -> list[Clip]:
    """Refuses Unitree CSV files of no stated rate if most look too slow. One alone may be a slow dance."""
    unstated = [clip for clip in clips if clip.kind == "g1" and not clip.fps]
    tried = unstated[:: len(unstated) // _MOST_TRIED + 1]
    slowed = [clip for clip in tried if isinstance(motion := clip.read(), RobotMotion) and seems_slowed(motion)]
    if 2 * len(slowed) > len(tried):
        raise InputError(
            f"{slowed[0].path} looks like slow motion at {UNITREE_FPS:g} Hz; give its rate as fps in {INDEX}"
        )
    return clips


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
    fps = _number(index, row, "fps", 1, 2000) if path.suffix.lower() == ".csv" and "fps" in row else None
    scale = _number(index, row, "scale", 1e-6, 10) if row.get("scale") else None
    joints = tuple(row.get("joints", "").split())
    if len(joints) not in (0, NAMED_JOINTS):
        raise InputError(
            f"{index} names {len(joints)} joints of {path.name}; give the head, then the left shoulder, elbow, wrist, "
            "hip, knee and ankle, then the right ones, with spaces between"
        )
    subject, source = (row.get(column) or path.stem for column in ("subject", "source_clip"))
    descriptions = row.get("description", ""), row.get("subject_description", "")
    return Clip(path, subject, source, fps, *descriptions, bool(row.get("source_clip")), joints, scale)


def _number(index: Path, row: dict[str, str], column: str, least: float, most: float) -> float:
    with suppress(ValueError):
        if least <= float(row[column]) <= most:
            return float(row[column])
    raise InputError(
        f"{index} gives {row['file']} the {column} '{row[column]}'; give a number from {least:g} to {most:g}"
    )

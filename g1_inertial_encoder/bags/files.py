"""Finding a bag's files."""

from __future__ import annotations

import re
from pathlib import Path

from g1_inertial_encoder.core.errors import InputError

_NAME = re.compile(r"(?P<bag>.+?)(_(?P<part>\d+))?\.(mcap|db3|bag)(\.zstd|\.active)?", re.DOTALL)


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

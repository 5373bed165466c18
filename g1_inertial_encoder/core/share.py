"""Where the shipped model and configuration are."""

from __future__ import annotations

from pathlib import Path

from g1_inertial_encoder.core.errors import InertialError


def share_path(*parts: str) -> Path:
    """A shipped file: beside the package in a checkout, under the prefix's share/ after pip or colcon."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package.parent, *(prefix / "share" / package.name for prefix in package.parents)):
        if (folder / "config" / "bodies").is_dir():
            return folder.joinpath(*parts)
    raise InertialError(f"no share/{package.name} was found above {package}; install the package again")

"""What a user may say about a reference. `replay` and `train` share these options."""

from __future__ import annotations

import argparse
import math
from dataclasses import dataclass, fields
from typing import Sequence

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}  # in metres
UP_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1), "-x": (-1, 0, 0), "-y": (0, -1, 0), "-z": (0, 0, -1)}


@dataclass(frozen=True)
class ReferenceOptions:
    """None leaves it to be found from the data."""

    reference: str | None = None
    reference_link: str | None = None
    reference_offset: float | None = None
    reference_up: str | None = None
    reference_rotation: Sequence[float] | None = None
    reference_lever: Sequence[float] | None = None
    reference_unit: str | None = None

    @staticmethod
    def given_in(arguments: argparse.Namespace) -> ReferenceOptions:
        return ReferenceOptions(*(getattr(arguments, field.name) for field in fields(ReferenceOptions)))


def add_reference_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reference", "What is not given is found from the raw IMU and joints.").add_argument
    add("--reference", metavar="WHAT", help="a topic, tf:FRAME, a TUM or EuRoC file, or none")
    add("--reference-link", metavar="LINK", help="the robot's link that carries it, such as torso_link")
    add("--reference-offset", type=_seconds_or_auto, metavar="S", help="seconds added to its stamps")
    add("--reference-up", choices=UP_AXES, help="its frame's axis that points up; write --reference-up=-z")
    triple = {"type": finite_number, "nargs": 3}
    add("--reference-rotation", metavar=("ROLL", "PITCH", "YAW"), help="its axes on that link, degrees", **triple)  # type: ignore[arg-type]
    add("--reference-lever", metavar=("X", "Y", "Z"), help="its origin on that link, metres", **triple)  # type: ignore[arg-type]
    add("--reference-unit", choices=UNITS, help="of its positions")


def finite_number(text: str) -> float:
    try:
        if math.isfinite(float(text)):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number, such as -0.25")


def _seconds_or_auto(text: str) -> float | None:
    return None if text == "auto" else finite_number(text)

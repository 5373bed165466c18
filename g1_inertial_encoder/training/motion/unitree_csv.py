"""Unitree's motion files: no header, and a row a frame of position, quaternion x y z w and 29 joint angles."""

from __future__ import annotations

import csv
from pathlib import Path

import numpy as np

from g1_inertial_encoder.bags.cells import as_numbers, split_cells
from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.motion.clips import RobotMotion

_COLUMNS = 7 + len(G1_JOINTS)
_LAYOUT = f"{_COLUMNS} numbers between commas (position, quaternion x y z w, joint angles) and no header"


def read_g1(path: str | Path, fps: float) -> RobotMotion:
    try:
        values = as_numbers(split_cells(Path(path).read_text(encoding="utf-8-sig").splitlines()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path} must have rows of {_LAYOUT}: {error}") from error
    if values.shape[1] != _COLUMNS or not np.isfinite(values).all():
        raise InputError(f"{path} must have rows of {_LAYOUT}, all finite; it has {values.shape[1]} columns")
    position, orientation, joints = np.split(values, [3, 7], axis=1)
    lengths = np.linalg.norm(orientation, axis=1, keepdims=True)
    if np.abs(lengths - 1).max() > 0.05:
        raise InputError(f"{path} has no unit quaternion in columns 4 to 7; it must have rows of {_LAYOUT}")
    if np.abs(joints).max() > 2 * np.pi:
        raise InputError(f"{path} has a joint angle of {np.abs(joints).max():.3g}; give the angles in radians")
    return RobotMotion(float(fps), position, orientation / lengths, joints)


def write_g1(path: Path, motion: RobotMotion) -> None:
    np.savetxt(path, np.hstack([motion.position, motion.orientation, motion.joints]), "%.6f", delimiter=",")

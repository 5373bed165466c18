"""The BVH format: a tree of joints, and one row of channel values a frame."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from g1_inertial_encoder.core.errors import InputError

_CHANNELS = [axis + kind for kind in ("position", "rotation") for axis in "xyz"]


@dataclass
class Joint:
    name: str
    parent: int  # -1 for the root
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    channels: list[tuple[int, int]] = field(default_factory=list)  # (column, index into _CHANNELS)


@dataclass(frozen=True)
class Bvh:
    joints: list[Joint]  # parents come before their children
    fps: float
    values: np.ndarray  # (frames, channels)

    def rest_positions(self) -> np.ndarray:
        """(joints, 3) with every channel at zero."""
        positions = np.zeros((len(self.joints), 3))
        for index, joint in enumerate(self.joints[1:], 1):
            positions[index] = positions[joint.parent] + joint.offset
        return positions

    def poses(self, wanted: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Rotations (frames, wanted, 3, 3) and positions (frames, wanted, 3), in the file's axes and units."""
        frames, columns = len(self.values), np.ascontiguousarray(self.values.T)
        known = {-1: (np.repeat(np.eye(3)[..., None], frames, 2), np.zeros((3, frames)))}

        def pose(index: int) -> tuple[np.ndarray, np.ndarray]:
            if index not in known:
                joint = self.joints[index]
                known[index] = _child_pose(*pose(joint.parent), joint, columns)
            return known[index]

        axes, origins = zip(*map(pose, wanted))
        return np.array(axes).transpose(3, 0, 2, 1), np.array(origins).transpose(2, 0, 1)


def read_bvh(path: Path) -> Bvh:
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        start = next(row for row, line in enumerate(lines) if line.lower().split()[:2] == ["frame", "time:"])
        header = " ".join(lines[: start + 1]).split()
        joints, frames, fps = _hierarchy(header), int(header[-4]), 1 / float(header[-1])
    except (StopIteration, ValueError, IndexError, ZeroDivisionError) as error:
        raise InputError(f"{path} has no valid BVH hierarchy, Frames and Frame Time; export it again") from error
    if not 1 <= fps <= 2000:
        raise InputError(f"{path} has a Frame Time of {header[-1]}; give it in seconds, from 0.0005 to 1")

    shape = (frames, sum(len(joint.channels) for joint in joints))
    rows = [line for line in lines[start + 1 :] if line.strip()]
    if not rows or len(rows) != frames:
        raise InputError(f"{path} announces {frames} frames and holds {len(rows)}; export it again")
    try:
        values = np.loadtxt(rows, comments=None, ndmin=2)
    except ValueError as error:
        raise InputError(f"{path} must have {shape[1]} numbers in each frame: {error}") from error
    if values.shape != shape or not np.isfinite(values).all():
        raise InputError(f"{path} must have {shape[1]} finite numbers in each frame; export it again")
    return Bvh(joints, round(fps, 3), values)


def _hierarchy(header: list[str]) -> list[Joint]:
    joints: list[Joint] = []
    current, column = -1, 0
    words = iter(header)
    for word in map(str.upper, words):
        if word in ("ROOT", "JOINT", "END"):
            joints.append(Joint(" ".join(iter(words.__next__, "{")), current))
            current = len(joints) - 1
        elif word == "OFFSET":
            joints[current].offset = np.array([float(next(words)) for _ in range(3)])
        elif word == "CHANNELS":
            for _ in range(int(next(words))):
                joints[current].channels.append((column, _CHANNELS.index(next(words).lower())))
                column += 1
        elif word == "}":
            current = joints[current].parent
    if not joints or current != -1:
        raise ValueError("unbalanced braces")
    return joints


def _child_pose(
    axes: np.ndarray, origin: np.ndarray, joint: Joint, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Time is the last axis of axes (3, 3, frames) and origin (3, frames), so that numpy works on long rows."""
    offset, turned = list(joint.offset), axes.copy()
    for column, channel in joint.channels:
        if channel < 3:
            offset[channel] = columns[column]
        else:
            angle, first, second = np.radians(columns[column]), (channel + 1) % 3, (channel + 2) % 3
            cos, sin, a, b = np.cos(angle), np.sin(angle), turned[first], turned[second]
            turned[first], turned[second] = cos * a + sin * b, cos * b - sin * a
    return turned, origin + sum(axis * length for axis, length in zip(axes, offset))

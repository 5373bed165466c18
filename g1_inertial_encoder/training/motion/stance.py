"""Finding when a foot stands, and bringing the point on which it stands to rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.training.motion.glitches import runs
from g1_inertial_encoder.training.motion.rotations import length, rotate, turn_between

_ROLLING_TILT = 0.06  # rad, over which the contact moves from the sole's middle to its edge
_STILL_TURN = 0.6  # rad/s; a standing foot that turns more slowly is only wobbling
_BLEND = 0.12  # s in which a correction changes its course


@dataclass(frozen=True)
class Sole:
    """A rectangle in the foot site's axes."""

    middle: tuple[float, float, float]
    half_size: tuple[float, float, float]

    def contact(self, rotations: np.ndarray) -> np.ndarray:
        """The point that bears the weight: the heel with the toes up, the ball with the heel up."""
        return self.middle + self.half_size * np.tanh(-rotations[..., 2, :] / _ROLLING_TILT)


HUMAN_SOLE = Sole((0.06, 0.0, -0.07), (0.09, 0.025, 0.0))  # fitted to the points about which CMU's feet roll
G1_SOLE = Sole((0.035, 0.0, -0.035), (0.085, 0.025, 0.0))


@dataclass(frozen=True)
class Feet:
    fps: float
    sole: Sole
    rotations: np.ndarray  # (n, 2, 3, 3)
    positions: np.ndarray  # (n, 2, 3), of the ankles

    def contacts(self) -> np.ndarray:
        """(n, 2, 3) places of the points that would bear the weight."""
        return self.positions + rotate(self.rotations, self.sole.contact(self.rotations))

    def slip(self) -> np.ndarray:
        """(n - 1, 2, 3) velocities of those points of the soles, from each frame to the next."""
        point = self.sole.contact((self.rotations[1:] + self.rotations[:-1]) / 2)
        return (np.diff(self.positions, axis=0) + rotate(np.diff(self.rotations, axis=0), point)) * self.fps


def find_stance(feet: Feet, pelvis: np.ndarray) -> np.ndarray:
    """(n - 1, 2): whether each foot stands from one frame to the next. The floor may have any shape."""
    fps, heights = feet.fps, feet.contacts()[1:, :, 2]
    speed = length(_blur(feet.slip(), 0.02, fps))
    velocity = np.diff(pelvis, axis=0) * fps
    lift = np.gradient(_blur(velocity[:, 2], 0.04, fps))[:, None] * fps
    # Capture is less exact at speed. And unless the body is falling, its slower foot must be carrying it.
    carrying = (speed < speed.min(1, keepdims=True) + 0.05) & (lift > -3)
    limits = (0.15 + 0.15 * length(_blur(velocity, 0.2, fps)))[:, None] * (1 + carrying)
    below_body = (pelvis[1:, 2:] - heights > 0.15) & (feet.rotations[1:, :, 2, 2] > 0)
    bearing = (heights < heights.min(1, keepdims=True) + 0.04) & (lift > -6)

    stance = np.zeros(speed.shape, bool)
    for side, limit in enumerate(limits.T):
        slow = (speed[:, side] < limit) & below_body[:, side]
        for run in runs(slow):
            duration, typical = (run.stop - run.start) / fps, np.median(speed[run, side] / limit[run])
            supports = duration > 0.07 and bearing[run, side].mean() > 0.25 and typical < 0.75
            rests_on_step = duration > 0.4 and typical < 0.25
            stance[run, side] = supports or rests_on_step
        for gap in runs(~stance[:, side]):  # too brief and too slow to be a step
            if gap.stop - gap.start < 0.13 * fps and (speed[gap, side] < 2 * limit[gap]).all():
                stance[gap, side] = gap.start > 0 and gap.stop < len(stance)
    return stance


def level_soles(feet: Feet, stance: np.ndarray) -> Feet:
    """Remove each foot's constant tilt: capture leaves a flat foot up to 10° off."""
    rotations, still = feet.rotations.copy(), _still(feet, stance)
    for side in range(2):
        ups = rotations[1:, side, 2][still[:, side]]
        ups = ups[ups[:, 2] > np.cos(0.3)]
        if len(ups) > 0.1 * feet.fps:
            tilt = np.cross([0, 0, 1], np.median(ups, 0))
            rotations[:, side] = rotations[:, side] @ Rotation.from_rotvec(tilt).as_matrix()
    return Feet(feet.fps, feet.sole, rotations, feet.positions)


def stop_wobble(feet: Feet, stance: np.ndarray) -> Feet:
    """Hold a standing foot's attitude while it neither rolls nor pivots."""
    turns = _correction(_turn_rates(feet), _still(feet, stance), feet.fps, memory=2.0)
    corrections = Rotation.from_rotvec(turns.reshape(-1, 3)).as_matrix().reshape(feet.rotations.shape)
    return Feet(feet.fps, feet.sole, corrections @ feet.rotations, feet.positions)


def stop_slip(feet: Feet, stance: np.ndarray) -> Feet:
    """Shift the feet so that their contact points rest in stance. The swings take up the difference."""
    shifts = _correction(feet.slip(), stance, feet.fps, memory=15.0)
    return Feet(feet.fps, feet.sole, feet.rotations, feet.positions + shifts)


def _turn_rates(feet: Feet) -> np.ndarray:
    return turn_between(feet.rotations[:-1], feet.rotations[1:]) * feet.fps


def _still(feet: Feet, stance: np.ndarray) -> np.ndarray:
    return stance & (length(_blur(_turn_rates(feet), 0.04, feet.fps)) < _STILL_TURN)


def _blur(values: np.ndarray, seconds: float, fps: float) -> np.ndarray:
    return gaussian_filter1d(values, seconds * fps, axis=0, mode="nearest")


def _correction(rates: np.ndarray, held: np.ndarray, fps: float, memory: float) -> np.ndarray:
    """The small, smooth x (n, 2, 3) whose rate cancels `rates` where held.

    It minimises the sum of x² + (memory (x' + rate))² where held + (_BLEND² x'')², a banded linear system.
    """
    frames = len(rates) + 1
    bending = np.full(frames - 2, (_BLEND * fps) ** 4)
    sides = []
    for side in range(2):
        weight = held[:, side] * (memory * fps) ** 2
        bands = np.zeros((3, frames))
        bands[0] = 1 + np.convolve(weight, [1, 1]) + np.convolve(bending, [1, 4, 1])
        bands[1, :-1] = -weight - np.convolve(bending, [2, 2])
        bands[2, :-2] = bending
        pull = np.diff(weight[:, None] * rates[:, side] / fps, axis=0, prepend=0, append=0)
        sides.append(solveh_banded(bands, pull, lower=True))
    return np.stack(sides, 1)

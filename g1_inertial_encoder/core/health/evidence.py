"""A few seconds of the raw sensors, and how well they agree that a foot rests. No network has a say in this.

A foot that rests neither turns nor accelerates. With R the gyro's integral, f the accelerometer's reading and p the
foot seen from the IMU:

    d/dt (R @ the foot's axes) = 0
    R @ f + d²/dt² (R @ p) = the reaction to gravity, which is a constant

Neither needs a velocity, an attitude or a level floor.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from g1_inertial_encoder.core.body.sites import FEET, sole_points
from g1_inertial_encoder.core.encoder.frames import FEET_NORMALS, begins_period
from g1_inertial_encoder.core.encoder.legs import LegFrames
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN
from g1_inertial_encoder.core.rotations import chain, exp, small_turns
from g1_inertial_encoder.core.stages import Staged
from g1_inertial_encoder.core.strapdown import LONG_STEP

_RATE = 50.0  # Hz
_REACH = 3  # rows on each side over which a derivative is taken. A running foot rests for about as long as both.
_TYPICAL_RATE, _TYPICAL_ACCELERATION = 0.05, 0.3  # rad/s and m/s² that flex and noise leave of a foot's rest
_CLEARLY_HIGHER = 0.05  # m by which a foot lies above the other, from which it is unlikely to be the one that rests
_SOLE_POINTS = sole_points(depth=0.035)
_RESTING_SHARE = 0.4
_EARLIER, _LATER = slice(None, -2 * _REACH), slice(2 * _REACH, None)


@dataclass(frozen=True)
class Evidence:
    """One row for each instant. A supposed mistake is undone by replacing some of these."""

    time: np.ndarray
    turns: np.ndarray  # (n, 3) rad by the gyro since the row before, on the IMU's axes
    pushes: np.ndarray  # (n, 3) m/s by the accelerometer, likewise
    joints: np.ndarray
    feet: np.ndarray  # (n, 3, 8) their poses in the IMU's frame
    pace: float | None  # the ratio of the quaternion's turns to the gyro's, if that is known

    @classmethod
    def of(cls, frames: LegFrames, gyro_bias: np.ndarray, pace: float | None) -> Evidence:
        """The frames may overlap."""
        rows = np.r_[0, begins_period(np.maximum.accumulate(frames.time), _RATE).nonzero()[0] + 1]
        time, rotation, earlier = frames.time[rows], frames.rotation[rows], np.r_[0, rows[:-1]]
        turns = small_turns(frames.rotation[earlier].transpose(0, 2, 1) @ rotation)
        turns -= (time - frames.time[earlier])[:, None] * gyro_bias
        gained = frames.integrals[rows, :, 3] - frames.integrals[earlier, :, 3]
        return cls(time, turns, (gained[:, None] @ rotation)[:, 0], frames.joints[rows], frames.feet[rows], pace)

    @staticmethod
    def usable_seconds(frames: LegFrames) -> float:
        """About how much one token's frames add to `rows`."""
        steps = frames.sample_step
        gaps = steps[steps > LONG_STEP + 1 / _RATE]
        return max(TOKEN_SPAN - gaps.sum() - len(gaps) * _REACH / _RATE, 0.0) if len(gaps) else TOKEN_SPAN

    def misfit_in_stages(self) -> Staged[float]:
        _ = self.gravity
        yield
        return 0.5 * (self.resting_cost + float(self.costs.mean()))

    @cached_property
    def rotation(self) -> np.ndarray:
        """(n, 3, 3) from the IMU to a frame that does not turn."""
        return chain(exp(self.turns))

    @cached_property
    def rows(self) -> np.ndarray:
        """Those that derivatives are taken at: not at the ends, nor near a gap."""
        gaps = (np.diff(self.time, prepend=self.time[0]) > LONG_STEP + 1 / _RATE).cumsum()
        return np.flatnonzero(gaps[_EARLIER] == gaps[_LATER]) + _REACH

    @cached_property
    def force(self) -> np.ndarray:
        """(rows, 3) by the accelerometer, smoothed as the feet's accelerations are."""
        velocity = (self.rotation @ self.pushes[:, :, None])[:, :, 0].cumsum(axis=0)
        travel = 0.5 * np.diff(self.time)[:, None] * (velocity[1:] + velocity[:-1])
        return self._second_derivative(np.concatenate([np.zeros((1, 3)), travel]).cumsum(axis=0))

    @cached_property
    def leg_accelerations(self) -> np.ndarray:
        """(rows, 2, points, 3) of the IMU, if that point of the left sole rests, or of the right one."""
        feet = self._second_derivative((self.rotation @ self.feet).reshape(len(self.time), -1))
        return -(feet.reshape(-1, 3, len(FEET), 4) @ _SOLE_POINTS.T).transpose(0, 2, 3, 1)

    @cached_property
    def leg_acceleration(self) -> np.ndarray:
        """(rows, 3) by the middle of the lower foot."""
        return self.of_lower_foot(self.leg_accelerations)[:, 1]

    @cached_property
    def gyro_rate(self) -> np.ndarray:
        """(rows, 3) on the IMU's axes."""
        return self._derivative(self.turns.cumsum(axis=0))

    @cached_property
    def leg_rates(self) -> np.ndarray:
        """(rows, 2, 3) of the IMU on its own axes, if the left foot rests, and if the right one does."""
        axes = self.feet.reshape(-1, 3, len(FEET), 4)[..., :3].transpose(0, 2, 1, 3)
        turns = small_turns(axes[:-1] @ axes[1:].transpose(0, 1, 3, 2)).reshape(-1, 3 * len(FEET))
        return self._derivative(np.concatenate([0 * turns[:1], turns]).cumsum(axis=0)).reshape(-1, len(FEET), 3)

    @cached_property
    def left_above_right(self) -> np.ndarray:
        """(rows,) m, along the feet's own normals."""
        feet = self.feet[self.rows]
        return 0.5 * np.einsum("nif,ni->n", feet[:, :, FEET_NORMALS], feet[:, :, 3] - feet[:, :, 7])

    def of_lower_foot(self, values: np.ndarray) -> np.ndarray:
        """From (rows, 2, ...) to (rows, ...)."""
        return values[np.arange(len(values)), (self.left_above_right > 0).astype(int)]

    @cached_property
    def gravity(self) -> np.ndarray:
        """The reaction to it, in the frame that does not turn."""
        guesses, stride = self.force - self.leg_acceleration, abs(self.left_above_right)
        return np.median(guesses[stride >= np.median(stride)], axis=0)  # while the other foot is well up

    @cached_property
    def unrest(self) -> np.ndarray:
        """(rows, 2) the turning and the acceleration of the foot that rests best, in units of their typical sizes."""
        turning = np.linalg.norm(self.gyro_rate[:, None] - self.leg_rates, axis=2) / _TYPICAL_RATE
        pushing = np.linalg.norm((self.force - self.gravity)[:, None, None] - self.leg_accelerations, axis=3).min(
            axis=2
        )
        both = np.stack([turning, pushing / _TYPICAL_ACCELERATION], axis=2)
        heights = np.maximum(self.left_above_right[:, None] * [1, -1], 0) / _CLEARLY_HIGHER
        best = (np.log1p(both**2).sum(axis=2) + heights**2).argmin(axis=1)
        return both[np.arange(len(both)), best]

    @cached_property
    def costs(self) -> np.ndarray:
        """(rows,) heavy-tailed, so that a third off both errors lowers one by 1.6."""
        return np.log1p(self.unrest**2).sum(axis=1)

    @cached_property
    def resting(self) -> np.ndarray:
        """Among `rows`, those that fit best. The others reach into a swing, a flight or a slip."""
        return self.costs.argsort()[: int(_RESTING_SHARE * len(self.costs))]

    @cached_property
    def resting_cost(self) -> float:
        return float(self.costs[self.resting].mean())

    @cached_property
    def unexplained(self) -> float:
        """The share of the accelerometer's changes that the legs leave. Off the ground it is over 1."""
        felt = np.linalg.norm(self.force - self.gravity, axis=1)[self.resting].mean()
        return float(_TYPICAL_ACCELERATION * self.unrest[self.resting, 1].mean() / max(felt, 1e-9))

    def _derivative(self, values: np.ndarray) -> np.ndarray:
        later, earlier = self.rows + _REACH, self.rows - _REACH
        return (values[later] - values[earlier]) / (self.time[later] - self.time[earlier])[:, None]

    def _second_derivative(self, values: np.ndarray) -> np.ndarray:
        slopes = (values[_REACH:] - values[:-_REACH]) / (self.time[_REACH:] - self.time[:-_REACH])[:, None]
        spans = self.time[self.rows + _REACH] - self.time[self.rows - _REACH]
        return 2 * (slopes[self.rows] - slopes[self.rows - _REACH]) / spans[:, None]

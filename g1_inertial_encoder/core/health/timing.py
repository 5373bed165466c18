"""Notices joints and an IMU that are stamped at different times.

A footfall jolts the legs and the accelerometer at once. Unlike a foot's rest, that holds though a sole rolls.
"""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.encoder.frames import FEET_POSITIONS
from g1_inertial_encoder.core.encoder.legs import LegFrames
from g1_inertial_encoder.core.health.mistakes import delay_reason
from g1_inertial_encoder.core.health.running_mean import RunningMean

_WINDOW, _FEWEST_WINDOWS, _MEMORY = 14, 4, 6  # tokens of motion; windows
_SHORTEST_STEP, _LONGEST_STEP = 0.004, 0.05  # s between frames that can be differentiated
_GRID, _REACH = 0.01, 10  # s; steps of it that are tried in each direction
_LEAST_CORRELATION = 0.45
_USUAL_LAG, _LAG_WITHIN = -0.012, 0.039  # s. Encoders sit before the joints' play and flex, and so lead the links.
_CLEARED_WITHIN = 0.03  # s
# A soft floor blunts each footfall. That leaves a broad, early peak from the end of the swing.
_LEAST_FALL, _FALL_STEPS = 0.32, 5  # of the correlation after an early peak; steps of the grid


class Timing:
    def __init__(self) -> None:
        self._pieces: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._correlations = RunningMean(_MEMORY, np.zeros(2 * _REACH + 1))
        self.finding = ""

    def look(self, frames: LegFrames, is_moving: bool) -> None:
        """At the frames of one token."""
        if not is_moving:
            self._pieces = []
            return
        self._pieces.append((frames.time, frames.integrals[:, :, 3], frames.feet[:, :, FEET_POSITIONS]))
        if len(self._pieces) == _WINDOW:
            correlations, self._pieces = _correlations(*map(np.concatenate, zip(*self._pieces))), []
            if correlations is not None:
                self._correlations.add(correlations)
                self._judge()

    def _judge(self) -> None:
        correlations, windows = self._correlations.value, self._correlations.count
        peak = int(correlations.argmax())
        if windows < _FEWEST_WINDOWS or correlations[peak] < _LEAST_CORRELATION or not 0 < peak < 2 * _REACH:
            return
        if peak <= _REACH - _FALL_STEPS and correlations[peak] - correlations[peak + _FALL_STEPS] < _LEAST_FALL:
            return
        before, at, after = correlations[peak - 1 : peak + 2].tolist()
        lag = _GRID * (peak - _REACH + 0.5 * (after - before) / (2 * at - before - after))  # a parabola's top
        if abs(lag - _USUAL_LAG) > _LAG_WITHIN:
            self.finding = self.finding or delay_reason(round(lag, 2))
        elif abs(lag - _USUAL_LAG) < _CLEARED_WITHIN:
            self.finding = ""


def _correlations(time: np.ndarray, velocity: np.ndarray, feet: np.ndarray) -> np.ndarray | None:
    """Of the sizes of the IMU's jerk and of the feet's, for each lag of the feet. The rows may overlap."""
    rows = np.diff(np.maximum.accumulate(time), prepend=-np.inf) > _SHORTEST_STEP
    time = time[rows]
    if np.diff(time).max() > _LONGEST_STEP:
        return None
    grid = np.arange(time[2], time[-3], _GRID)
    by_imu, by_legs = _jolts(time, velocity[rows], 2, grid), _jolts(time, feet[rows].reshape(len(time), -1), 3, grid)
    return np.correlate(by_legs, by_imu[_REACH:-_REACH], "valid")


def _jolts(time: np.ndarray, values: np.ndarray, order: int, grid: np.ndarray) -> np.ndarray:
    """The size of a derivative on the grid, with no mean and a norm of 1."""
    for _ in range(order):
        values, time = np.diff(values, axis=0) / np.diff(time)[:, None], 0.5 * (time[1:] + time[:-1])
    sizes = np.interp(grid, time, np.linalg.norm(values, axis=1))
    sizes -= sizes.mean()
    return sizes / (np.linalg.norm(sizes) or 1.0)

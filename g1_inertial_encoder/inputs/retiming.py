"""Recovers when samples were taken, from stamps that a driver made when they arrived.

Such stamps are late by an amount that varies, and after a stall a backlog gets nearly one stamp. A robot samples on
an even beat, so the beat through the least late stamps is nearer to the truth. But some streams really are uneven, and
have true stamps. The joints tell which it is: they move smoothly in the true time.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

import numpy as np

from g1_inertial_encoder.core.samples import Samples

_MOVING = 0.2  # rad/s over all joints; slower ones tell nothing about the time
_BACKLOG = 0.6  # of a period; a shorter interval is that of a backlog
_LOST_BEYOND = 1.7  # periods' worth of the joints' motion in one step, from which messages are taken as lost
_GAP_BEYOND = 4.0  # the same, from which it no longer tells how many
_EARLY = 0.2  # of a period, by which a stamp may come before its beat
_CREEP = 0.01  # by this share the beat runs slow, so that it always comes back to the stamps
_PATIENCE = 4  # samples that may trail the beat by a period, at the usual pace, before it gives way
_PERIOD_MEMORY, _LONGEST_BACKLOG, _EVIDENCE_MEMORY = 300, 64, 60  # samples
_USUAL_OF = 5  # steps, whose median is the joints' motion in one period
_MARGIN = 0.03  # by which the beat must explain the joints better, as a share of each step
_SHORTEST_STEP = 2e-5  # s


class Beat:
    """An even beat that is never later than the stamps."""

    def __init__(self, time: float) -> None:
        self.time, self.period = time, 0.0
        self._periods = 0.0  # that `period` is the mean of
        self._unsettled_time = self._unsettled_periods = 0.0
        self._trailing = 0

    def advance(self, stamp: float, interval: float, motion: float) -> int:
        """`motion` is how many periods' worth the joints have moved, or 1 if unknown. Gives the periods taken."""
        period = self.period or interval
        room = int((stamp - self.time) / period + _EARLY)  # the most periods that can have passed
        by_joints = room if motion > _GAP_BEYOND else round(motion) if motion > _LOST_BEYOND else 1
        periods = max(1, min(by_joints, room))
        creep = max(_CREEP, 1 / (1 + self._periods))
        self.time = min(self.time + period * (periods + creep), stamp)

        is_backlog = interval < _BACKLOG * period
        self._trailing = 0 if is_backlog or stamp - self.time < period else self._trailing + 1
        if self._trailing == _PATIENCE:  # messages were lost unnoticed, or the period is wrong
            self.time, self._trailing, self._periods = stamp, 0, self._periods / 2
        if periods <= _GAP_BEYOND:
            is_usual = _BACKLOG < interval / (periods * period) < 2 - _BACKLOG
            self._learn_period(interval, periods, is_usual)
        return periods

    def _learn_period(self, interval: float, periods: int, is_usual: bool) -> None:
        """A stall and its backlog count together, at the next usual interval."""
        self._unsettled_time += interval
        self._unsettled_periods += periods
        if is_usual or self._unsettled_periods >= _LONGEST_BACKLOG:
            total = self._periods + self._unsettled_periods
            self.period = (self.period * self._periods + self._unsettled_time) / total
            self._periods = min(total, _PERIOD_MEMORY)
            self._unsettled_time = self._unsettled_periods = 0.0


class Retimer:
    """Each decision rests on the one before, so this is a plain loop."""

    def __init__(self) -> None:
        self.on_beat = False  # or by the stamps
        self._beat: Beat | None = None
        self._joints = np.empty(0)
        self._stamp = self._time = -math.inf
        self._evidence = 0.0  # for the beat
        self._speed_by_stamps = self._speed_by_beat = 0.0  # of the joints
        self._distances = deque([0.0] * _USUAL_OF, maxlen=_USUAL_OF)  # that they went in the last periods

    def retime(self, samples: Samples, are_arrivals: bool = False) -> Samples:
        """`are_arrivals` says that the times are known to be no better than that."""
        joints = np.concatenate([self._joints if self._beat else samples.joints[:1], samples.joints])
        self._joints, changes = joints[-1:], joints[1:] - joints[:-1]
        distances = np.sqrt((changes * changes).sum(axis=1))
        stamps = samples.time.tolist()
        times = [self._next(stamp, distance, are_arrivals) for stamp, distance in zip(stamps, distances.tolist())]
        if times == stamps:
            return samples
        time = np.array(times)
        return replace(samples, time=time, stamp=samples.stamp + (time - samples.time))

    def _next(self, stamp: float, distance: float, are_arrivals: bool) -> float:
        beat, interval, self._stamp = self._beat, stamp - self._stamp, stamp
        if not beat:
            self._beat, self._time = Beat(stamp), stamp
            return stamp
        usual = max(sorted(self._distances)[_USUAL_OF // 2], self._distances[-1])
        is_moving = usual > _MOVING * beat.period > 0
        earlier = beat.time
        periods = beat.advance(stamp, interval, distance / usual if is_moving else 1.0)
        self._distances.append(distance / periods)

        by_stamps, by_beat = distance / interval, distance / max(beat.time - earlier, _SHORTEST_STEP)
        if is_moving or interval < 0.5 * _BACKLOG * beat.period:
            vote = _mismatch(by_stamps, self._speed_by_stamps) - _mismatch(by_beat, self._speed_by_beat)
            self._evidence += (vote - self._evidence) / _EVIDENCE_MEMORY
            self.on_beat = self._evidence > (0.0 if self.on_beat else _MARGIN)
        self._speed_by_stamps, self._speed_by_beat = by_stamps, by_beat

        self._time = max(beat.time if self.on_beat or are_arrivals else stamp, self._time + _SHORTEST_STEP)
        return self._time


def _mismatch(speed: float, earlier: float) -> float:
    """Their relative difference, from 0 to 2."""
    return 2 * abs(speed - earlier) / (speed + earlier or 1.0)

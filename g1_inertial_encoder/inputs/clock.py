"""From a message's own counter and its arrival to a steady time and a stamp."""

from __future__ import annotations

import math
from collections import deque
from typing import Iterable, NamedTuple

import numpy as np

# Counters and the steady time are whole microseconds, so that nothing depends on rounding.
LONGEST_COUNTER_STEP = 30_000  # a longer step needs a silence to match, or more messages to confirm it
LATEST = 500_000  # a message further behind is not late: the counter has jumped
LONGEST_HOLD = 25_000  # readings that stay the same for longer are passed on, to be judged as still or frozen
TICK_WRAP = 1000 * 2**32
JUMP_VOTES, STUCK_VOTES = 3, 20  # messages in a row that must agree
LAG_WINDOW = 1.0  # s
SLEW, SLACK = 0.2, 0.03  # s/s at which the stamps follow the least lag, and s by which they may trail it
LEAST_SPACING = 1e-5  # s between stamps


class Instants(NamedTuple):
    """The messages that are worth keeping, and when they were measured."""

    rows: list[int]  # in the block that was read
    times: np.ndarray  # (n, 3): a time that always rises; the stamp; how often the recording has started again
    setbacks: list[int]  # the rows whose stamp goes back

    def of(self, values: np.ndarray) -> np.ndarray:
        return values if len(values) == len(self.rows) else values.take(self.rows, axis=0)


class Clock:
    """Takes intervals from `tick` or from header stamps, and drops repeated, late and damaged messages.

    A tick is put on the ROS clock by the message that was least delayed in the last second. Each decision
    rests on the one before, so this is a plain loop; on a node's small blocks that is also the fastest way.
    """

    def __init__(self, stamped: bool) -> None:
        self._stamped = stamped
        self.repeated = self.late = self.jumps = self.laps = 0
        self.offset = math.nan  # s, arrival minus counter
        self._count = self._first = self._time = self._changed_at = 0
        self._arrival = self._stamp = -math.inf
        self._lag = math.nan  # as applied to the stamps
        self._reading = b""
        self._suspect = self._jump_votes = self._stuck_votes = 0
        self._metronome: Metronome | None = None
        self._lags: deque[tuple[float, float]] = deque()  # rising lags, with their arrivals

    @property
    def name(self) -> str:
        return "arrival" if self._metronome else "header" if self._stamped else "tick"

    def read(self, counters: Iterable[int], arrivals: Iterable[float], values: np.ndarray) -> Instants:
        """`counters` are in microseconds. `values` are only compared, to find the messages with fresh readings."""
        rows, setbacks, lags = [], [], self._lags
        times: list[float] = []
        readings = values.view(f"V{values.shape[1] * values.itemsize}").ravel().tolist()
        for row, (count, arrival, reading) in enumerate(zip(counters, arrivals, readings)):
            fresh, self._reading = reading != self._reading, reading
            step = count - self._count
            if not 0 < step <= LONGEST_COUNTER_STEP or self._metronome or not lags:
                step = self._unusual_step(count, arrival, fresh)
                if not step:
                    continue
            self._time += step
            clumped = step <= LONGEST_COUNTER_STEP and (arrival - self._arrival) * 1e6 < step / 10
            self._count, self._arrival = count, arrival
            self._jump_votes = self._stuck_votes = 0
            if fresh:
                self._changed_at = self._time
            elif self._time - self._changed_at <= LONGEST_HOLD:
                self.repeated += 1
                continue

            time = self._time / 1e6
            lag = arrival - time - clumped * step / 2e6  # even a clump's newest has waited, on average
            while lags and lags[-1][0] >= lag:
                lags.pop()
            lags.append((lag, arrival))
            while lags[0][1] < arrival - LAG_WINDOW:
                lags.popleft()
            if self._lag != lags[0][0]:
                self._slew(lags[0][0], step)
            stamp = count / 1e6 if self._stamped and not self._metronome else time + self._lag
            if stamp - self._stamp <= -LATEST / 1e6:
                setbacks.append(row)
            elif stamp - self._stamp < LEAST_SPACING:
                stamp = self._stamp + LEAST_SPACING
            self._stamp = stamp
            rows.append(row)
            times += time, stamp, self.laps
        if lags:
            self.offset = lags[0][0] + (self._time - self._count) / 1e6
        return Instants(rows, np.array(times, float).reshape(-1, 3), setbacks)

    def _slew(self, lag: float, step: int) -> None:
        """A step in the stamps would look like a step in the pose, so small changes are spread out."""
        behind = 0.0 if math.isnan(self._lag) else self._lag - lag
        self._lag = lag + math.copysign(min(max(abs(behind) - SLEW * step / 1e6, 0), SLACK), behind)

    def _unusual_step(self, count: int, arrival: float, fresh: bool) -> int:
        """How far the time advances when the counter does not simply move on; 0 drops the message."""
        if not self._lags:
            self._first = count
            self._changed_at = -LONGEST_HOLD
            return count % 10**10 + 10**6  # small enough to stay exact as a float
        step, silence = self._between(self._count, count), round((arrival - self._arrival) * 1e6)
        if step == 0:
            self._stuck_votes += fresh
            if self._stuck_votes == STUCK_VOTES:
                self._metronome = Metronome(self._arrival)
            if self._metronome and fresh:
                return self._metronome.step(arrival)
            self.repeated += 1
            return 0
        if not self._metronome and 0 < step <= max(silence, 0) + LONGEST_COUNTER_STEP:
            return step
        if not self._metronome and -LATEST < step < 0:
            self.late += 1
            return 0

        agrees = 0 <= self._between(self._suspect, count) <= LATEST
        self._suspect, self._jump_votes = count, self._jump_votes * agrees + 1
        return self._jump(count, step, silence) if self._jump_votes == JUMP_VOTES else 0

    def _jump(self, count: int, step: int, silence: int) -> int:
        was_stuck, self._metronome = self._metronome, None
        if 0 < step < silence + 10**7 and not was_stuck:
            return step  # a queue overflowed, and these messages are the newest
        since_first = self._between(self._first, count)
        # A tick that falls far below its first value was restarted; the robot is still where it was.
        plays_again = self._stamped or silence < -LATEST or since_first > -5 * 10**6
        if step < 0 and since_first < 10**6 and plays_again and not was_stuck:
            self.laps += 1
        else:
            self.jumps += 1
        if since_first < 0 or was_stuck:
            self._first = count
        return max(silence, 1000)

    def _between(self, earlier: int, later: int) -> int:
        return later - earlier if self._stamped else (later - earlier + TICK_WRAP // 2) % TICK_WRAP - TICK_WRAP // 2


class Metronome:
    """Even steps for messages with no counter: a line fitted to the arrivals, which jitter and clump."""

    MEMORY, SURVEY = 400, 40  # messages
    GAP = 0.1  # s

    def __init__(self, start: float) -> None:
        self._time = self._arrival = start
        self._period, self._count = 0.0, 0
        self._intervals: list[float] = []
        self._punctual = False  # so that a long interval means lost messages, not a late one

    def step(self, arrival: float) -> int:
        interval, self._arrival = arrival - self._arrival, arrival
        self._survey(interval)
        if not self._count or abs(arrival - self._time - self._period) > self.GAP:
            step, self._time, self._count = arrival - self._time, arrival, self._count or 1
            return max(round(step * 1e6), 1000)
        expected = self._period * (max(1, round(interval / self._period)) if self._punctual else 1)
        error = arrival - self._time - expected
        n = self._count = min(self._count + 1, self.MEMORY)
        step = max(expected + error * (4 * n - 2) / (n * n + n), expected / 4, 1e-5)
        self._period = max(self._period + error * 6 / (n * n + n), 1e-5)
        self._time += step
        return round(step * 1e6)

    def _survey(self, interval: float) -> None:
        self._intervals.append(interval)
        if len(self._intervals) == self.SURVEY:
            usual = max(float(np.median(self._intervals)), 1e-5)
            beats, self._intervals = np.array(self._intervals) / usual, []
            self._punctual = bool(usual > self._period / 2 and abs(beats - beats.round().clip(1)).mean() < 0.15)
            if self._punctual and self._period > 1.1 * usual:  # it was fitted without counting the losses
                self._period, self._count = usual, self.SURVEY // 2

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
LEAST_ARRIVAL_STEP = 20
TICK_WRAP = 1000 * 2**32
JUMP_VOTES, STUCK_VOTES = 3, 20  # messages in a row that must agree
QUIET, QUIET_WITH_RIVAL = 40_000, 1_000_000  # for which a counter must have stopped before another takes its place
FIRST_READINGS, LOOP_SEARCH = 2000, 5_000_000  # that are remembered, and for how long after a jump they are sought
LAG_WINDOW, LONGEST_FLOW_STEP = 1.0, 0.02  # s in which messages flow; a silence counts for no more than the latter
PACE_SECONDS = 1.0
RIVAL_MEMORY = 5_000_000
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
        self._count = self._time = self._changed_at = 0
        self._arrival = self._stamp = -math.inf
        self._lag = math.nan  # as applied to the stamps
        self._reading = self._kept_reading = b""
        self._suspect = self._jump_votes = self._stuck_votes = 0
        self._is_stuck = False  # the counter does not move, so the arrivals give the intervals
        self._lags: deque[tuple[float, float]] = deque()  # rising lags, each with the `_flow` at which it came
        self._flow = 0.0  # s for which messages have been arriving
        self._first_readings: set[bytes] = set()
        self._seeks_loop_until = -1
        self._strangers = 0  # messages that were turned away, each following on from the one before
        self._rival_until = -1
        self._pace_from = 0, 0.0  # a time and its arrival, since which the counter has not jumped

    @property
    def name(self) -> str:
        return "arrival" if self._is_stuck else "header" if self._stamped else "tick"

    @property
    def has_rival(self) -> bool:
        """Whether messages with another counter keep coming between ours."""
        return self._time <= self._rival_until

    @property
    def pace(self) -> float:
        """Of the counter against the arrivals."""
        time, arrival = self._pace_from
        return (self._time - time) / 1e6 / (self._arrival - arrival) if self._arrival - arrival > PACE_SECONDS else 1.0

    def read(self, counters: Iterable[int], arrivals: Iterable[float], values: np.ndarray, split: int = 0) -> Instants:
        """`counters` are in microseconds. `values` are only compared, to find the messages with fresh readings.

        With a `split`, the columns before it are another sensor's, and both must have been refreshed.
        """
        rows, setbacks, lags = [], [], self._lags
        times: list[float] = []
        readings = values.view(f"V{values.shape[1] * values.itemsize}").ravel().tolist()
        split *= values.itemsize
        for row, (count, arrival, reading) in enumerate(zip(counters, arrivals, readings)):
            fresh, self._reading = reading != self._reading, reading
            step = count - self._count
            if not 0 < step <= LONGEST_COUNTER_STEP or self._is_stuck or not lags:
                step = self._unusual_step(count, arrival, fresh)
                if not step:
                    continue
            self._time += step
            clumped = step <= LONGEST_COUNTER_STEP and (arrival - self._arrival) * 1e6 < step / 10
            flow_step = arrival - self._arrival
            self._flow += LONGEST_FLOW_STEP if flow_step > LONGEST_FLOW_STEP or flow_step < 0 else flow_step
            self._count, self._arrival = count, arrival
            if self._strangers >= STUCK_VOTES:
                self._strangers, self._rival_until = 0, self._time + RIVAL_MEMORY
            self._jump_votes = self._stuck_votes = 0
            kept = self._kept_reading
            if reading[split:] != kept[split:] and (not split or reading[:split] != kept[:split]):
                self._changed_at = self._time
            elif self._time - self._changed_at <= LONGEST_HOLD:
                self.repeated += 1
                continue

            if self._time <= self._seeks_loop_until or len(self._first_readings) < FIRST_READINGS:
                self._notice_loop(reading)
            time, self._kept_reading = self._time / 1e6, reading
            lag = arrival - time - clumped * step / 2e6  # even a clump's newest has waited, on average
            while lags and lags[-1][0] >= lag:
                lags.pop()
            lags.append((lag, self._flow))
            while lags[0][1] < self._flow - LAG_WINDOW:
                lags.popleft()
            if self._lag != lags[0][0]:
                self._slew(lags[0][0], step)
            stamp = count / 1e6 if self._stamped and not self._is_stuck else time + self._lag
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

    def _notice_loop(self, reading: bytes) -> None:
        """A bag that plays again repeats its readings. A robot or a simulator whose tick starts again does not."""
        if self._time > self._seeks_loop_until:
            self._first_readings.add(reading)
        elif reading in self._first_readings:
            self.laps, self.jumps, self._seeks_loop_until = self.laps + 1, self.jumps - 1, -1

    def _slew(self, lag: float, step: int) -> None:
        """A step in the stamps would look like a step in the pose, so small changes are spread out."""
        behind = 0.0 if math.isnan(self._lag) else self._lag - lag
        self._lag = lag + math.copysign(min(max(abs(behind) - SLEW * step / 1e6, 0), SLACK), behind)

    def _unusual_step(self, count: int, arrival: float, fresh: bool) -> int:
        """How far the time advances when the counter does not simply move on; 0 drops the message."""
        if not self._lags:
            self._changed_at = -LONGEST_HOLD
            self._pace_from = count % 10**10 + 10**6, arrival  # small enough to stay exact as a float
            return self._pace_from[0]
        step, silence = self._between(self._count, count), round((arrival - self._arrival) * 1e6)
        if step == 0:
            self._stuck_votes += fresh
            if self._stuck_votes == STUCK_VOTES:
                self._is_stuck = True
            if self._is_stuck and fresh:
                return max(silence, LEAST_ARRIVAL_STEP)
            self.repeated += 1
            return 0
        if not self._is_stuck and 0 < step <= max(silence, 0) + LONGEST_COUNTER_STEP:
            return step
        if not self._is_stuck and -LATEST < step < 0:
            self.late += 1
            return 0

        agrees = 0 <= self._between(self._suspect, count) <= LATEST
        self._suspect, self._jump_votes = count, self._jump_votes * agrees + 1
        self._strangers = self._strangers + 1 if agrees else 0
        is_free = self._is_stuck or not -LATEST < silence < (QUIET_WITH_RIVAL if self.has_rival else QUIET)
        return self._jump(step, silence, arrival) if self._jump_votes >= JUMP_VOTES and is_free else 0

    def _jump(self, step: int, silence: int, arrival: float) -> int:
        was_stuck, self._is_stuck, self._jump_votes, self._strangers = self._is_stuck, False, 0, 0
        if 0 < step < silence + 10**7 and not was_stuck:
            return step  # a queue overflowed, and these messages are the newest
        if step < 0 and not was_stuck and (self._stamped or silence < -LATEST):  # ROS's own time has gone back
            self.laps += 1
        else:
            self.jumps += 1
            self._seeks_loop_until = self._time + max(silence, 0) + LOOP_SEARCH if step < 0 else -1
        self._pace_from = self._time + max(silence, 1000), arrival
        return max(silence, 1000)

    def _between(self, earlier: int, later: int) -> int:
        return later - earlier if self._stamped else (later - earlier + TICK_WRAP // 2) % TICK_WRAP - TICK_WRAP // 2

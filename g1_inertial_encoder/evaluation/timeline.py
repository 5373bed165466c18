"""What state a run was in, and for how long. Time counts, not rows: there are no rows while there is no data."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple, Sequence

import numpy as np

from g1_inertial_encoder.core.health.screen import LONGEST_STEP
from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.evaluation.track import Track

NO_DATA = "no data came"


class Span(NamedTuple):
    start: float  # s of `Timeline.elapsed`
    end: float
    status: Status
    reason: str


class Timeline:
    def __init__(self, track: Track, reason_codes: np.ndarray, reasons: Sequence[str], start: float, rate: float):
        """Row by row, `reason_codes` are places in `reasons`. `start` is the first sample's stamp."""
        steps, is_settling = np.diff(track.stamp), track.status == Status.INITIALISING
        self.longest_step = LONGEST_STEP + 1.5 / rate  # between two rows, short of a gap
        # These two have one row for each step.
        self.is_restart = (steps <= 0) | (is_settling[1:] & ~is_settling[:-1])
        self.is_gap = steps > self.longest_step
        self.elapsed = track.stamp[0] - start + np.r_[0, steps.clip(min=0).cumsum()]  # s; it never goes back
        self.duration = max(float(self.elapsed[-1]), 1e-6)
        self.first_lap = slice(0, int(np.r_[self.is_restart, True].argmax()) + 1)
        self.last_lap = slice(int(np.flatnonzero(np.r_[True, self.is_restart])[-1]), None)

        changes = (np.diff(track.status) != 0) | (np.diff(reason_codes) != 0) | self.is_gap
        firsts = np.flatnonzero(np.r_[True, changes]).tolist()
        self.spans: list[Span] = []
        for first, after in zip(firsts, [*firsts[1:], None]):
            begins, ends = self.elapsed[first] * bool(first), self.elapsed[-1 if after is None else after]
            lasts_until = self.elapsed[after - 1] if after and self.is_gap[after - 1] else ends
            self.spans.append(Span(begins, lasts_until, Status(track.status[first]), reasons[reason_codes[first]]))
            if lasts_until < ends:
                self.spans.append(Span(lasts_until, ends, Status.LOST, NO_DATA))

    def share(self, status: Status) -> float:
        return sum(span.end - span.start for span in self.spans if span.status == status) / self.duration

    def reason_shares(self) -> dict[str, float]:
        """The commonest first."""
        seconds: Counter[str] = Counter()
        for span in self.spans:
            seconds[span.reason] += span.end - span.start  # type: ignore[assignment]
        return {reason: total / self.duration for reason, total in seconds.most_common() if reason}

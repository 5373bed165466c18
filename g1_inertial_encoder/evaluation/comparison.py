"""A run against its reference."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.bags.references.alignment import Alignment, align
from g1_inertial_encoder.bags.references.source import ReferenceSource
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.evaluation.metrics import WARM_UP, score
from g1_inertial_encoder.evaluation.pairing import Pair, pair
from g1_inertial_encoder.evaluation.run import Run

_FEWEST_ROWS = 10
_LONGEST_TOKEN_MEAN = 0.06  # s; a token's reading is of one instant, which a slower reference does not show


@dataclass
class Comparison:
    alignment: Alignment
    pair: Pair
    figures: dict[str, float]

    @property
    def seconds(self) -> float:
        return float(np.diff(self.pair.truth.stamp)[~self.pair.is_hole].sum())


def compare(run: Run) -> Comparison | None:
    """None if there is no reference, or if one that the user did not ask for proves unusable."""
    if run.reference is None:
        return None
    try:
        return _compare(run, run.reference)
    except InputError as error:
        if run.settings.reference:
            raise
        run.warnings.append(f"not scored: {error}")
        return None


def _compare(run: Run, source: ReferenceSource) -> Comparison:
    track, sensed = run.track[run.timeline.first_lap], run.sensed
    if len(track) < len(run.track):
        run.warnings.append("the recording or its clock starts again, and only the part before that is scored")
        sensed = sensed[: _count_until(sensed.stamp, track.stamp[-1])]
    if min(len(track), len(sensed)) < _FEWEST_ROWS:
        raise InputError("the recording ends or starts again within its first second")

    robot_lag = run.health.stamp_lag - run.settings.stamp_offset
    reference, alignment = align(source, sensed, run.odometry.estimator.body, run.settings, robot_lag)
    both = pair(track, reference, alignment.span)
    if not both or np.count_nonzero(both.truth.stamp >= run.start + WARM_UP) < _FEWEST_ROWS:
        raise InputError(f"the reference {source.name} covers too little of the run after its first second")
    if alignment.found:
        run.warnings.append(f"the reference {source.name} was aligned: {'; '.join(alignment.found)}")
    own = np.reshape(run.own_velocities, (-1, 4))
    own = own[: _count_until(own[:, 0], track.stamp[-1])]
    return Comparison(alignment, both, score(both, run.start, own if alignment.span <= _LONGEST_TOKEN_MEAN else None))


def _count_until(stamps: np.ndarray, end: float) -> int:
    """How many come before the first that goes back, or that is past the end."""
    return int(np.r_[(np.diff(stamps, prepend=-np.inf) <= 0) | (stamps > end), True].argmax())

"""Putting a run and its reference on one link, one clock and the same stamps."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from g1_inertial_encoder.bags.links import link_of, of_base
from g1_inertial_encoder.bags.reference import Reference
from g1_inertial_encoder.bags.reference_topics import ReferenceTopic
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.evaluation.metrics import WARM_UP, score
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.track import Track

OTHER_CLOCK = 0.5  # s of disagreement beyond which a reference's stamps are not on the robot's clock
LARGEST_TILT = 20  # degrees between the reference's up and the estimate's


@dataclass
class Comparison:
    source: str
    link: str
    offset: float  # s added to the reference's stamps
    track: Track  # the part that the reference covers
    truth: Reference
    figures: dict[str, float]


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


def _compare(run: Run, source: Reference | ReferenceTopic) -> Comparison:
    body = run.odometry.estimator.body
    if isinstance(source, ReferenceTopic):
        reference, lag = source.result()
        name, frame, offset = source.topic, source.link, _clock_difference(run, source.topic, lag)
    else:
        reference, name, frame, offset = source, str(run.settings.reference), "", 0.0
    link = run.settings.reference_link or _link(run, frame, body)

    rows = min(_rising(run.track.stamp), _rising(run.track.status != Status.INITIALISING, strictly=False))
    track, postures = run.track[:rows], run.postures[:rows]
    if len(track) < len(run.track):
        run.warnings.append("the recording or its clock starts again, and only the part before that is scored")
    if len(track) < 2:
        raise InputError("the recording starts again within its first seconds; cut the bag after that")
    if run.settings.reference_offset == "auto":
        from g1_inertial_encoder.evaluation.time_offset import estimate_offset  # scipy.signal is slow to import

        offset = estimate_offset(reference, track)
    elif run.settings.reference_offset is not None:
        offset = float(run.settings.reference_offset)
    reference = replace(reference, stamp=reference.stamp + offset)

    if (reference.covers(track.stamp) & (track.stamp >= run.start + WARM_UP)).sum() < 10:
        raise InputError(
            f"the reference {name} starts {reference.stamp[0] - run.start:+.1f} s from the robot's data and covers "
            "too little of it; if it has another clock, add --reference-offset auto"
        )
    reference = of_base(reference, link, body, postures.stamp, postures.joints)
    covered = np.flatnonzero(reference.covers(track.stamp))
    unbroken = covered[-1] - covered[0] + 1 == len(covered)
    track = track[slice(covered[0], covered[-1] + 1) if unbroken else covered]  # a slice copies nothing
    truth = reference = reference.at(track.stamp)
    _require_same_up(track[::10], truth[::10], name)
    own = np.array(run.own_velocities)
    return Comparison(name, link, offset, track, truth, score(track, truth, run.start, own[: _rising(own[:, 0])]))


def _rising(values: np.ndarray, strictly: bool = True) -> int:
    """How many come before the first that goes back."""
    back = values[1:] <= values[:-1] if strictly else values[1:] < values[:-1]
    return int(np.r_[back, True].argmax()) + 1


def _clock_difference(run: Run, topic: str, lag: float) -> float:
    """What the recorder's clock says must be added to a topic's stamps to reach the estimate's clock."""
    our_lag = (run.health.clock_offset or 0.0) * (run.health.clock == "header") - run.settings.stamp_offset
    if abs(lag - our_lag) < OTHER_CLOCK or run.settings.reference_offset is not None:
        return 0.0
    run.warnings.append(
        f"{topic} is on another clock and was moved by {lag - our_lag:+.3f} s; --reference-offset auto is more exact"
    )
    return lag - our_lag


def _link(run: Run, frame: str, body: Body) -> str:
    link = link_of(frame, body)
    if not link:
        run.warnings.append(
            f"the reference's frame '{frame}' is taken for {body.profile.base_frame}; if not, set --reference-link"
        )
    return link or body.profile.base_frame


def _require_same_up(track: Track, truth: Reference, name: str) -> None:
    x, y, z, w = np.stack([track.orientation.T, truth.orientation.T], axis=1)
    ours, theirs = np.stack([2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)], axis=1)
    tilt = np.degrees(np.arccos(np.median((ours * theirs).sum(axis=0)).clip(-1, 1)))
    if tilt > LARGEST_TILT:
        raise InputError(
            f"the reference {name} is tilted by {tilt:.0f}° against the robot; its z must point up, its quaternions "
            "must be x y z w, and --reference-link must name its link"
        )

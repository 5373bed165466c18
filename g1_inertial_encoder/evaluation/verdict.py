"""A run's summary in words: whether it worked, the few figures that matter, and what went wrong."""

from __future__ import annotations

from typing import Any, Iterator, Mapping, NamedTuple

from g1_inertial_encoder.evaluation.metrics import LEAST_DISTANCE

_MOSTLY_OK, _HARDLY_OK = 0.9, 0.5  # of the time after the start
_GOOD_AVE, _POOR_AVE = 0.05, 0.12  # m/s
_GOOD_DRIFT, _POOR_DRIFT, _END_WITHIN = 0.05, 0.12, 0.15  # of the distance; m that do not count
_MANY_LOST, _POOR_COVERAGE, _HALF_COVERAGE = 0.01, 85.0, 50.0  # of the samples; %
_LEAST_MOVING = 4  # s, before which few mistakes of the wiring are found
_UNSEEN_SPEED = 1.0  # m/s that it may have walked at while it said that it was lost
_FAR_OFFSET = 1.0  # s
_GRADES = "good", "fair", "bad"


class Verdict(NamedTuple):
    grade: str  # good, fair or bad
    text: str


_UNSCORED = Verdict(
    "good", "The sensors agree with each other. For the accuracy, check the distance with a tape measure."
)


def verdict_of(summary: Mapping[str, Any]) -> Verdict:
    """The worst that applies."""
    status = summary["status"]
    if summary["fault"]:
        return Verdict("bad", f"Do not trust this run: {summary['fault']}.")
    if not status["ok"]:
        return Verdict("bad", f"Do not trust this run: it was never ok, as {next(iter(summary['reasons']))}.")
    verdicts = [*_doubts(summary), _against_reference(summary) if "ave" in summary else _UNSCORED]
    return max(verdicts, key=lambda verdict: _GRADES.index(verdict.grade))


def _doubts(summary: Mapping[str, Any]) -> Iterator[Verdict]:
    status = summary["status"]
    ok = status["ok"] / (1 - status["initialising"])
    if ok < _MOSTLY_OK:
        why = next(reason for reason in summary["reasons"] if "settling" not in reason)
        text = f"It was ok only {status['ok']:.0%} of the time, mostly as {why}."
        yield Verdict("bad" if ok < _HARDLY_OK else "fair", text)
    if summary["motion"]["moving"] < _LEAST_MOVING:
        text = f"No fault has shown, but it moved too little to tell. Record at least {_LEAST_MOVING} s of walking."
        yield Verdict("fair", text)


def _against_reference(summary: Mapping[str, Any]) -> Verdict:
    """The velocity is on the robot's own axes, so it can agree while the path goes elsewhere."""
    unseen = _UNSEEN_SPEED * summary["status"]["lost"] * summary["timing"]["duration"]
    drift = (summary["end_error"] - _END_WITHIN - unseen) / max(summary["distance"], LEAST_DISTANCE)
    if summary["ave"] <= _GOOD_AVE and drift <= _GOOD_DRIFT and summary["coverage"] >= _HALF_COVERAGE:
        return Verdict("good", "It works: the estimate agrees well with the reference.")
    offset = summary["reference"]["offset"]
    doubt = f" The reference's stamps were moved by {offset:+.0f} s to fit, so check that it is of this run."
    doubt *= abs(offset) > _FAR_OFFSET
    if summary["ave"] <= _POOR_AVE and drift <= _POOR_DRIFT:
        return Verdict("fair", f"It works, but agrees with the reference less well than it usually does.{doubt}")
    return Verdict("bad", f"The estimate and the reference disagree, so one of them is wrong.{doubt}")


def headlines(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each figure, with the words that follow it."""
    travel, ok = summary["travel"], (f"{summary['status']['ok']:.1%}", "of the time was ok")
    walked = f"{travel['distance']:.2f} m", f"were walked in {summary['timing']['duration']:.0f} s"
    if "ave" not in summary:
        offset = f"{travel['offset']:.2f} m", "lie between the start and the end"
        return [walked, offset, (f"{travel['heading']:+.1f}°", "is the last heading, from the first"), ok]
    velocity = f"{summary['ave']:.3f} m/s", "is the mean error of the velocity"
    return [velocity, (f"{summary['end_error']:.2f} m", "is the error of the last position"), walked, ok]


def troubles(summary: Mapping[str, Any]) -> Iterator[str]:
    """What the figures alone might hide."""
    health, duration = summary["health"], summary["timing"]["duration"]
    lost = health["lost"] / max(health["lost"] + health["samples"], 1)
    if lost > _MANY_LOST:
        yield f"About {lost:.0%} of the messages were lost."
    if health["gaps"]:
        yield f"The data has {health['gaps']} gap(s), of up to {health['longest_gap']:.2f} s."
    if summary["status"]["lost"]:
        yield f"The estimate was lost for {summary['status']['lost'] * duration:.1f} s."
    if summary.get("coverage", 100) < _POOR_COVERAGE:
        yield (
            f"The velocity's 95 % interval held only {summary['coverage']:.0f} % of the reference, "
            "so the covariance is too small or the reference is noisy."
        )

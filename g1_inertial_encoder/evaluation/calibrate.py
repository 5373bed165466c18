"""The calibrate command: a verdict on a robot's sensors from one bag with no reference, and what was learned."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import Iterator, NamedTuple

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import CalibrationError
from g1_inertial_encoder.core.filter.learned import Learned
from g1_inertial_encoder.core.filter.prior import calibration_sigmas
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.evaluation.outputs import require_new_file
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.evaluation.summary import summarise
from g1_inertial_encoder.evaluation.travel import Travel
from g1_inertial_encoder.evaluation.verdict import troubles

_DEGREES = math.degrees(1)
_UNUSUAL_SIGMAS = 3.0  # of a G1's spread, which is the filter's prior
_HARDLY_LEARNED = 0.7  # of that spread, which a parameter's own sigma is still over
_NEVER_NEGATIVE = "Flex", "Backlash"
_WANTED_SECONDS = {"standing": 3, "walking": 15, "turning": 5}


class _Quantity(NamedTuple):
    name: str
    unit: str
    scale: float  # from SI units
    values: np.ndarray
    sigmas: np.ndarray
    spreads: np.ndarray  # among G1s
    parts: list[str]  # the name of each value

    def row(self) -> list[str]:
        """Of several values, the one that is least usual."""
        values = self.values
        if self.name in _NEVER_NEGATIVE:  # a little below zero is noise; far below, it is unusual like any other value
            values = np.where(values < -_UNUSUAL_SIGMAS * self.spreads, values, values.clip(min=0))
        distances = abs(values) / self.spreads
        part = int(distances.argmax())
        is_vague = self.sigmas[part] > _HARDLY_LEARNED * self.spreads[part]
        remark = "UNUSUAL" if distances[part] > _UNUSUAL_SIGMAS else "hardly learned" if is_vague else "usual"
        remark = "none found" if remark == "usual" and self.name in _NEVER_NEGATIVE and not values.any() else remark
        numbers = (self.scale * each[part] for each in (values, self.sigmas, _UNUSUAL_SIGMAS * self.spreads))
        return [f"{self.name}, {self.unit}", self.parts[part], remark, *(f"{number:.2f}" for number in numbers)]


def calibrate(bag: Path, out: Path, settings: ReplaySettings, overwrite: bool) -> None:
    require_new_file(out, overwrite)
    run = Run(bag, replace(settings, reference="none"))
    summary, estimator = summarise(run, None), run.odometry.estimator
    if run.fault or summary["verdict"]["grade"] == "bad":
        cause = run.fault or next(iter(summary["reasons"]))
        raise CalibrationError(f"no calibration is written: {cause}")
    assert estimator.learned

    rows = [quantity.row() for quantity in _quantities(estimator.learned, estimator.body)]
    print(markdown_table(["What", "Least usual", "For a G1", "Value", "Sigma", "Usual up to"], rows, 3))
    seconds, health = summary["motion"], summary["health"]
    print(
        f"\nStream: {health['rate']:.0f} samples a second by their {health['clock']}, "
        f"{health['lost']} lost and {health['gaps']} gaps; the status was ok {summary['status']['ok']:.0%} of the time."
    )
    print(f"Motion: {', '.join(f'{seconds[motion]} s of {motion}' for motion in _WANTED_SECONDS)}.")
    print(Travel(**summary["travel"]).in_words(), *troubles(summary), sep="\n")
    for warning in run.warnings:
        print(f"Warning: {warning}")

    estimator.save_calibration(out)
    missing = [f"{wanted} s of {motion}" for motion, wanted in _WANTED_SECONDS.items() if seconds[motion] < wanted]
    unusual = [row[0].partition(",")[0].lower() for row in rows if "UNUSUAL" in row]
    print(f"\nVerdict: {_verdict(missing, unusual)}")
    if missing:
        print(f"Wrote {out}, which holds only what this motion showed. Replace it from the new bag, with --overwrite.")
    else:
        print(f"Wrote {out}. Use it with: g1-inertial replay BAG --calibration {out}")


def _verdict(missing: list[str], unusual: list[str]) -> str:
    if missing:
        wanted = " and ".join(filter(None, [", ".join(missing[:-1]), missing[-1]]))
        return f"incomplete. No fault has shown so far, but record again with at least {wanted}."
    if unusual:
        return f"the wiring is sound, but these are unusual for a G1: {', '.join(unusual)}. They are being corrected."
    return "the sensors and their wiring are sound, and all is as usual for a G1."


def _quantities(learned: Learned, body: Body) -> Iterator[_Quantity]:
    tuning, (gyro_sigmas, accel_sigmas, sigmas) = Tuning(), learned.sigmas
    spreads, axes = calibration_sigmas(body, tuning), [*"xyz"]
    joints = [name.replace("_joint", "").replace("_", " ") for name in body.joint_names]
    legs, kinds = [joints[joint] for joint in body.leg_joints], [joints[kind[0]] for kind in body.joint_kinds]
    kinds = [name.partition(" ")[2] or name for name in kinds]
    for name, unit, scale, field, parts in (
        ("Joint zeros", "°", _DEGREES, "zeros", legs),
        ("Flex", "° at 10 N m", 10 * _DEGREES, "flex", kinds),
        ("Backlash", "° of play", 2 * _DEGREES, "backlash", kinds),
        ("IMU mounting", "°", _DEGREES, "mounting", axes),
        ("Joints' delay", "ms", 1000, "joint_delay", [""]),
        ("Accelerometer's delay", "ms", 1000, "accel_delay", [""]),
    ):
        values, own, usual = (np.atleast_1d(getattr(each, field)) for each in (learned.calibration, sigmas, spreads))
        yield _Quantity(name, unit, scale, values, own, usual, parts)
    yield _Quantity(
        "Gyro bias", "°/s", _DEGREES, learned.gyro_bias, gyro_sigmas, np.array(tuning.gyro_bias_sigma), axes
    )
    usual = np.full(3, tuning.accel_bias_sigma)
    yield _Quantity("Accelerometer bias", "m/s²", 1, learned.accel_bias, accel_sigmas, usual, axes)

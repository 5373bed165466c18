"""The simulated test set in recordings/, and the links that lie between a robot and its users' programs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from g1_inertial_encoder import Estimator, States
from g1_inertial_encoder.bags.recording import Recording
from g1_inertial_encoder.bags.references.reference import Reference
from g1_inertial_encoder.core.body.kinematics import load_body
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.evaluation.metrics import pose_errors
from g1_inertial_encoder.evaluation.pairing import pair
from g1_inertial_encoder.evaluation.track import Track
from g1_inertial_encoder.inputs.retiming import Retimer

RECORDINGS = Path(__file__).with_name("recordings")
RATE, TRUTH_EVERY = 500, 5  # Hz; samples
BODY = load_body("g1_29dof")
LINKS = {
    "wired": "Every sample, 500 Hz",
    "no torques": "The same without joint torques",
    "wifi": "Wi-Fi: 250 Hz, and a gap of 0.1 to 0.3 s every second",
    "100 Hz": "A control loop's newest sample, 100 Hz",
    "50 Hz": "The same at 50 Hz",
    "logger": "100 Hz, stamped on arrival",
}


@dataclass
class Received(Recording):
    foot_forces: np.ndarray | None = None  # (samples, 2) N, from the legs' torques; the classical filters' contacts


def receive(path: Path, link: str) -> Received:
    """recordings/README.md gives the files' layout."""
    with np.load(path) as file:
        names = [name for name in file if not name.endswith("_step")]
        data = {name: file[name].cumsum(axis=1, dtype=float).T * file[f"{name}_step"] for name in names}
    time, torque = np.arange(len(data["gyro"])) / RATE, np.zeros_like(data["joints"])
    torque[:, BODY.leg_joints] = data["leg_torques"] * (link != "no torques")
    samples = Samples.of(time, data["gyro"], data["accel"], data["joints"], data["quaternion"], torque=torque)
    truth = Reference(time[::TRUTH_EVERY], data["true_position"], data["true_orientation"], data["true_velocity"])

    rng = np.random.default_rng(0)
    rows = _rows(time, link, rng)
    received = samples[rows]
    if link == "logger":
        stale = samples[(rows - rng.integers(0, 3, len(rows))).clip(0)]
        stamps = np.maximum.accumulate(received.time + rng.exponential(0.003, len(rows))) + 1e-7 * np.arange(len(rows))
        received = replace(received, time=stamps, stamp=stamps, joints=stale.joints, torque=stale.torque)
    contacts = np.column_stack([truth.stamp, data["true_contact"]])
    return Received(received, BODY, truth, contacts, foot_forces=data["foot_forces"][rows])


def own_states(recording: Received, link: str, model: str | None) -> States:
    samples = Retimer().retime(recording.samples) if link == "logger" else recording.samples  # as `Odometry` would
    return Estimator(recording.body, model).update(samples)


def pose_coverage(track: Track, recording: Received) -> float:
    """The share of states whose error over the ground, in height and in heading are each within three sigmas."""
    paired = pair(track, recording.reference)
    (shifts, turns), variances = pose_errors(paired), paired.track.pose_variance
    squares = np.column_stack([(shifts[:, :2] ** 2).sum(axis=1), shifts[:, 2] ** 2, turns**2])
    limits = 3**2 * np.column_stack([variances[:, :2].sum(axis=1), variances[:, 2], variances[:, 5]])
    return float((squares <= limits).all(axis=1).mean())


def _rows(time: np.ndarray, link: str, rng: np.random.Generator) -> np.ndarray:
    rows = np.arange(len(time))
    if link == "wifi":
        starts = 1 + rng.uniform(0.4, 1.6, round(time[-1] / 0.4)).cumsum()
        stops = starts + rng.uniform(0.1, 0.3, len(starts))
        return rows[(starts.searchsorted(time) == stops.searchsorted(time)) & (rows % 2 == 0)]
    every = {"100 Hz": 5, "logger": 5, "50 Hz": 10}.get(link)
    return rows[1:-1:every] + rng.binomial(2, 0.5, len(rows[1:-1:every])) - 1 if every else rows

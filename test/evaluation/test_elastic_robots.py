"""The shipped model on the test set's elastic robots, whose footfalls ring."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import savgol_filter
from scipy.spatial.transform import Rotation

from g1_inertial_encoder import Estimator, Status
from g1_inertial_encoder.evaluation.track import Track

data = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "accuracy_data.py")))


def misleading_share(recording, states):
    errors = abs(states.velocity - recording.reference.at(states.stamp).velocity)
    sigmas = np.sqrt(states.twist_covariance[:, range(3), range(3)])
    return ((states.status == Status.OK) & (errors > np.maximum(0.1, 5 * sigmas)).any(axis=1)).mean()


@pytest.mark.parametrize("name", ["mjlab-tour", "playground-steps"])
def test_ringing_that_aliases_at_250_hz_gives_no_confident_wrong_velocity(name):
    recording = data.receive(data.RECORDINGS / f"{name}.npz", "wired")
    states = Estimator(recording.body).update(recording.samples[: 15 * data.RATE : 2])[100:]
    assert misleading_share(recording, states) < 0.002
    assert np.linalg.norm(states.velocity - recording.reference.at(states.stamp).velocity, axis=1).mean() < 0.035


@pytest.mark.parametrize("link", ["wired", "no torques"])
@pytest.mark.parametrize("path", sorted(data.RECORDINGS.glob("*.npz")), ids=lambda path: path.stem)
def test_no_sound_robot_is_blamed(path, link):
    recording = data.receive(path, link)
    assert set(Estimator(recording.body).update(recording.samples)[100:].reason) == {""}


@pytest.mark.parametrize("name", ["mjlab-stand", "playground-tour"])
def test_the_poses_covariance_covers_its_error_at_50_hz(name):
    recording = data.receive(data.RECORDINGS / f"{name}.npz", "50 Hz")
    assert data.pose_coverage(Track.of(Estimator(recording.body).update(recording.samples)), recording) > 0.95


@pytest.mark.parametrize(
    ("name", "signal", "columns", "finding"),
    [
        ("mjlab-tour", "joints", [1, 7], "hip roll"),
        ("mjlab-tour", "joints", [1], "hip roll"),
        ("mjlab-tour", "accel", [0], "accelerometer"),
        ("playground-tour", "accel", [0], "accelerometer"),
        ("playground-tour", "accel", [1], "accelerometer"),
    ],
)
def test_a_wrong_sign_is_named_under_a_gait_whose_feet_rock(name, signal, columns, finding):
    recording = data.receive(data.RECORDINGS / f"{name}.npz", "wired")
    samples = recording.samples[: 22 * data.RATE]
    getattr(samples, signal)[:, columns] *= -1
    states = Estimator(recording.body).update(samples)[100:]
    assert finding in states.reason[-1] and misleading_share(recording, states) < 0.025


@pytest.mark.parametrize("name", ["mjlab-fast", "mjlab-hills", "mjlab-long", "mjlab-wander"])
def test_the_torsos_imu_is_named_under_a_gait_whose_feet_rock(name):
    recording = data.receive(data.RECORDINGS / f"{name}.npz", "wired")
    samples, step = recording.samples[: 25 * data.RATE], 1 / data.RATE
    poses = recording.body.link_poses("imu_in_torso", savgol_filter(samples.joints, 11, 3, axis=0))
    pelvis, waist = Rotation.from_quat(samples.orientation), Rotation.from_matrix(poses[:, :, :3])
    swing = savgol_filter(pelvis.apply(poses[:, :, 3]), 31, 3, deriv=2, delta=step, axis=0)
    twist = np.pad((waist[:-1].inv() * waist[1:]).as_rotvec() / step, ((0, 1), (0, 0)), "edge")
    samples.gyro = waist.inv().apply(samples.gyro) + twist
    samples.accel = waist.inv().apply(samples.accel + pelvis.inv().apply(swing))
    samples.orientation = (pelvis * waist).as_quat()
    states = Estimator(recording.body).update(samples)[100:]
    assert "torso" in states.reason[-1] and misleading_share(recording, states) < 0.01


def test_without_torques_wrong_hip_rolls_widen_the_covariance():
    recording = data.receive(data.RECORDINGS / "mjlab-tour.npz", "no torques")
    samples = recording.samples[: 25 * data.RATE]
    samples.joints[:, [1, 7]] *= -1
    assert misleading_share(recording, Estimator(recording.body).update(samples)[100:]) < 0.025


@pytest.mark.parametrize("scale", [0.75, 1.3])
def test_legs_that_read_too_little_or_too_much_are_named(scale):
    recording = data.receive(data.RECORDINGS / "playground-tour.npz", "wired")
    samples = recording.samples[: 12 * data.RATE]
    samples.joints[:, recording.body.leg_joints] *= scale
    states = Estimator(recording.body).update(samples)[100:]
    assert "times the motion" in states.reason[-1] and misleading_share(recording, states) < 0.01

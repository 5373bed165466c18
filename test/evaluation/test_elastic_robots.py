"""The shipped model on the test set's elastic robots, whose footfalls ring."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from g1_inertial_encoder import Estimator
from g1_inertial_encoder.evaluation.track import Track

data = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "accuracy_data.py")))


@pytest.mark.parametrize("name", ["mjlab-tour", "playground-steps"])
def test_ringing_that_aliases_at_250_hz_gives_no_confident_wrong_velocity(name):
    recording = data.receive(data.RECORDINGS / f"{name}.npz", "wired")
    states = Estimator(recording.body).update(recording.samples[: 15 * data.RATE : 2])[100:]
    errors = abs(states.velocity - recording.reference.at(states.stamp).velocity)
    sigmas = np.sqrt(states.twist_covariance[:, range(3), range(3)])
    assert (errors > np.maximum(0.1, 5 * sigmas)).any(axis=1).mean() < 0.002
    assert np.linalg.norm(errors, axis=1).mean() < 0.035


@pytest.mark.parametrize("name", ["mjlab-stand", "playground-tour"])
def test_the_poses_covariance_covers_its_error_at_50_hz(name):
    recording = data.receive(data.RECORDINGS / f"{name}.npz", "50 Hz")
    assert data.pose_coverage(Track.of(Estimator(recording.body).update(recording.samples)), recording) > 0.95

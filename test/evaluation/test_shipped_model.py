"""The shipped model on the bundled walk, whose controller it was not trained on."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.core.states import Status


@pytest.fixture(scope="module")
def walk():
    recording = read_recording(share_path("sample", "walk"))
    recording.samples = recording.samples[recording.reference.covers(recording.samples.stamp)]
    return recording


def estimate(walk, without=None, **options):
    samples = walk.samples[np.arange(len(walk.samples))]
    if without:
        getattr(samples, without)[:] = 0
    states = Estimator(walk.body, **options).update(samples)
    return states, walk.reference.at(states.stamp)


@pytest.mark.parametrize(("without", "limit"), [(None, 0.012), ("orientation", 0.012), ("torque", 0.03)])
def test_the_velocity_is_accurate_and_its_covariance_honest(walk, without, limit):
    states, truth = (each[100:] for each in estimate(walk, without))
    errors, sigmas = states.velocity - truth.velocity, np.sqrt(states.twist_covariance[:, range(3), range(3)])
    assert np.linalg.norm(errors, axis=1).mean() < limit
    assert (abs(errors) < 1.96 * sigmas).mean() > 0.88
    assert np.median(sigmas) < limit
    assert (states.status == Status.OK).all()


def test_the_path_is_accurate_and_continuous(walk):
    states, truth = estimate(walk)
    attitude = Rotation.from_quat(states.orientation)
    heading = (Rotation.from_quat(truth.orientation[0]) * attitude[0].inv()).as_euler("ZYX")[0]
    path = Rotation.from_euler("z", heading).apply(states.position - states.position[0])
    assert np.linalg.norm(path - (truth.position - truth.position[0]), axis=1).max() < 0.15
    velocity = attitude.apply(states.velocity)
    travel = 0.5 * (velocity[1:] + velocity[:-1]) * np.diff(states.stamp)[:, None]
    assert np.linalg.norm(np.diff(states.position, axis=0) - travel, axis=1).max() < 0.002
    assert (
        abs(path - (truth.position - truth.position[0]))[-1] < 3 * states.pose_covariance[-1].diagonal()[:3] ** 0.5
    ).all()


def test_walking_forward_is_plus_x_at_any_heading(walk):
    states, truth = estimate(walk)
    forward = truth.velocity[:, 0] > 0.4
    headings = np.unwrap(Rotation.from_quat(states.orientation).as_euler("ZYX")[:, 0])
    assert np.ptp(headings[forward]) > np.pi / 2
    assert (states.velocity[forward, 0] > 0.35).all()


def test_the_captions_tell_standing_from_walking(walk):
    captions = []
    estimate(walk, on_caption=captions.append)
    np.testing.assert_allclose(np.diff([caption.end for caption in captions]), 1, atol=0.01)
    assert captions[0].text.startswith("standing")
    assert {caption.text for caption in captions[5:16]} == {"walking forward"}

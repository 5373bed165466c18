import numpy as np
import pytest
from scipy.signal import lfilter
from squats import BODY, ideal_imu, squats

from g1_inertial_encoder.core.body.calibration import LOAD_SECONDS, Calibration
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.model import Reading
from g1_inertial_encoder.core.encoder.tokenizer import KNOTS, Tokenizer
from g1_inertial_encoder.core.encoder.transport import AXES, RATE, RELATIVE_POSITION, RELATIVE_VELOCITY, transport
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.strapdown import integrate

SOLE = np.array([0.05, 0, -0.035])


def loaded(samples):
    samples.torque = 20 * np.sin(9 * samples.time[:, None] + np.arange(len(BODY.joint_names)) % 6)
    return samples


def read(calibration, window):
    """What an encoder would read that trusts the left sole in the middle of the token."""
    poses, straightening = BODY.site_poses(calibration.link_angles(window)), calibration.straightening
    motion = transport(window.time, window.rotation @ straightening, window.accel @ straightening, poses)
    token = Tokenizer(window.time[1], np.array([0.0, 0.0, 1.0])).pool(window.time[1:-1], motion)
    foot, resting = token.values[..., FEET[0]], np.zeros((KNOTS, 12))
    resting[2:6, FEET[0]], lever = 0.25, foot[:, :, AXES] @ SOLE
    velocity = -resting.sum(axis=1) @ (foot[:, :, RELATIVE_VELOCITY] + np.cross(foot[:, :, RATE], lever))
    points = resting[:, None] * (foot[:, :, RELATIVE_POSITION] + lever)[:, :, None]
    return token, Reading(velocity, None, None, None, resting, points, None, None)


def test_the_sensitivity_equals_finite_differences():
    window, calibration = integrate(loaded(squats(0.15, 1000))), Calibration(BODY)
    token, reading = read(calibration, window)
    sensitivity = calibration.sensitivity(window, token, reading)
    for index, step in enumerate(0.01 * np.eye(len(calibration.values))):
        calibration.values = -step  # which leaves an error of +step
        moved_token, moved = read(calibration, window)
        change = (token.level @ moved_token.level.T @ moved.measured - reading.measured) / 0.01
        np.testing.assert_allclose(sensitivity[:, index], change, atol=1e-4 + 0.03 * abs(change).max())


@pytest.mark.parametrize("compliance", [0, 3e-4])
def test_flex_is_learned_from_torque_and_none_is_invented(compliance):
    samples = loaded(squats(12))
    gain = 1 / (1 + LOAD_SECONDS * 200)
    samples.joints += compliance * lfilter([gain], [1, gain - 1], samples.torque, axis=0)
    states = Estimator(BODY).update(samples)[-400:]
    errors = np.linalg.norm(states.velocity - ideal_imu(states.stamp, "pelvis").velocity, axis=1)
    assert errors.mean() < 0.004  # the flex moves the feet at 0.03 m/s

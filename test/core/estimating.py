"""What the estimator's tests share."""

import numpy as np
from scipy.spatial.transform import Rotation
from squats import BODY

from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.states import Status


def estimate(samples, **options):
    return Estimator(BODY, **options).update(samples)


def during(states, start, stop=np.inf):
    return states[(states.stamp >= start) & (states.stamp < stop)]


def velocity_sigmas(states):
    return np.sqrt(states.twist_covariance[:, range(3), range(3)])


def misleading_share(walk, states):
    """Of the states that are OK, and wrong by over both 0.1 m/s and 5 sigmas."""
    errors = abs(states.velocity - walk.truth(states.stamp).velocity)
    return ((states.status == Status.OK) & (errors > np.maximum(0.1, 5 * velocity_sigmas(states))).any(axis=1)).mean()


def largest_jump(states):
    velocity = Rotation.from_quat(states.orientation).apply(states.velocity)
    steps = np.diff(states.stamp)
    travel = 0.5 * (velocity[1:] + velocity[:-1]) * steps[:, None]
    return np.linalg.norm(np.diff(states.position, axis=0) - travel, axis=1)[steps < 0.08].max()


def assert_same(states, others):
    for name, column in vars(states).items():
        if name == "reason":
            assert list(column) == list(others.reason)
        else:
            np.testing.assert_allclose(column, getattr(others, name), atol=2e-5, err_msg=name)

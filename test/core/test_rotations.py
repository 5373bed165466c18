from itertools import accumulate

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.rotations import chain, exp, level_axes, to_matrix, to_quaternions

RNG = np.random.default_rng(0)
UP = np.array([0.0, 0.0, 1.0])


def test_exp_agrees_with_scipy_from_no_turn_to_large_ones():
    vectors = RNG.normal(size=(40, 3)) * np.r_[0, np.logspace(-12, 0.5, 39)][:, None]
    np.testing.assert_allclose(exp(vectors), Rotation.from_rotvec(vectors).as_matrix(), atol=1e-14)
    np.testing.assert_allclose(exp(np.tile(vectors, (20, 1, 1)))[7], exp(vectors), atol=1e-14)


def test_quaternions_agree_with_scipy():
    turns = Rotation.from_rotvec(2 * RNG.normal(size=(20, 3)))
    np.testing.assert_allclose(abs((to_quaternions(turns.as_matrix()) * turns.as_quat()).sum(axis=1)), 1)
    np.testing.assert_allclose([to_matrix(1.001 * q) for q in turns.as_quat()], turns.as_matrix(), atol=1e-12)


@pytest.mark.parametrize("count", [1, 16, 17, 70, 71])
def test_chain_is_the_running_product(count):
    steps = exp(RNG.normal(size=(count, 3)))
    np.testing.assert_allclose(chain(steps.copy()), list(accumulate(steps, np.matmul)), atol=1e-12)


def test_level_axes_keep_the_heading_of_a_body_that_falls_on_its_face():
    heading = Rotation.from_euler("z", 2.0)
    for pitch in (0, 45, 90, 135):
        axes = (heading * Rotation.from_euler("y", pitch, degrees=True)).as_matrix()
        np.testing.assert_allclose(level_axes(axes, UP), heading.as_matrix().T, atol=1e-12)


def test_level_axes_are_a_rotation_even_upside_down():
    level = level_axes(np.diag([1.0, -1.0, -1.0]), UP)
    np.testing.assert_allclose(level @ level.T, np.eye(3), atol=1e-12)

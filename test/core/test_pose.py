"""Heading, height and origin."""

import numpy as np
import pytest
from estimating import assert_same, during, estimate, largest_jump, velocity_sigmas
from gait import gait
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation
from squats import BODY

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.states import Status

GYRO_BIAS = np.array([-0.003, 0.002, 0.008])
HIP_PITCHES = [BODY.joint_names.index(f"{side}_hip_pitch_joint") for side in ("left", "right")]


def biased(walk, hip_zero=0.0, **options):
    samples = walk.samples(**options)
    samples.gyro += GYRO_BIAS
    samples.joints[:, HIP_PITCHES] += np.radians(hip_zero)
    return samples


def heading(states):
    return Rotation.from_quat(states.orientation).as_euler("ZYX")[..., 0]


@pytest.mark.parametrize("orientation", [True, False])
@pytest.mark.parametrize("twist", [0.0, 0.25])
def test_planted_feet_hold_the_pose_and_measure_the_gyros_bias_while_the_pelvis_moves(twist, orientation):
    standing, estimator = gait(30, start=np.inf, twist=twist), Estimator(BODY)
    shifts, turns = standing.pose_errors(during(estimator.update(biased(standing, orientation=orientation)), 1))
    assert abs(turns).max() < 0.5 and abs(shifts).max() < 0.01  # the raw gyro turns by 13°
    np.testing.assert_allclose(estimator.gyro_bias, GYRO_BIAS, atol=6e-4)


def test_a_slow_turn_on_the_spot_is_followed():
    turning = gait(20, speed=0.0, turn_rate=0.05, start=3)
    states = estimate(biased(turning))
    assert np.degrees(heading(states)[-1]) > 40 and abs(turning.pose_errors(states)[1]).max() < 2


def test_what_a_pause_teaches_about_the_walk_before_it_does_not_turn_the_standing_robot():
    walk = gait(24, stop=12)
    states = during(estimate(biased(walk, orientation=False)), 14)
    assert abs(walk.pose_errors(states)[1]).max() < 0.3 and largest_jump(states) < 0.001


def test_a_level_floor_holds_the_height_against_wrong_zeros():
    walk = gait(24, speed=0.7, turn_rate=0.0)
    shifts, _ = walk.pose_errors(estimate(biased(walk, hip_zero=1.2)))
    assert abs(shifts[-1, 2]) < 0.03  # the kinematics alone give 0.35 m


@pytest.mark.parametrize("degrees", [3, -3])
def test_a_ramp_is_not_flattened(degrees):
    ramp = gait(16, speed=0.7, turn_rate=0.0, slope=np.tan(np.radians(degrees)))
    states = estimate(biased(ramp))
    assert abs(states.position[-1, 2] - states.position[0, 2]) > 0.45
    assert abs(ramp.pose_errors(states)[0][-1, 2]) < 0.1


def test_the_positions_covariance_carries_the_headings_error_and_covers_the_true_one():
    walk = gait(24, speed=0.7, turn_rate=0.0)
    states = estimate(biased(walk, orientation=False))
    covariance, (shifts, turns) = states.pose_covariance[-1], walk.pose_errors(states)
    sigmas = np.sqrt(covariance.diagonal())
    assert covariance[1, 5] / (sigmas[1] * sigmas[5]) > 0.8  # too far left goes with having turned left
    assert (abs(np.r_[shifts[-1], np.radians(turns[-1])]) < 3 * sigmas[[0, 1, 2, 5]]).all()
    assert sigmas[1] < 0.06 * 17 and sigmas[0] < 0.15


def test_a_robot_on_a_gantry_that_is_wheeled_along_is_not_taken_to_be_at_rest():
    samples = gait(8, start=np.inf).samples()
    samples.torque *= 0.01
    states = during(estimate(samples), 1)
    assert (states.status == Status.DEGRADED).all() and "no foot bears weight" in states.reason[-1]
    assert velocity_sigmas(states).min() > 0.25 and states.contact.max() < 0.1


@pytest.mark.parametrize("orientation", [True, False])
def test_a_standing_robot_has_a_state_at_once_and_is_ok_within_half_a_second(orientation):
    standing = gait(8, start=np.inf)
    states = estimate(standing.samples(orientation=orientation))
    assert states.stamp[0] < 0.08 and (during(states, 0.5).status == Status.OK).all()
    assert (abs(states.velocity - standing.truth(states.stamp).velocity) < 4 * velocity_sigmas(states)).all()


@pytest.mark.parametrize("orientation", [True, False])
def test_a_start_in_the_midst_of_a_walk_has_an_honest_covariance(orientation):
    states = during(estimate(gait().samples(orientation=orientation)), 0, 2)
    assert (abs(states.velocity - gait().truth(states.stamp).velocity) < 4 * velocity_sigmas(states)).all()


@pytest.mark.parametrize("has_torque", [True, False])
def test_each_foots_contact_is_given_at_the_full_rate(has_torque):
    samples = gait().samples()
    is_loaded = np.column_stack([abs(samples.torque[:, leg + 3]) > 2 for leg in (0, 6)])  # by the knee
    samples.torque *= has_torque
    states = during(estimate(samples), 1)
    # This gait's foot leaves the ground and meets it very gradually, so the instants of doing so are left out.
    share = uniform_filter1d(is_loaded * 1.0, 30, axis=0)[samples.time.searchsorted(states.stamp)]
    assert (states.contact[share > 0.99] > 0.5).mean() > 0.98 and (states.contact[share < 0.01] < 0.5).mean() > 0.9


def test_reset_moves_the_origin_and_nothing_else():
    samples, estimator = biased(gait()), Estimator(BODY)
    whole = during(estimate(samples), 5)
    estimator.update(samples[:1000])
    estimator.reset()
    states = estimator.update(samples[1000:])
    np.testing.assert_array_equal(states.stamp, whole.stamp)
    np.testing.assert_allclose(states.velocity, whole.velocity, atol=0.005)
    assert (states.status == Status.OK).all()
    np.testing.assert_allclose([*states.position[0], heading(states)[0]], [0, 0, 0.73, 0], atol=0.02)
    assert np.linalg.norm(gait().pose_errors(states)[0][-1]) < 0.03
    assert states.pose_covariance[0, 0, 0] < 0.1 * whole.pose_covariance[0, 0, 0]


def test_after_a_reset_another_recording_starts_as_with_a_new_estimator():
    samples, estimator = gait().samples()[:400], Estimator(BODY)
    first = estimator.update(samples)
    estimator.reset()
    assert_same(estimator.update(samples), first)


@pytest.mark.parametrize("before", [0, 1000])
def test_set_pose_takes_the_position_the_heading_and_their_covariance_and_odom_stays_level(before):
    samples, estimator = gait().samples(), Estimator(BODY)
    estimator.update(samples[:before])
    tilted = Rotation.from_euler("ZYX", [2.0, 0.4, 0.0]).as_quat()
    estimator.set_pose([10, -20, 1], tilted, np.diag([0.25, 0.09, 0, 1, 1, 0.01]))
    states = estimator.update(samples[before:])
    np.testing.assert_allclose([*states.position[0], heading(states)[0]], [10, -20, 1, 2], atol=0.02)
    np.testing.assert_allclose(states.pose_covariance[0].diagonal()[[0, 1, 5]], [0.25, 0.09, 0.01], rtol=0.05)
    down = gait().truth(states.stamp).attitude.inv().apply([0, 0, -1])
    assert abs(states.projected_gravity - down).max() < 0.02
    assert np.linalg.norm(gait().pose_errors(during(states, 1))[0][-1]) < 0.06


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (([0, np.nan, 0], [0, 0, 0, 1]), "position"),
        (([0, 0, 0], [0, 0, 0, 0]), "unit quaternion"),
        (([0, 0, 0], [0, 0, 0, 1], -np.eye(6)), "semi-definite"),
    ],
)
def test_a_pose_that_is_none_is_refused(pose, cause):
    with pytest.raises(InputError, match=cause):
        Estimator(BODY).set_pose(*pose)

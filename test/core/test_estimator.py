import numpy as np
import pytest
from estimating import assert_same, during, estimate
from gait import gait
from scipy.spatial.transform import Rotation
from squats import BODY, ideal_imu, squats

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.states import States, Status


def velocity_errors(states):
    return np.linalg.norm(states.velocity - ideal_imu(states.stamp, "pelvis").velocity, axis=1)


def tilt_errors(states):
    down = ideal_imu(states.stamp, "pelvis").attitude.inv().apply([0, 0, -1])
    return np.degrees(np.arccos((states.projected_gravity * down).sum(axis=1).clip(-1, 1)))


def heading_change(states):
    apart = Rotation.from_quat(states.orientation) * ideal_imu(states.stamp, "pelvis").attitude.inv()
    return abs(np.degrees((apart[-1] * apart[0].inv()).as_rotvec()[2]))


@pytest.mark.parametrize("orientation", [True, False])
def test_it_follows_the_pelvis_origin_from_a_frame_on_the_floor(orientation):
    states = estimate(squats(orientation=orientation))
    truth = ideal_imu(states.stamp, "pelvis")
    assert states.stamp[0] < 1
    np.testing.assert_allclose(np.diff(states.stamp), 0.01, atol=1e-9)
    assert velocity_errors(during(states, 1.5)).mean() < 0.01
    assert tilt_errors(during(states, 2)).max() < 1
    np.testing.assert_allclose(states.position, truth.position - truth.position[0] * [1, 1, 0], atol=0.04)
    np.testing.assert_allclose(states.angular_velocity, truth.gyro, atol=0.01)
    assert (states.status[0], states.status[-1]) == (Status.INITIALISING, Status.OK)


def test_how_the_samples_are_cut_into_blocks_changes_nothing():
    samples = squats(4)[np.r_[:400, 450:800]]
    samples.accel[600:603] = 157
    samples.gyro[300] = np.nan
    cuts = np.unique([0, 1, 2, 400, 601, *np.random.default_rng(0).integers(len(samples), size=200), len(samples)])
    estimator = Estimator(BODY)
    assert_same(States.join([estimator.update(samples[a:b]) for a, b in zip(cuts, cuts[1:])]), estimate(samples))


@pytest.mark.parametrize("block", [1, 3])
def test_working_ahead_changes_nothing(block):
    samples, estimator, states = squats(3)[np.r_[:380, 430:600]], Estimator(BODY), []
    for start in range(0, len(samples), block):
        states.append(estimator.update(samples[start : start + block]))
        estimator.work_ahead()
    assert_same(States.join(states), estimate(samples))


def test_later_samples_change_no_earlier_state():
    samples = squats(3)
    early = estimate(samples[:431])
    assert_same(early, estimate(samples)[: len(early)])


def test_single_samples_at_1_khz_give_the_states_of_one_block():
    """Then each step is spread over ten calls, and the encoder runs in the background."""
    samples, estimator = gait().samples(rate=1000)[:2500], Estimator(BODY, rate=np.inf)
    states = States.join([estimator.update(samples[row : row + 1]) for row in range(len(samples))])
    assert_same(states, estimate(samples, rate=np.inf))


def test_contacts_that_are_not_prompt_change_nothing_else():
    samples, estimator = gait().samples()[:600], Estimator(BODY)
    estimator.prompt_contacts = False
    states, prompt = (
        States.join([estimator.update(samples[row : row + 2]) for row in range(0, 600, 2)]),
        estimate(samples),
    )
    states.contact = prompt.contact
    assert_same(states, prompt)


def test_covariances_are_positive_definite():
    states = estimate(squats())
    assert np.linalg.eigvalsh(states.twist_covariance).min() > 0
    assert np.linalg.eigvalsh(states.pose_covariance).min() > 0


def test_the_covariance_stays_sound_while_an_ideal_robot_stands_for_a_minute():
    states = estimate(gait(60, start=np.inf).samples(rate=250, noise=0.01))
    assert np.linalg.eigvalsh(states.twist_covariance).min() > 0 and states.status[-1] == Status.OK


@pytest.mark.parametrize("orientation", [True, False])
def test_a_gyro_bias_is_learned_and_does_not_turn_the_robot(orientation):
    samples, estimator = squats(20, orientation=orientation), Estimator(BODY)
    samples.gyro += [-0.003, 0.002, 0.008]
    assert heading_change(during(estimator.update(samples), 5)) < 1  # the raw gyro turns by 7°
    np.testing.assert_allclose(estimator.gyro_bias, [-0.003, 0.002, 0.008], atol=1e-3)


def test_it_recovers_from_a_step_in_the_gyro_bias():
    samples, estimator = squats(30), Estimator(BODY)
    samples.gyro[2000:] += [0.02, 0, 0.02]
    states = during(estimator.update(samples), 25)
    np.testing.assert_allclose(estimator.gyro_bias, [0.02, 0, 0.02], atol=0.003)
    assert tilt_errors(states).max() < 1.5
    assert velocity_errors(states).mean() < 0.015


def test_it_recovers_from_a_tilt_error_of_10_degrees_without_a_step():
    samples = squats(12)
    samples.gyro[1000:1010, 0] += np.radians(10) / 0.05
    states = estimate(samples)
    assert tilt_errors(states).max() > 9
    assert during(states, 5, 6).twist_covariance[:, 1, 1].max() > 0.1**2
    assert tilt_errors(during(states, 9)).max() < 2
    assert velocity_errors(during(states, 9)).mean() < 0.015
    attitude = Rotation.from_quat(during(states, 5.1).orientation)
    assert np.degrees((attitude[1:] * attitude[:-1].inv()).magnitude()).max() < 1


@pytest.mark.parametrize("frozen", ["joints", "accel", "joints accel gyro"])
def test_frozen_readings_give_no_confident_estimate(frozen):
    samples = squats(6)
    for name in frozen.split():
        getattr(samples, name)[600:] = getattr(samples, name)[600]
    states = during(estimate(samples), 3.5)
    assert (states.status >= Status.DEGRADED).all()
    assert "frozen" in states.reason[-1]
    assert states.twist_covariance[-1, 0, 0] > 0.1


def test_an_ideal_robot_at_perfect_rest_is_not_taken_for_frozen():
    time = np.arange(600) / 200
    states = estimate(Samples.of(time, np.zeros((600, 3)), np.tile([0, 0, 9.81], (600, 1)), np.zeros((600, 23))))
    assert states.status[-1] == Status.OK
    assert abs(states.velocity[-1]).max() < 0.002


def test_a_placeholder_quaternion_counts_as_none():
    samples = squats(3)
    samples.orientation[:] = [0, 0, 0, 1]
    assert_same(estimate(samples), estimate(squats(3, orientation=False)))


def test_the_output_rate_does_not_change_the_path():
    samples = squats(3)
    every, slow = estimate(samples), estimate(samples, rate=10)
    np.testing.assert_allclose(np.diff(slow.stamp), 0.1)
    assert_same(slow, every[np.isin(every.stamp, slow.stamp)])
    fast = estimate(samples, rate=np.inf)
    np.testing.assert_allclose(np.diff(fast.stamp), 0.005)
    np.testing.assert_allclose(fast.position[np.isin(fast.stamp, every.stamp)], every.position, atol=1e-3)


def test_the_encoders_own_velocity_is_that_of_the_base():
    rows = []
    estimate(squats(), on_token=lambda token: rows.append(np.hstack(token.own_velocity(BODY))))
    rows = np.array(rows)[8:]
    assert np.linalg.norm(rows[:, 1:] - ideal_imu(rows[:, 0], "pelvis").velocity, axis=1).mean() < 0.02


def test_arrays_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match="gyro has the shape"):
        Samples.of([0, 1], [0, 0, 0], np.zeros((2, 3)), np.zeros((2, 23)))
    with pytest.raises(InputError, match="got 29 joint angles; give left_hip_pitch_joint"):
        estimate(Samples.of(0, [0, 0, 0], [0, 0, 9.8], np.zeros(29)))

from types import SimpleNamespace

import numpy as np
import pytest
from robot_messages import START, estimate, later, lowstate_stream, mistreated, standard_stream, walk

import g1_inertial_encoder
from g1_inertial_encoder import Odometry, Status
from g1_inertial_encoder.core.errors import InputError, ModelError

both_sources = pytest.mark.parametrize("stream_of", [lowstate_stream, standard_stream])


def largest_jump(states):
    """The longest step of the position beyond what the speed explains."""
    speed = np.linalg.norm(states.velocity, axis=1)
    allowed = np.maximum(speed[1:], speed[:-1]) * np.diff(states.stamp)
    return (np.linalg.norm(np.diff(states.position, axis=0), axis=1) - allowed).max()


def test_both_sources_give_the_same_velocity():
    ours, theirs = (estimate(stream_of(walk()), Odometry()) for stream_of in (lowstate_stream, standard_stream))
    assert len(ours) > 500 and ours.status[-1] == Status.OK
    np.testing.assert_allclose(ours.velocity[-200:].mean(axis=0), theirs.velocity[-200:].mean(axis=0), atol=0.02)


@both_sources
def test_small_blocks_give_the_states_of_one_large_block(stream_of):
    stream = stream_of(walk()[:500])
    live, replayed = estimate(stream, Odometry(), block=3), estimate(stream, Odometry(), block=len(stream))
    np.testing.assert_array_equal(live.stamp, replayed.stamp)
    np.testing.assert_allclose(live.position, replayed.position, atol=1e-5)


@both_sources
@pytest.mark.parametrize("seed", range(6))
def test_mistreated_messages_give_no_nan_and_no_jump(stream_of, seed):
    states = estimate(mistreated(stream_of(walk()), seed), Odometry())
    assert len(states) > 400 and (np.diff(states.stamp) > 0).all()
    assert np.isfinite(states.position).all() and np.isfinite(states.twist_covariance).all()
    assert largest_jump(states) < 0.01


def test_an_orientation_left_at_its_default_is_the_same_as_none():
    velocities = []
    for orientation in ((0, 0, 0, 1), (0, 0, 0, 0)):
        motion = walk()[:500]
        motion.orientation[:] = orientation
        velocities.append(estimate(standard_stream(motion), Odometry()).velocity)
    np.testing.assert_array_equal(*velocities)


def test_a_looping_bag_returns_to_the_origin():
    stream, odometry = lowstate_stream(walk()), Odometry()
    first, second = estimate(stream, odometry), estimate(later(stream, 6), odometry)
    assert np.linalg.norm(first.position[-1, :2]) > 0.3 > 0.05 > np.linalg.norm(second.position[0, :2])
    assert odometry.health().restarts == 1


@pytest.mark.parametrize("first_tick", [812_000, 10])
def test_a_restarted_tick_leaves_the_pose_continuous(first_tick):
    motion = walk()
    ticks = np.round(motion.time * 1000).astype(int) + np.where(motion.time < 4, first_tick, -3990)
    states = estimate(lowstate_stream(motion, ticks), Odometry())
    assert largest_jump(states) < 0.01 and np.diff(states.stamp).max() < 0.06


def test_a_controller_can_step_with_objects_or_with_bytes():
    motion, by_object, by_bytes = walk()[:300], Odometry(rate=float("inf")), Odometry(rate=float("inf"))
    for row, (_, data, arrival) in enumerate(lowstate_stream(motion)):
        now = motion[row]
        imu = SimpleNamespace(quaternion=np.roll(now.orientation, 1), gyroscope=now.gyro, accelerometer=now.accel)
        motors = [SimpleNamespace(q=q, tau_est=tau) for q, tau in zip(now.joints, now.torque)]
        tick = 812_000 + round(now.time * 1000)
        message = SimpleNamespace(mode_pr=0, mode_machine=5, tick=tick, imu_state=imu, motor_state=motors)
        state, same = by_object.step(message, arrival), by_bytes.step(bytearray(data), arrival)
        assert (state is None) == (same is None) and (bool(state) or now.time < 0.1)
    np.testing.assert_array_equal(state.velocity, same.velocity)
    np.testing.assert_array_equal(by_object.samples.torque, by_bytes.samples.torque)
    assert state.stamp == pytest.approx(START + motion.time[-1], abs=0.002)


def test_what_is_no_lowstate_is_refused():
    with pytest.raises(InputError, match="a dict is not a G1's unitree_hg LowState"):
        Odometry().add_lowstate({}, START)


@both_sources
def test_the_first_state_comes_within_a_tenth_of_a_second(stream_of):
    assert estimate(stream_of(walk()[:20]), Odometry())


def test_a_pose_that_is_set_before_any_data_holds_for_any_variant():
    odometry = Odometry()
    odometry.set_pose([5, 6, 0.8], [0, 0, 0, 1])
    states = estimate(lowstate_stream(walk()[:100], mode_machine=4), odometry)
    np.testing.assert_allclose(states.position[0], [5, 6, 0.8], atol=0.02)


def test_the_estimator_takes_the_variant_of_the_data():
    odometry = Odometry()
    assert len(estimate(lowstate_stream(walk()[:300], mode_machine=4), odometry))
    assert odometry.estimator.body.name == "g1_23dof"


def test_a_wrong_model_fails_before_any_data(tmp_path):
    with pytest.raises(ModelError):
        Odometry(model=tmp_path / "absent.onnx")


def test_every_exported_name_exists():
    assert all(
        getattr(g1_inertial_encoder, name).__name__ == name for name in set(g1_inertial_encoder.__all__) - {"G1_JOINTS"}
    )

import numpy as np
import pytest
from robot_messages import (
    START,
    imu,
    imu_stream,
    joint_state,
    joint_stream,
    later,
    merged,
    read,
    slots,
    standard_stream,
    wiggle,
)

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.inputs.sensors import Sensors

MOTION = wiggle(3)
IMU = imu_stream(MOTION)


def read_checked(stream, at_least=1485, tolerance=1e-6):
    """Reads a stream of MOTION, and checks that each sample has the readings of its instant."""
    sensors = Sensors()
    samples = read(stream, sensors)
    truth = MOTION[np.round((samples.stamp - START) * 500).astype(int)]
    assert len(samples) >= at_least
    np.testing.assert_allclose(np.c_[samples.gyro, samples.accel], np.c_[truth.gyro, truth.accel])
    np.testing.assert_allclose(samples.joints, truth.joints[:, slots(sensors.body)], atol=tolerance)
    np.testing.assert_allclose(samples.torque, truth.torque[:, slots(sensors.body)], atol=20 * tolerance)
    return sensors.health()


def some_joints(columns):
    return joint_stream(MOTION, [G1_JOINTS[column] for column in columns], list(columns))


def test_joints_are_matched_by_name_in_any_order_and_spelling():
    order = np.random.default_rng(0).permutation(29)
    names = ["left_hand_thumb_0_joint", *(f"robot1/{G1_JOINTS[slot][:-6]}" for slot in order)]
    assert not read_checked(merged(IMU, joint_stream(MOTION, names, [0, *order]))).warnings


def test_the_order_may_change_from_message_to_message():
    read_checked(merged(IMU, joint_stream(MOTION)[::2], some_joints(range(28, -1, -1))[1::2]))


def test_padding_may_hold_anything():
    stream = []
    for row in range(len(MOTION)):
        now, junk = MOTION[row], bytes([row % 256])
        stream += [("imu", imu(now.stamp, now.gyro, now.accel, padding=junk), now.stamp)]
        stream += [
            ("joint_states", joint_state(now.stamp, G1_JOINTS, now.joints, junk, now.joints, now.torque), now.stamp)
        ]
    read_checked(stream)


def test_slow_late_joints_are_interpolated_to_the_imu():
    read_checked(merged(IMU, joint_stream(MOTION[::5], delay=0.015)), tolerance=5e-5)


def test_a_late_imu_waits_for_nothing():
    read_checked(merged(later(IMU, 0.2), joint_stream(MOTION)))


def test_a_hole_in_the_joints_is_a_gap_and_is_not_invented():
    health = read_checked(merged(IMU, joint_stream(MOTION[np.r_[:500, 700:1500]])), at_least=1290)
    assert health.gaps == 1 and health.longest_gap == pytest.approx(0.4, abs=0.01)


def test_a_hands_own_messages_are_passed_over():
    assert not read_checked(merged(IMU, joint_stream(MOTION, ["thumb"], [0], 0), joint_stream(MOTION))).warnings


def test_a_second_publisher_of_zeros_is_ignored_with_a_warning():
    zeros = [("joint_states", joint_state(stamp + 1e-4, G1_JOINTS, [0] * 29), stamp) for stamp in MOTION.stamp[::3]]
    assert "second publisher" in read_checked(merged(IMU, zeros, joint_stream(MOTION))).warnings[0]


def test_a_robot_whose_joints_really_are_at_zero_is_read():
    motion = wiggle()
    motion.joints[:] = 0
    assert len(read(standard_stream(motion))) > 950


@pytest.mark.parametrize("absent, variant", [((13, 14, 20, 21, 27, 28), "g1_23dof"), ((13, 14), "g1_29dof_lock_waist")])
def test_the_joint_names_choose_the_variant(absent, variant):
    health = read_checked(merged(IMU, some_joints([slot for slot in range(29) if slot not in absent])))
    assert (health.variant, health.warnings) == (variant, [])


def test_legs_alone_are_enough():
    assert "does without head, left_upper_arm" in read_checked(merged(IMU, some_joints(range(12)))).warnings[0]


def test_a_missing_leg_joint_is_refused_by_name():
    with pytest.raises(InputError, match="left_knee_joint"):
        read(merged(IMU, some_joints([0, 1, 2, *range(4, 29)])))


def test_joints_at_20_hz_are_refused_before_any_sample():
    sensors = Sensors()
    with pytest.raises(InputError, match="joint_states come at a rate of 20 Hz"):
        read(merged(IMU, joint_stream(MOTION[::25])), sensors, block=1)
    assert sensors.health().samples == 0


def test_degrees_are_refused():
    motion = wiggle()
    motion.joints = np.degrees(motion.joints)
    with pytest.raises(InputError, match="radians"):
        read(standard_stream(motion))


@pytest.mark.parametrize("frame", ["imu_in_torso", "robot1/livox_frame"])
def test_another_imu_is_refused_unless_the_user_insists(frame):
    stream = merged(imu_stream(MOTION, frame=frame), joint_stream(MOTION))
    with pytest.raises(InputError, match=f"'{frame}', which is not the pelvis IMU"):
        read(stream)
    assert read(stream, Sensors(imu_frame="imu_in_pelvis"))


def test_topics_on_two_clocks_are_refused():
    with pytest.raises(InputError, match="1620.0 s apart"):
        read(merged(imu_stream(MOTION, clock=START - 1620), joint_stream(MOTION)))


def test_stamps_on_another_clock_are_kept_and_reported():
    sensors = Sensors()
    samples = read(merged(imu_stream(MOTION, clock=1152), joint_stream(MOTION, clock=1152)), sensors)
    assert samples.stamp[-1] == pytest.approx(1152 + MOTION.time[-1])
    assert "stamp_offset" in sensors.health().warnings[0]


def test_empty_stamps_are_replaced_by_arrivals():
    stream = [(role, data[:4] + bytes(8) + data[12:], arrival) for role, data, arrival in standard_stream(MOTION)]
    samples = read(stream)
    assert len(samples) > 1400 and samples.stamp[-1] == pytest.approx(MOTION.stamp[-1], abs=0.005)


@pytest.mark.parametrize("orientation", [None, (0, 0, 0, 0), (0, 0, np.nan, 1)])
def test_an_absent_or_damaged_orientation_counts_as_none(orientation):
    rows = zip(MOTION.stamp, MOTION.gyro, MOTION.accel)
    imus = [("imu", imu(*row, orientation), row[0]) for row in rows]
    assert not read(merged(imus, joint_stream(MOTION))).orientation.any()


@pytest.mark.parametrize("velocities", [(), [1.0] * 29])
@pytest.mark.parametrize("efforts", [(), [np.nan] * 29, [1.0] * 3])
def test_unusable_efforts_are_zeros_and_cost_no_sample(velocities, efforts):
    rows = zip(MOTION.stamp, MOTION.joints)
    joints = [("joint_states", joint_state(at, G1_JOINTS, q, b"\0", velocities, efforts), at) for at, q in rows]
    samples = read(merged(IMU, joints))
    assert len(samples) == len(MOTION) - 1 and not samples.torque.any()


def test_one_silent_topic_is_reported():
    sensors = Sensors()
    assert read(IMU, sensors) is None
    assert "silent" in sensors.health().warnings[0]

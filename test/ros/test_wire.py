"""Our bytes, read back by ROS's own deserializer. Names of every length move the padding about."""

import numpy as np
import pytest
from geometry_msgs.msg import TwistWithCovarianceStamped
from nav_msgs.msg import Odometry, Path
from node_bench import numbers, stamp, table
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Imu, JointState
from tf2_msgs.msg import TFMessage

from g1_inertial_encoder.ros import wire

STAMP = 1_790_000_000.25
names = pytest.mark.parametrize("name", ["é" * (size // 2) + "x" * (size % 2) for size in range(9)])
vector, other, quaternion = np.array([1.0, 2, 3]), np.array([4.0, 5, 6]), np.array([0.1, 0.2, 0.3, 0.4])
covariance = np.arange(36.0).reshape(6, 6)


@names
def test_odometry_and_twist(name):
    twist = other, vector, covariance.T
    odom = deserialize_message(wire.odometry(STAMP, name, "base", (vector, quaternion, covariance), twist), Odometry)
    assert (odom.header.frame_id, odom.child_frame_id) == (name, "base")
    assert table([odom]).tolist() == [[STAMP, *vector, *quaternion, *other, *vector]]
    assert (odom.pose.covariance[1], odom.twist.covariance[1]) == (1, 6)
    velocity = deserialize_message(wire.twist_with_covariance(STAMP, name, twist), TwistWithCovarianceStamped)
    assert velocity.header == odom.header and velocity.twist == odom.twist


@names
def test_transforms_and_path(name):
    sent = [("a", name, vector, quaternion), (name, "b", other, quaternion)]
    last = deserialize_message(wire.transforms(STAMP, sent), TFMessage).transforms[1]
    assert (stamp(last), last.header.frame_id, last.child_frame_id) == (STAMP, name, "b")
    assert [*numbers(last.transform.translation), *numbers(last.transform.rotation)] == [*other, *quaternion]
    path = deserialize_message(wire.path(name, [(1.0, vector, quaternion), (STAMP, other, quaternion)]), Path)
    assert [(stamp(pose), pose.pose.position.x) for pose in path.poses] == [(1, 1), (STAMP, 4)]


@names
def test_joint_state(name):
    joints = deserialize_message(wire.joint_state(STAMP, ["a", "b", name], vector), JointState)
    assert (joints.name, list(joints.position), list(joints.velocity)) == (["a", "b", name], [1, 2, 3], [])


@pytest.mark.parametrize(("orientation", "marker"), [(quaternion, 0), (np.zeros(4), -1), (None, -1)])
def test_an_imu_without_an_orientation_says_so(orientation, marker):
    imu = deserialize_message(wire.imu(STAMP, "imu", vector, other, orientation), Imu)
    assert [*numbers(imu.angular_velocity), *numbers(imu.linear_acceleration)] == [*vector, *other]
    assert imu.orientation_covariance[0] == marker and imu.orientation.w == (1 if marker else 0.4)


def test_a_stamp_before_zero_keeps_its_nanoseconds_positive():
    assert wire.seconds_and_nanoseconds(-0.25) == (-1, 750_000_000)

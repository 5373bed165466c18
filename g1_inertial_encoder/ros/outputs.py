"""The estimate on odom, velocity and TF, and the further outputs that parameters turn on."""

from __future__ import annotations

import math
from collections import deque

import numpy as np
from geometry_msgs.msg import TwistWithCovarianceStamped
from nav_msgs.msg import Odometry as OdometryMessage
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSDurabilityPolicy, QoSProfile
from sensor_msgs.msg import Imu, JointState
from tf2_msgs.msg import TFMessage

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.encoder.transport import virtual_imus
from g1_inertial_encoder.core.rotations import to_quaternions
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.odometry import Odometry
from g1_inertial_encoder.ros import wire
from g1_inertial_encoder.ros.footprint import FootprintTracker
from g1_inertial_encoder.ros.settings import NodeSettings

DEPTH = 40  # reliable, as Nav2 needs; keeping only the last few means that a stalled reader cannot block us
LATCHED = QoSProfile(depth=1, durability=QoSDurabilityPolicy.TRANSIENT_LOCAL)


class Output:
    def publish(self, body: Body, samples: Samples, states: States) -> None:
        """The fresh samples of one update, and the states that they gave, if any."""
        raise NotImplementedError

    def reset(self) -> None:
        """The origin of odom has moved."""


class Estimate(Output):
    def __init__(self, node: Node, settings: NodeSettings, tf: Publisher) -> None:
        self._frames = settings.frame(settings.odom_frame), settings.frame(settings.base_frame)
        self._odom = node.create_publisher(OdometryMessage, "odom", DEPTH)
        self._velocity = node.create_publisher(TwistWithCovarianceStamped, "velocity", DEPTH)
        self._tf = tf if settings.publish_tf else None

    def publish(self, body: Body, samples: Samples, states: States) -> None:
        for row, stamp in enumerate(states.stamp.tolist()):
            pose = states.position[row], states.orientation[row], states.pose_covariance[row]
            twist = states.velocity[row], states.angular_velocity[row], states.twist_covariance[row]
            self._odom.publish(wire.odometry(stamp, *self._frames, pose, twist))
            if self._tf:
                self._tf.publish(wire.transforms(stamp, [(*self._frames, *pose[:2])]))
            if self._velocity.get_subscription_count():
                self._velocity.publish(wire.twist_with_covariance(stamp, self._frames[1], twist))


class Contacts(Output):
    """Each foot's probability of touching the ground, as the position of a joint with that foot's name."""

    def __init__(self, node: Node) -> None:
        self._publisher, self._is_wanted = node.create_publisher(JointState, "contacts", DEPTH), False

    def is_wanted(self) -> bool:
        """Ask before each update. Contacts cost CPU, so they are worked out at once only while someone listens."""
        self._is_wanted = self._publisher.get_subscription_count() > 0
        return self._is_wanted

    def publish(self, body: Body, samples: Samples, states: States) -> None:
        if self._is_wanted:
            for stamp, contact in zip(states.stamp.tolist(), states.contact):
                self._publisher.publish(wire.joint_state(stamp, [SITES[foot] for foot in FEET], contact))


class Planar(Output):
    def __init__(self, node: Node, settings: NodeSettings, tf: Publisher) -> None:
        names = settings.odom_frame, settings.base_frame, "base_footprint"
        self._odom, self._base, self._footprint = map(settings.frame, names)
        self._publisher, self._tf = node.create_publisher(OdometryMessage, "odom_planar", DEPTH), tf
        self.reset()

    def publish(self, body: Body, samples: Samples, states: States) -> None:
        for row, stamp in enumerate(states.stamp.tolist()):
            state = states[row]
            joints = samples.joints[min(samples.stamp.searchsorted(stamp), len(samples) - 1)]
            found = self._tracker.follow(body, joints, state)
            edge = self._base, self._footprint, found.position_in_base, found.orientation_in_base
            self._tf.publish(wire.transforms(stamp, [edge]))
            pose = found.position, found.orientation, state.pose_covariance
            twist = found.velocity, found.angular_velocity, found.twist_covariance
            self._publisher.publish(wire.odometry(stamp, self._odom, self._footprint, pose, twist))

    def reset(self) -> None:
        self._tracker = FootprintTracker()


class Joints(Output):
    """~/joint_states completes the shipped URDF for any robot and driver. joint_states stands in for a driver."""

    def __init__(self, node: Node, odometry: Odometry, as_driver: bool) -> None:
        topics = ["~/joint_states", "joint_states"] if as_driver else ["~/joint_states"]
        self._odometry, self._publishers = odometry, [node.create_publisher(JointState, name, DEPTH) for name in topics]

    def publish(self, body: Body, samples: Samples, states: States) -> None:
        if len(states):
            angles = dict.fromkeys(G1_JOINTS, 0.0)
            angles.update(zip(*self._odometry.joint_positions()))
            angles.update(zip(body.joint_names, samples.joints[-1]))  # the ones of this very instant
            message = wire.joint_state(samples.stamp[-1], list(angles), list(angles.values()))
            for publisher in self._publishers:
                publisher.publish(message)


class PelvisImu(Output):
    def __init__(self, node: Node, settings: NodeSettings) -> None:
        self._frame, self._publisher = settings.frame, node.create_publisher(Imu, "imu/data", DEPTH)

    def publish(self, body: Body, samples: Samples, states: States) -> None:
        frame = self._frame(body.profile.imu_frame)
        for stamp, *readings in zip(samples.stamp.tolist(), samples.gyro, samples.accel, samples.orientation):
            self._publisher.publish(wire.imu(stamp, frame, *readings))


class VirtualImus(Output):
    """Each site's readings, averaged from one state to the next, and its frame."""

    def __init__(self, node: Node, settings: NodeSettings, tf: Publisher) -> None:
        self._base, self._tf = settings.frame(settings.base_frame), tf
        self._frames = [settings.frame(f"{site}_virtual_imu") for site in SITES]
        self._publishers = [node.create_publisher(Imu, f"virtual_imu/{site}", DEPTH) for site in SITES]
        self._held: Samples | None = None

    def publish(self, body: Body, samples: Samples, states: States) -> None:
        self._held = held = Samples.join([self._held, samples]) if self._held else samples
        if not len(states) or len(held) < 3:
            return
        self._held = held[-2:]
        stamp, rate, force = (values.mean(axis=0) for values in virtual_imus(body, held))
        poses = body.imu_in_base[:3, :3] @ body.site_poses(held.joints[1:-1].mean(axis=0)[None])[0]
        positions, orientations = poses[:, :, 3] + body.imu_in_base[:3, 3], to_quaternions(poses[:, :, :3])
        sites = np.flatnonzero(body.present)
        edges = [(self._base, self._frames[site], positions[site], orientations[site]) for site in sites]
        self._tf.publish(wire.transforms(stamp, edges))
        for site in sites:
            self._publishers[site].publish(wire.imu(stamp, self._frames[site], rate[site], force[site]))

    def reset(self) -> None:
        self._held = None


class Trail(Output):
    STEP, LENGTH = 0.1, 1000  # m between poses, and their number

    def __init__(self, node: Node, settings: NodeSettings) -> None:
        self._frame, self._publisher = settings.frame(settings.odom_frame), node.create_publisher(Path, "path", LATCHED)
        self._poses: deque[tuple[float, np.ndarray, np.ndarray]] = deque(maxlen=self.LENGTH)

    def publish(self, body: Body, samples: Samples, states: States) -> None:
        if len(states) and (not self._poses or math.dist(states.position[-1], self._poses[-1][1]) >= self.STEP):
            self._poses.append((states.stamp[-1], states.position[-1].copy(), states.orientation[-1].copy()))
            self._publisher.publish(wire.path(self._frame, self._poses))

    def reset(self) -> None:
        self._poses.clear()


def publish_static_frames(node: Node, settings: NodeSettings, body: Body) -> None:
    """Joins the names that others use to the URDF's links."""
    joins = []
    if settings.publish_joint_states and settings.base_frame != body.profile.base_frame:
        joins.append((settings.base_frame, body.profile.base_frame))
    if settings.publish_base_link and settings.base_frame != "base_link":
        joins.append((settings.base_frame, "base_link"))
    if settings.lidar_link:
        joins.append(("mid360_link" if settings.lidar_link == "auto" else settings.lidar_link, "livox_frame"))
    if joins:
        edges = [(settings.frame(parent), settings.frame(child), [0, 0, 0], [0, 0, 0, 1]) for parent, child in joins]
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(wire.transforms(0, edges))

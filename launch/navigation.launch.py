"""All that Nav2 and LiDAR SLAM need: odometry, base_link, base_footprint, and a tree from odom to livox_frame.

It takes the arguments of odometry.launch.py too.
"""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

from ament_index_python import get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.ros.params_file import plays_bag


def description(urdf: Path, prefix: str) -> str:
    """The URDF with its links renamed, since Foxy's robot_state_publisher has no frame_prefix."""
    robot = ElementTree.parse(urdf).getroot()
    for path, key in (("link", "name"), ("joint/parent", "link"), ("joint/child", "link")):
        for element in robot.findall(path):
            element.set(key, prefix + element.attrib[key])
    return ElementTree.tostring(robot, "unicode")


def actions(context: LaunchContext) -> list[Action]:
    if "robot_state_publisher" not in get_packages_with_prefixes():  # found later, it would orphan the node
        raise RuntimeError("this needs robot_state_publisher; install ros-$ROS_DISTRO-robot-state-publisher")
    given = context.launch_configurations
    urdf = Path(given["urdf"] or share_path("config", "bodies", "g1.urdf")).expanduser()
    parameters = {
        "robot_description": ParameterValue(description(urdf, given.get("frame_prefix", "")), value_type=str),
        "ignore_timestamp": True,  # so that no joint state is skipped
        "publish_frequency": 1.0,  # which then only sets how often Foxy repeats /tf_static
        "use_sim_time": given.get("use_sim_time", "").lower() == "true" or plays_bag(given),
    }
    # A user's URDF may have fingers, which only their driver's joint_states holds.
    joints = given.get("joint_states_topic", "joint_states") if given["urdf"] else "g1_odometry/joint_states"
    state_publisher = Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        namespace=given.get("namespace", ""),
        parameters=[parameters],
        remappings=[("joint_states", joints)],
    )
    lidar_link = "mid360_link" if given["urdf"] else "auto"
    has_base_link = ElementTree.parse(urdf).find("link[@name='base_link']") is not None
    wanted = {
        "publish_footprint": "true",
        "publish_joint_states": "true",
        "publish_base_link": "false" if has_base_link else "true",
        "lidar_link": lidar_link,
    }
    odometry = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(share_path("launch", "odometry.launch.py"))),
        launch_arguments=[(name, given.get(name, value)) for name, value in wanted.items()],
    )
    return [odometry, state_publisher]  # in this order, so that a bag keeps both to this machine


def generate_launch_description() -> LaunchDescription:
    urdf = DeclareLaunchArgument("urdf", default_value="", description="your G1's URDF; empty for the shipped one")
    return LaunchDescription([urdf, OpaqueFunction(function=actions)])

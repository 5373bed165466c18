"""Plays a bag into the node, on this machine only. It takes the arguments of odometry.launch.py too."""

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    SetEnvironmentVariable,
    UnsetEnvironmentVariable,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource

from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.ros.localhost import LOCALHOST_ONLY, WAYS_OUT


def generate_launch_description() -> LaunchDescription:
    sample = str(share_path("sample", "walk"))
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", default_value=sample, description="a rosbag's folder or file"),
            *(SetEnvironmentVariable(name, value) for name, value in LOCALHOST_ONLY.items()),
            *map(UnsetEnvironmentVariable, WAYS_OUT),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(str(share_path("launch", "odometry.launch.py")))),
        ]
    )

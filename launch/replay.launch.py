"""Plays a bag into the node, on this machine only. It takes the arguments of odometry.launch.py too."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource

from g1_inertial_encoder.core.share import share_path


def generate_launch_description() -> LaunchDescription:
    sample = str(share_path("sample", "walk"))
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", default_value=sample, description="a rosbag's folder or file"),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(str(share_path("launch", "odometry.launch.py")))),
        ]
    )

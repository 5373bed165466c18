"""The odometry node. Each of its parameters is also an argument, which overrides the parameter file."""

from __future__ import annotations

import os

import yaml
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
    UnsetEnvironmentVariable,
)
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.ros.localhost import localhost_only
from g1_inertial_encoder.ros.params_file import plays_bag
from g1_inertial_encoder.ros.settings import NODE_NAME, PARAMETERS

TOPICS = {"lowstate_topic": "lowstate", "imu_topic": "imu/data", "joint_states_topic": "joint_states"}


def start(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    rviz = given["rviz"].lower() == "true"
    overrides = {"use_sim_time": given["use_sim_time"].lower() == "true"} if given["use_sim_time"] else {}
    if rviz:
        overrides["publish_path"] = True
    for name, parameter in PARAMETERS.items():
        if given[name]:
            overrides[name] = typed(given[name], type(parameter.default))
    odometry = Node(
        package="g1_inertial_encoder",
        executable="odometry_node",
        name=NODE_NAME,
        namespace=given["namespace"],
        parameters=[given["params_file"], *([overrides] if overrides else [])],
        remappings=[(topic, given[argument]) for argument, topic in TOPICS.items()],
        output="screen",
        on_exit=fail_with_node,
    )
    actions = [*(kept_to_this_machine() if plays_bag(given) else []), odometry]
    if not rviz:
        return actions
    fixed_frame = given["frame_prefix"] + (given["odom_frame"] or "odom")
    viewer = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["-d", str(share_path("config", "odometry.rviz")), "-f", fixed_frame],
        parameters=[{"use_sim_time": overrides.get("use_sim_time") or plays_bag(given)}],
    )
    return [*actions, viewer]


def fail_with_node(ended: ProcessExited, context: LaunchContext) -> list[Action]:
    """Ends the launch's other processes, and makes it exit with 1, which only an error can."""

    def fail(_: LaunchContext) -> None:
        raise RuntimeError(f"g1_odometry ended with the code {ended.returncode}; its last line says why")

    has_failed = ended.returncode and not context.is_shutdown
    return [Shutdown(reason="g1_odometry has failed"), OpaqueFunction(function=fail)] if has_failed else []


def kept_to_this_machine() -> list[Action]:
    """A bag's /clock, odom and TF would mislead a robot."""
    return [
        UnsetEnvironmentVariable(name) if value is None else SetEnvironmentVariable(name, value)
        for name, value in localhost_only(os.environ).items()
    ]


def typed(text: str, kind: type) -> object:
    """Text stays text, even if it reads as a number. The node names any other value that is wrong."""
    if kind is str:
        return ParameterValue(text, value_type=str)
    try:
        return float(text) if kind is float else yaml.safe_load(text)
    except ValueError:
        return text


def generate_launch_description() -> LaunchDescription:
    arguments = [
        ("params_file", str(share_path("config", "odometry.yaml")), "the node's parameters"),
        ("namespace", "", "of the node and its topics"),
        ("rviz", "false", "show the frames, the odometry and the path"),
        ("use_sim_time", "", "follow /clock"),
        *((argument, topic, "an input") for argument, topic in TOPICS.items()),
        *((name, "", parameter.metadata["description"]) for name, parameter in PARAMETERS.items()),
    ]
    declared = [DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])

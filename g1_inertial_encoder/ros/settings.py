"""The node's parameters: their defaults, meanings and limits."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, Iterable, Mapping

from g1_inertial_encoder.core.errors import SetupError

NODE_NAME = "g1_odometry"
SOURCES = ("auto", "lowstate", "standard", "sdk")
_ROS_PARAMETERS = ("use_sim_time", "qos_overrides", "start_type_description_service")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def _setting(default: Any, description: str, limits: tuple[float, float] | None = None) -> Any:
    return field(default=default, metadata={"description": description, "limits": limits})


@dataclass(frozen=True)
class NodeSettings:
    source: str = _setting("auto", "lowstate, standard (imu/data and joint_states), sdk, or auto for what is there")
    interface: str = _setting("", "the network interface on which Unitree's SDK listens, such as eth0")
    sdk_domain: int = _setting(0, "the SDK's DDS domain: 0 on a robot, 1 in Unitree's simulator", (0, 232))
    bag: str = _setting("", "a rosbag to read instead of a robot")
    speed: float = _setting(1.0, "how fast the bag plays", (0.01, 100))
    loop: bool = _setting(False, "play the bag again and again")

    model: str = _setting("", "an encoder's ONNX file; empty for the shipped one")
    phrases: str = _setting("", "a vocabulary from `g1-inertial phrases`; empty for the model's own")
    calibration: str = _setting("", "a file from `g1-inertial calibrate` or ~/save_calibration; empty to start afresh")
    body: str = _setting("auto", "a shipped body's name, a profile file, a G1's URDF, or auto for what the data shows")
    imu_frame: str = _setting("", "the link that holds the IMU; empty for the body's own")
    rate: float = _setting(100.0, "states a second", (10, 1000))
    stamp_offset: float = _setting(0.0, "seconds added to every stamp, to match a LiDAR's clock", (-4e9, 4e9))

    odom_frame: str = _setting("odom", "the name of the fixed frame")
    base_frame: str = _setting("pelvis", "the name of the pelvis's frame")
    frame_prefix: str = _setting("", "put before every frame's name, such as g1a/")
    publish_tf: bool = _setting(True, "broadcast odom_frame to base_frame")

    publish_footprint: bool = _setting(False, "broadcast base_footprint, and publish odom_planar")
    publish_base_link: bool = _setting(False, "join base_link to the pelvis, as REP 120 has it and Nav2 expects")
    publish_joint_states: bool = _setting(False, "publish the joint angles, for robot_state_publisher")
    lidar_link: str = _setting("", "the URDF's link to hang livox_frame on, or auto for mid360_link")
    publish_imu: bool = _setting(False, "publish LowState's IMU on imu/data")
    publish_virtual_imus: bool = _setting(False, "publish the 12 sites' IMUs on virtual_imu/SITE")
    publish_path: bool = _setting(False, "publish the recent path")

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> NodeSettings:
        """From values of any type, which are checked."""
        settings = cls(**{name: _checked(name, value) for name, value in values.items()})
        if settings.source not in SOURCES:
            raise SetupError(f"source is '{settings.source}'; give {', '.join(SOURCES)}")
        if settings.source == "sdk" and not settings.interface:
            raise SetupError(
                "source is sdk, but interface is empty; name the one that leads to the robot, such as eth0"
            )
        if settings.bag and settings.source != "auto":
            raise SetupError(f"source is {settings.source}, but a bag's topics are found by type; leave it at auto")
        frames = settings.odom_frame, settings.base_frame
        if len(set(frames) - {""}) < 2 or any(settings.frame(name).startswith("/") for name in frames):
            raise SetupError("odom_frame and base_frame need two different names, with no slash in front")
        return settings

    def frame(self, name: str) -> str:
        return self.frame_prefix + name


PARAMETERS = {parameter.name: parameter for parameter in fields(NodeSettings)}


def unknown_parameters(names: Iterable[str]) -> list[str]:
    """A warning for each. A file may be shared with other nodes, so they are not refused."""
    warnings = []
    for name in sorted(set(names) - set(PARAMETERS)):
        if name.partition(".")[0] not in _ROS_PARAMETERS:
            meant = get_close_matches(name, PARAMETERS, n=1)
            hint = f"did you mean {meant[0]}?" if meant else f"the parameters are {', '.join(PARAMETERS)}"
            warnings.append(f"the parameter '{name}' is unknown and has no effect; {hint}")
    return warnings


def _checked(name: str, value: Any) -> Any:
    kind, limits = type(getattr(NodeSettings, name)), PARAMETERS[name].metadata["limits"]
    if type(value) is not kind and (type(value), kind) != (int, float):
        raise SetupError(f"{name} is {value!r}; give {_KINDS[kind]}")
    if limits and not limits[0] <= value <= limits[1]:
        raise SetupError(f"{name} is {value:g}; give {limits[0]:g} to {limits[1]:g}")
    return kind(value)

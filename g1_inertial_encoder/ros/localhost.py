"""The environment that keeps DDS on this machine, so that recorded data never reaches a robot."""

import os

LOCALHOST_ONLY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
if os.environ.get("ROS_DISTRO") in ("foxy", "galactic", "humble"):  # later ones warn of this variable
    LOCALHOST_ONLY["ROS_LOCALHOST_ONLY"] = "1"

# Each can name other interfaces or peers, so they are unset.
WAYS_OUT = (
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
)

"""`ros2 launch` itself, when something is wrong. This needs a sourced colcon build."""

import os
import shutil
import subprocess

import pytest
from ament_index_python import get_packages_with_prefixes

from g1_inertial_encoder.ros.rig import PATIENCE

PACKAGES = get_packages_with_prefixes()
pytestmark = pytest.mark.skipif(not (shutil.which("ros2") and "g1_inertial_encoder" in PACKAGES), reason="needs ros2")


def launch(*words):
    command = ["ros2", "launch", "g1_inertial_encoder", *words]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    return ended.returncode, ended.stdout + ended.stderr


@pytest.mark.parametrize("name", ["odometry", "navigation"][: 1 + ("robot_state_publisher" in PACKAGES)])
def test_a_bad_parameter_ends_the_launch_with_an_error(bench, name):
    code, shown = launch(f"{name}.launch.py", "rate:=0")
    assert code == 1 and "rate is 0; give 10 to 1000" in shown


def test_a_parameter_file_that_is_not_there_ends_the_launch(bench):
    code, shown = launch("odometry.launch.py", "params_file:=mistyped.yaml")
    assert code == 1 and "mistyped.yaml" in shown and "process started" not in shown


def test_without_robot_state_publisher_no_node_is_started(bench, monkeypatch):
    without = [prefix for prefix in os.environ["AMENT_PREFIX_PATH"].split(":") if "robot_state_publisher" not in prefix]
    monkeypatch.setenv("AMENT_PREFIX_PATH", ":".join(without))
    if "robot_state_publisher" in get_packages_with_prefixes():
        pytest.skip("it is installed with the rest of ROS")
    code, shown = launch("navigation.launch.py")
    assert code == 1 and "this needs robot_state_publisher" in shown and "process started" not in shown

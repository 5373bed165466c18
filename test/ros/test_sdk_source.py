"""Against Unitree's real SDK, and so against Cyclone DDS."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from node_bench import recording

from g1_inertial_encoder.ros.rig import PATIENCE, stop

pytestmark = pytest.mark.skipif(not find_spec("unitree_sdk2py"), reason="Unitree's SDK is not installed")
ROBOT = [sys.executable, str(Path(__file__).with_name("sdk_robot.py"))]


def reader_of(node):
    """The id of the node's only child."""
    (child,) = Path(f"/proc/{node.pid}/task/{node.pid}/children").read_text().split()
    return int(child)


def test_the_sdk_source_gives_odometry_and_ends_with_the_node(bench, tmp_path):
    domain = os.environ["ROS_DOMAIN_ID"]
    with (tmp_path / "robot.log").open("w") as log:
        bench.start([*ROBOT, domain], log)
    node = bench.launch(source="sdk", interface="lo", sdk_domain=domain)
    bench.wait_until(lambda: len(bench.odom) > 100 and bench.diagnostics()["variant"])
    assert bench.diagnostics()["source"] == "sdk" and bench.diagnostics()["damaged"] == "0"
    assert 0.6 < bench.odom[0].pose.pose.position.z < 0.85

    reader = reader_of(node)
    assert stop(node) == 0 and "Traceback" not in bench.log()
    assert not Path(f"/proc/{reader}").exists()


def test_the_node_says_so_when_the_sdk_dies(bench):
    node = bench.launch(source="sdk", interface="lo", sdk_domain=os.environ["ROS_DOMAIN_ID"])
    bench.wait_until(bench.diagnostics)
    os.kill(reader_of(node), signal.SIGKILL)
    assert node.wait(PATIENCE) == 1 and "SDK stopped on interface lo" in bench.log()


def test_an_unknown_interface_is_refused_with_those_that_exist(bench):
    assert bench.launch(source="sdk", interface="nowhere0").wait(PATIENCE) == 1
    assert "this computer has lo" in bench.log()


def test_our_qos_matches_a_cyclone_writer_and_a_reliable_cyclone_reader(bench, tmp_path):
    recording()
    heard = tmp_path / "robot.log"
    with heard.open("w") as log:
        bench.start([*ROBOT, os.environ["ROS_DOMAIN_ID"], f"rt{bench.namespace}/odom"], log)
    node = [sys.executable, "-m", "g1_inertial_encoder", "node", "--ros-args"]
    bench.start([*node, "-r", f"__ns:={bench.namespace}", "-r", "lowstate:=/lowstate"])
    bench.wait_until(lambda: heard.read_text().count("odom pelvis 0.") > 20, "odom in Cyclone")

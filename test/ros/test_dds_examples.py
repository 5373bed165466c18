"""The examples that listen over DDS, and the Listener behind one of them."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from node_bench import recording

from g1_inertial_encoder import InputError, Listener, Status
from g1_inertial_encoder.ros.rig import PATIENCE, stop

EXAMPLES = Path(__file__).parents[2] / "examples"
ROBOT = [sys.executable, str(Path(__file__).with_name("sdk_robot.py"))]
needs_sdk = pytest.mark.skipif(not find_spec("unitree_sdk2py"), reason="Unitree's SDK is not installed")


def test_the_subscriber_uses_the_velocity_only_while_the_status_is_ok(bench, tmp_path):
    said = tmp_path / "said.log"
    with said.open("w") as log:
        bench.start([sys.executable, EXAMPLES / "subscriber.py", "--ros-args", "-r", f"__ns:={bench.namespace}"], log)
    bench.launch()
    bench.wait_until(lambda: "waiting: initialising" in said.read_text())
    assert "forward" not in said.read_text()
    bench.connect(recording())
    for second in range(20):
        bench.play(recording(start=second, stop=second + 1))
        if "forward at" in said.read_text():
            break
    bench.wait_until(lambda: said.read_text().endswith("waiting: lost: the input has stopped\n"))
    assert "forward at" in said.read_text()


@needs_sdk
def test_the_deploy_loop_reads_the_robot(bench):
    domain = os.environ["ROS_DOMAIN_ID"]
    bench.start([*ROBOT, domain], subprocess.DEVNULL)
    command = [sys.executable, EXAMPLES / "deploy_loop.py", "lo", "--domain", domain, "--cycles", "100"]
    assert "velocity [" in subprocess.check_output(command, text=True, timeout=2 * PATIENCE)


@needs_sdk
def test_the_listener_tells_of_silence_and_of_stale_data(bench):
    domain = os.environ["ROS_DOMAIN_ID"]
    with Listener("lo", int(domain)) as listener:
        assert listener.latest() is None
        with pytest.raises(InputError, match="hears no G1"):
            listener.wait(timeout=0.1)
        robot = bench.start([*ROBOT, domain], subprocess.DEVNULL)
        assert 0.6 < listener.wait(PATIENCE).position[2] < 0.85
        stop(robot)
        bench.wait_until(lambda: listener.latest().status == Status.LOST)
        assert listener.latest().reason == "the input has stopped"


@needs_sdk
def test_the_listener_follows_a_simulator_at_half_speed(bench, monkeypatch):
    domain = os.environ["ROS_DOMAIN_ID"]
    monkeypatch.setenv("PACE", "0.5")
    with Listener("lo", int(domain)) as listener:
        bench.start([*ROBOT, domain], subprocess.DEVNULL)
        bench.wait_until(lambda: (state := listener.latest()) is not None and abs(state.position[0]) > 0.1)
        assert listener.wait(PATIENCE).status == Status.OK

"""The node in its own process, over real DDS."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from ament_index_python import get_packages_with_prefixes
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistWithCovarianceStamped
from node_bench import BAGS, edges, needs_bags, numbers, recording, stamp, table
from rcl_interfaces.srv import DescribeParameters
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from g1_inertial_encoder import cli
from g1_inertial_encoder.inputs.lowstate import MODE_PR, TICK
from g1_inertial_encoder.ros.rig import PATIENCE, stop
from g1_inertial_encoder.ros.settings import PARAMETERS

COLUMNS = "stamp x y z qx qy qz qw vx vy vz wx wy wz"


def replayed(source, folder):
    assert cli.main(["replay", str(BAGS[source]), "--out", str(folder)]) == 0
    rows = np.genfromtxt(folder / "odometry.csv", delimiter=",", names=True)
    return np.column_stack([rows[name] for name in COLUMNS.split()])


@pytest.mark.parametrize("source", BAGS)
def test_the_node_agrees_with_replay_on_odom_velocity_and_tf(bench, source, tmp_path):
    tf, velocity = bench.listen(TFMessage, "/tf"), bench.listen(TwistWithCovarianceStamped, "velocity")
    started, node = time.time(), bench.run(recording(source, stop=4))
    bench.wait_until(lambda: len(bench.odom) > 390 and len(tf) == len(bench.odom) and velocity)
    bench.wait_until(lambda: stamp(velocity[-1]) == stamp(bench.odom[-1]))

    live, expected = table(bench.odom), replayed(source, tmp_path / "replay")
    np.testing.assert_allclose(live[:, 1:], expected[: len(live), 1:], atol=2e-4)
    if source == "lowstate":  # which has no stamp, and is put on the clock that receives it
        assert (np.diff(np.r_[started, live[:, 0], time.time()]) > 0).all()
    else:
        np.testing.assert_allclose(live[:, 0], expected[: len(live), 0], atol=1e-5, rtol=0)

    odom, edge = bench.odom[-1], edges(tf, "odom", "pelvis")[-1]
    assert (odom.header.frame_id, odom.child_frame_id, velocity[-1].header.frame_id) == ("odom", "pelvis", "pelvis")
    assert edge.header == odom.header and edge.transform.rotation == odom.pose.pose.orientation
    assert (numbers(edge.transform.translation) == numbers(odom.pose.pose.position)).all()
    assert velocity[-1].twist == odom.twist and (odom.twist.covariance[::7] > 0).all()

    diagnostics = bench.diagnostics()
    assert (diagnostics["source"], diagnostics["variant"], diagnostics["lost"]) == (source, "g1_29dof", "0")
    assert diagnostics["clock"] == {"lowstate": "tick", "standard": "header"}[source]
    published = {name for name, _ in bench.node.get_publisher_names_and_types_by_node("g1_odometry", bench.namespace)}
    ours = {f"{bench.namespace}/{name}" for name in ("odom", "velocity", "motion", "status", "contacts")}
    assert published == ours | {"/tf", "/diagnostics", "/rosout", "/parameter_events"}
    assert stop(node) == 0 and "Traceback" not in bench.log()


def test_a_gap_changes_the_status_and_nothing_is_published_until_it_ends(bench):
    bench.run(recording(stop=2.5))
    bench.wait_for_status("lost: the input has stopped")
    assert bench.statuses[-1].level == DiagnosticStatus.ERROR
    assert "ok" in [status.message for status in bench.statuses]
    assert len(bench.odom) <= 250

    bench.feed(recording(start=3.9, stop=5.5))
    bench.wait_until(lambda: len(bench.odom) > 400)
    assert any("gap" in status.message and status.level != DiagnosticStatus.OK for status in bench.statuses)
    resumed = 200 + int(np.argmax([odom.twist.covariance[0] for odom in bench.odom[200:]]))
    before, after = bench.odom[resumed - 1 : resumed + 1]
    assert len(bench.odom) <= 410
    assert np.linalg.norm(numbers(after.pose.pose.position) - numbers(before.pose.pose.position)) < 0.02
    assert after.twist.covariance[0] > 100 * before.twist.covariance[0]


def test_unusable_input_is_refused_once_and_the_node_recovers(bench):
    in_ab_mode = [(role, at, data[:MODE_PR] + b"\1" + data[MODE_PR + 1 :]) for role, at, data in recording(stop=1)]
    bench.run(in_ab_mode)
    bench.wait_for_status("lost: mode_pr")
    assert not bench.odom and bench.log().count("mode_pr is not 0") == 1
    bench.feed(recording(start=1, stop=2))
    bench.wait_until(lambda: bench.odom)


def test_a_tick_that_never_moves_gives_odometry_with_a_warning(bench):
    tick = 4 * TICK
    bench.run([(role, at, data[:tick] + bytes(4) + data[tick + 4 :]) for role, at, data in recording(stop=5)])
    assert bench.diagnostics()["clock"] == "arrival" and bench.log().count("tick does not advance") == 1
    bench.wait_until(lambda: bench.odom)


def test_silence_brings_one_message_that_names_a_wrong_type(bench):
    recording()
    bench.node.create_publisher(String, "lowstate", 1)
    bench.launch()
    bench.wait_until(lambda: (bench.diagnostics() or {}).get("warnings") and bench.statuses)
    assert bench.statuses[-1].message == "initialising: waiting for input"
    bench.wait_until(lambda: "no usable input" in bench.log())
    (line,) = [line for line in bench.log().splitlines() if "no usable input" in line]
    assert f"{bench.namespace}/lowstate has 1 publishers, of std_msgs/msg/String instead of" in line
    assert f"{bench.namespace}/imu/data has 0 publishers" in line
    assert "rmw_" in line and f"domain {os.environ['ROS_DOMAIN_ID']}" in line

    descriptors = bench.call(DescribeParameters, "describe_parameters", names=list(PARAMETERS)).descriptors
    assert len(descriptors) == len(PARAMETERS) and all(each.description and each.read_only for each in descriptors)


def test_stamps_follow_simulated_time_and_the_offset(bench):
    clock, messages = bench.node.create_publisher(Clock, "/clock", 10), recording(stop=2)
    bench.launch(use_sim_time=True, stamp_offset=500)
    bench.connect(messages)
    bench.wait_until(clock.get_subscription_count)
    for message in messages[::2]:
        since = message[1] - messages[0][1]
        clock.publish(Clock(clock=Time(sec=1000 + int(since), nanosec=int(since % 1 * 1e9))))
        bench.wait(0.008)
        bench.play([message])
    bench.wait_until(lambda: len(bench.odom) > 50)
    assert all(1500 < stamp(odom) < 1502.1 for odom in bench.odom)


def test_a_stalled_subscriber_does_not_stall_the_node(bench):
    script = (
        "import rclpy, nav_msgs.msg; rclpy.init(); node = rclpy.create_node('stalled');"
        f"node.create_subscription(nav_msgs.msg.Odometry, '{bench.namespace}/odom', print, 1);"
        "import time; time.sleep(600)"
    )
    reader = bench.start([sys.executable, "-c", script], subprocess.DEVNULL)
    bench.launch()
    bench.connect(recording())
    bench.wait_until(lambda: bench.node.count_subscribers(f"{bench.namespace}/odom") == 2)
    bench.feed(recording(stop=1))
    reader.send_signal(signal.SIGSTOP)
    try:
        bench.feed(recording(start=1, stop=4))
        bench.wait_until(lambda: len(bench.odom) > 320)
    finally:
        reader.kill()


def test_after_a_stall_the_node_drops_the_oldest_input_and_catches_up(bench):
    node = bench.run(recording(stop=1.5))
    backlog = recording(start=1.5, stop=9.5)  # a hole of over 10 s can read as a jump of the clock
    node.send_signal(signal.SIGSTOP)
    bench.play([(role, at / 10, data) for role, at, data in backlog])
    node.send_signal(signal.SIGCONT)
    resumed = time.time()
    bench.play(recording(start=9.5, stop=11))
    bench.wait_until(lambda: int(bench.diagnostics()["lost"]) > len(backlog) / 2)
    bench.wait_until(lambda: stamp(bench.odom[-1]) > resumed)
    assert node.poll() is None


def test_what_waited_while_the_node_was_held_up_goes_out_with_its_old_stamps(bench):
    node = bench.run(recording(stop=1))
    bench.wait_until(lambda: len(bench.odom) > 95)
    read = bench.diagnostics()["messages"]
    for start in np.arange(1, 3, 0.2):  # the middleware sometimes drops all that it held for a stopped process
        node.send_signal(signal.SIGSTOP)
        bench.play(recording(start=start, stop=start + 0.2))
        bench.wait(1.3)
        resumed = time.time()
        node.send_signal(signal.SIGCONT)
        bench.wait(1.5)
        if bench.diagnostics()["messages"] != read:
            break
    bench.wait_until(lambda: len(bench.odom) > 105)
    assert stamp(bench.odom[104]) < resumed - 0.5


def test_a_misspelt_parameter_is_named_with_the_one_that_was_meant(bench):
    bench.launch(pubish_tf=False)
    bench.wait_until(lambda: "'pubish_tf' is unknown and has no effect; did you mean publish_tf?" in bench.log())


@pytest.mark.skipif("rmw_cyclonedds_cpp" not in get_packages_with_prefixes(), reason="needs rmw_cyclonedds")
def test_a_wrong_interface_for_cyclone_ends_the_node_without_a_traceback(bench, monkeypatch):
    interfaces = '<Interfaces><NetworkInterface name="nowhere0"/></Interfaces>'
    monkeypatch.setenv("CYCLONEDDS_URI", f"<CycloneDDS><Domain><General>{interfaces}</General></Domain></CycloneDDS>")
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    assert bench.launch().wait(PATIENCE) == 1
    assert "CYCLONEDDS_URI" in bench.log().splitlines()[-1] and "Traceback" not in bench.log()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--ros-args", "-p", "source:=lidar"], "give auto, lowstate, standard, sdk"),
        (["--ros-args", "-p", "model:=/no/such.onnx"], "/no/such.onnx"),
        (["--ros-args", "-p", "bag:=/no/such/bag"], "/no/such/bag"),
        pytest.param(
            ["--ros-args", "-p", f"bag:={BAGS['standard']}", "-r", "imu/data:=/other"],
            "no topic /other",
            marks=needs_bags,
        ),
        (["rate:50"], "--ros-args -p NAME:=VALUE"),
    ],
)
def test_a_wrong_setting_ends_the_node_with_one_line(bench, arguments, cause):
    ended = subprocess.run(
        [sys.executable, "-m", "g1_inertial_encoder", "node", *arguments], capture_output=True, text=True, timeout=60
    )
    (line,) = [line for line in ended.stderr.splitlines() if "config: //CycloneDDS" not in line]  # Cyclone's own
    assert ended.returncode == 1 and cause in line

from pathlib import Path

import numpy as np
from node_bench import BAGS, needs_bags, stamp
from robot_messages import START
from rosgraph_msgs.msg import Clock

from g1_inertial_encoder.ros.rig import PATIENCE

pytestmark = needs_bags


def test_a_looping_bag_resets_once_a_lap_and_no_sensor_topic_is_published(bench):
    clock = bench.listen(Clock, "/clock")
    bench.launch(bag=BAGS["standard"], speed=3, loop=True)
    bench.wait_until(lambda: (np.diff([0, *map(stamp, bench.odom)]) < 0).any(), "a second lap")
    bench.wait_until(lambda: bench.diagnostics() and bench.diagnostics()["restarts"] != "0")
    assert bench.diagnostics()["source"] == "bag"
    assert all(abs(tick.clock.sec - START) < 60 for tick in clock) and abs(stamp(bench.odom[-1]) - START) < 60
    published = bench.node.get_publisher_names_and_types_by_node("g1_odometry", bench.namespace)
    types = [kinds[0] for name, kinds in published if not name.endswith("/contacts")]
    assert "nav_msgs/msg/Odometry" in types and not [kind for kind in types if "unitree" in kind or "sensor" in kind]


def test_the_node_ends_with_a_lowstate_bag(bench):
    node = bench.launch(bag=BAGS["lowstate"], speed=10)
    assert node.wait(PATIENCE) == 0
    assert "reading a g1_29dof from bag" in bench.log() and ": ok" in bench.log()


def test_a_node_that_is_given_a_bag_leaves_its_peers(bench, monkeypatch):
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    node = bench.launch(bag=BAGS["lowstate"], loop=True)
    bench.wait_until(lambda: bench.odom, "odometry")
    assert b"ROS_STATIC_PEERS" not in Path(f"/proc/{node.pid}/environ").read_bytes()
    assert bench.log().count("on localhost alone") == 1

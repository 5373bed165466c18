"""The installed launch files, side by side as two robots and a replay. They need a colcon build."""

import tempfile
import unittest
from pathlib import Path

import pytest
from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from nav_msgs.msg import Odometry
from node_bench import BAGS, LATCHED, PLAYS_BAGS, Bench, edges, recording
from tf2_msgs.msg import TFMessage

try:
    from launch import LaunchDescription
    from launch.actions import GroupAction, IncludeLaunchDescription
    from launch.launch_description_sources import PythonLaunchDescriptionSource
    from launch_testing import asserts, post_shutdown_test
    from launch_testing.actions import ReadyToTest
except ImportError:
    pytest.skip("ROS 2's launch packages are not installed", allow_module_level=True)

# Under launch_testing's plugin, skipping a module while it is imported would skip its whole folder.
BUILT = {"g1_inertial_encoder", "robot_state_publisher"} <= set(get_packages_with_prefixes())


def include(name, **arguments):
    path = f"{get_package_share_directory('g1_inertial_encoder')}/launch/{name}.launch.py"
    pairs = [(key, str(value)) for key, value in arguments.items()]
    return GroupAction([IncludeLaunchDescription(PythonLaunchDescriptionSource(path), launch_arguments=pairs)])


@pytest.mark.launch_test
@pytest.mark.skipif(not BUILT, reason="needs a sourced colcon build, and robot_state_publisher")
def generate_test_description():
    folder = Path(tempfile.mkdtemp())
    bench = Bench(folder)
    here, parameters = bench.namespace, folder / "mine.yaml"
    parameters.write_text("/**:\n  ros__parameters:\n    odom_frame: from_file\n    base_frame: from_file\n")
    inputs = {"imu_topic": f"{here}/imu/data", "joint_states_topic": f"{here}/joint_states"}
    actions = [
        include("odometry", namespace=here, params_file=parameters, base_frame=1, rate=50),
        include("navigation", namespace=f"{here}/b", frame_prefix="b/", **inputs),
    ]
    if PLAYS_BAGS:
        actions.append(include("replay", namespace=f"{here}/replay", bag=BAGS["lowstate"], loop=True))
    return LaunchDescription([*actions, ReadyToTest()]), {"bench": bench}


class TestRunning(unittest.TestCase):
    def test_odometry_and_navigation_follow_the_robot(self, bench):
        tf, static = bench.listen(TFMessage, "/tf"), bench.listen(TFMessage, "/tf_static", LATCHED)
        planar, messages = bench.listen(Odometry, "b/odom_planar"), recording("standard", stop=4)
        bench.connect(messages)
        bench.wait_until(lambda: bench.node.count_subscribers(f"{bench.namespace}/joint_states") == 2)
        bench.feed(messages)
        bench.wait_until(lambda: len(bench.odom) > 100 and planar)

        # The file sets one frame, and an argument overrides the other.
        assert (bench.odom[-1].header.frame_id, bench.odom[-1].child_frame_id) == ("from_file", "1")
        assert len(bench.odom) <= 200
        chain = ["odom", "pelvis", "waist_yaw_link", "waist_roll_link", "torso_link", "mid360_link", "livox_frame"]
        for parent, child in [*zip(chain, chain[1:]), ("pelvis", "base_footprint"), ("pelvis", "base_link")]:
            bench.wait_until(lambda: edges(tf + static, f"b/{parent}", f"b/{child}"), child)  # noqa: B023

    @unittest.skipUnless(PLAYS_BAGS, "the node plays no bags on Foxy")
    def test_replay_gives_odometry_without_a_lowstate_topic(self, bench):
        odom = bench.listen(Odometry, "replay/odom")
        bench.wait_until(lambda: len(odom) > 50)
        assert 0.5 < odom[0].pose.pose.position.z < 1.1
        assert not bench.node.count_publishers(f"{bench.namespace}/replay/lowstate")


@post_shutdown_test()
class TestEnded(unittest.TestCase):
    def test_every_process_ends_cleanly(self, proc_info, bench):
        bench.__exit__()
        asserts.assertExitCodes(proc_info)

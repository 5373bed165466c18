"""~/reset, set_pose and ~/save_calibration."""

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from node_bench import recording, rotation, table
from std_srvs.srv import Trigger

from g1_inertial_encoder.core.filter.learned import read_learned


def test_a_burst_of_resets_is_answered_and_only_moves_the_origin(bench):
    bench.run(recording(start=8, stop=10.5))
    bench.wait_until(lambda: len(bench.odom) > 240)
    assert np.hypot(*table(bench.odom)[-1, 1:3]) > 0.5
    client = bench.node.create_client(Trigger, "g1_odometry/reset")
    bench.wait_until(client.service_is_ready)
    for _ in range(8):
        answers = [client.call_async(Trigger.Request()) for _ in range(10)]  # as many as a service's queue holds
        bench.wait_until(lambda: all(answer.done() and answer.result().success for answer in answers))  # noqa: B023

    bench.statuses.clear()
    bench.feed(recording(start=10.5, stop=11.5))
    bench.wait_until(lambda: len(bench.odom) > 340 and bench.statuses)
    assert np.hypot(*table(bench.odom)[255, 1:3]) < 0.08 and bench.statuses[0].message != "initialising"
    assert bench.odom[255].twist.covariance[0] < 0.15**2


def test_set_pose_moves_odom_and_a_pose_in_another_frame_is_ignored(bench):
    publisher = bench.node.create_publisher(PoseWithCovarianceStamped, "set_pose", 10)
    bench.run(recording(stop=1.5))
    bench.wait_until(publisher.get_subscription_count)
    message = PoseWithCovarianceStamped()
    pose = message.pose.pose
    pose.position.x, pose.position.y, pose.position.z, pose.orientation.z, pose.orientation.w = 3.0, -4.0, 0.8, 0.6, 0.8
    publisher.publish(message)
    message.header.frame_id, pose.position.x = "map", 50.0
    publisher.publish(message)
    bench.wait_until(lambda: "set_pose is ignored: the pose is in the frame 'map'" in bench.log())

    bench.feed(recording(start=1.5, stop=2))
    bench.wait_until(lambda: len(bench.odom) > 180)
    moved = next(odom.pose.pose for odom in bench.odom if odom.pose.pose.position.x > 1)
    np.testing.assert_allclose([moved.position.x, moved.position.y, moved.position.z], [3, -4, 0.8], atol=0.02)
    assert abs(rotation(moved.orientation).as_euler("ZYX")[0] - 2 * np.arctan2(0.6, 0.8)) < 0.02


def test_a_saved_calibration_starts_the_next_run(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    node = bench.launch()
    bench.connect(recording())
    refused = bench.call(Trigger, "save_calibration")
    assert not refused.success and "no data has come yet" in refused.message

    bench.feed(recording(stop=3))
    saved, path = bench.call(Trigger, "save_calibration"), tmp_path / "g1_calibration.json"
    assert saved.success and str(path) in saved.message
    node.terminate()
    node.wait()

    bias = read_learned(path).gyro_bias
    bench.launch(calibration=path)
    bench.wait_until(lambda: bench.diagnostics()["messages"] == "0")
    bench.connect(recording())
    bench.feed(recording(stop=0.2))
    np.testing.assert_allclose(np.array(bench.diagnostics()["gyro bias (rad/s)"].split(), float), bias, atol=5e-4)

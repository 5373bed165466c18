"""The further outputs, from one run of the node with all of them on."""

import numpy as np
import pinocchio as pin
import pytest
from nav_msgs.msg import Odometry, Path
from node_bench import LATCHED, Bench, edges, numbers, recording, rotation
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.captions import Vocabulary
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.inputs.lowstate import MODE_MACHINE

_STATES = 195  # nearly all of those in 4 s at 50 Hz


def at(messages, wanted):
    """The message with the stamp of `wanted`."""
    return next(message for message in messages if message.header.stamp == wanted.header.stamp)


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    topics = {"/tf": TFMessage, "odom_planar": Odometry, "joint_states": JointState, "imu/data": Imu, "motion": String}
    topics.update({f"virtual_imu/{site}": Imu for site in ("pelvis", "left_foot")}, contacts=JointState)
    folder = tmp_path_factory.mktemp("outputs")
    (folder / "phrases.json").write_text(Vocabulary(("on its way",), np.eye(1, 384)).to_json())
    settings = {f"publish_{name}": True for name in ("footprint", "joint_states", "imu", "virtual_imus", "path")}
    settings.update(publish_base_link=True)
    settings.update(frame_prefix="a/", publish_tf=False, lidar_link="auto", rate=50, phrases=folder / "phrases.json")
    with Bench(folder) as bench:
        heard = {topic: bench.listen(kind, topic) for topic, kind in topics.items()}
        heard.update(static=bench.listen(TFMessage, "/tf_static", LATCHED), path=bench.listen(Path, "path", LATCHED))
        bench.launch(**settings)
        bench.connect(recording())
        bench.wait_until(lambda: bench.node.count_publishers(f"{bench.namespace}/contacts"))
        bench.feed(recording(start=8, stop=12))
        bench.wait_until(lambda: len(bench.odom) >= _STATES and len(heard["motion"]) >= 2 and heard["static"])
        for topic in ("odom_planar", "contacts"):
            bench.wait_until(lambda: len(heard[topic]) >= _STATES - 5, topic)  # noqa: B023
        bench.wait_until(lambda: len(edges(heard["/tf"], "a/pelvis", "a/base_footprint")) >= _STATES - 5, "/tf")
        # Virtual IMUs come once an update, which on a busy machine holds several states.
        bench.wait_until(lambda: heard["virtual_imu/pelvis"] and heard["virtual_imu/left_foot"], "virtual IMUs")
        bench.wait_until(lambda: len(heard["path"]) > 5 and len(heard["imu/data"]) > 900)
        yield {**heard, "odom": bench.odom}


def test_the_footprint_stays_when_another_node_owns_odom(heard):
    assert not edges(heard["/tf"], "a/odom", "a/pelvis")
    assert heard["odom"][-1].header.frame_id == "a/odom" and len(heard["odom"]) <= 200
    assert at(edges(heard["/tf"], "a/pelvis", "a/base_footprint"), heard["odom"][100])


def test_the_footprint_is_level_on_the_floor_and_where_planar_odometry_says(heard):
    odom = heard["odom"][100]
    pelvis, planar = odom.pose.pose, at(heard["odom_planar"], odom)
    edge = at(edges(heard["/tf"], "a/pelvis", "a/base_footprint"), odom).transform
    position = numbers(pelvis.position) + rotation(pelvis.orientation).apply(numbers(edge.translation))
    attitude = rotation(pelvis.orientation) * rotation(edge.rotation)
    assert planar.child_frame_id == "a/base_footprint" and abs(position[2]) < 0.3
    np.testing.assert_allclose(attitude.apply([0, 0, 1]), [0, 0, 1], atol=1e-9)
    np.testing.assert_allclose(numbers(planar.pose.pose.position), position * [1, 1, 0], atol=1e-9)
    assert (attitude.inv() * rotation(planar.pose.pose.orientation)).magnitude() < 1e-6


def test_joint_states_and_a_static_frame_join_the_pelvis_to_the_lidar(heard):
    urdf = pin.buildModelFromUrdf(str(share_path("config", "bodies", "g1.urdf")))
    joints = heard["joint_states"][-1]
    assert set(joints.name) == set(G1_JOINTS) >= set(list(urdf.names)[1:])
    assert joints.position[joints.name.index("left_knee_joint")] > 0.1
    assert edges(heard["static"], "a/mid360_link", "a/livox_frame") and urdf.existFrame("mid360_link")
    assert edges(heard["static"], "a/pelvis", "a/base_link")


def test_contacts_show_the_feet_taking_turns(heard):
    assert at(heard["contacts"], heard["odom"][100]).name == ["left_foot", "right_foot"]
    left, right = np.transpose([message.position for message in heard["contacts"][20:]]) > 0.5
    assert 0.4 < left.mean() < 0.8 and 0.4 < right.mean() < 0.8 and (left | right).mean() > 0.95


def test_the_pelvis_virtual_imu_reads_as_the_real_one(heard):
    real, virtual = heard["imu/data"], heard["virtual_imu/pelvis"]
    assert real[0].header.frame_id == "a/imu_in_pelvis"
    means = [np.mean([numbers(imu.linear_acceleration) for imu in topic], axis=0) for topic in (real, virtual)]
    np.testing.assert_allclose(*means, atol=0.3)
    assert np.linalg.norm(means[0]) == pytest.approx(9.8, abs=0.6)
    assert heard["virtual_imu/left_foot"][-1].header.frame_id == "a/left_foot_virtual_imu"
    assert all(edges(heard["/tf"], "a/pelvis", f"a/{site}_virtual_imu") for site in SITES)


def test_the_path_follows_the_robot(heard):
    poses = heard["path"][5].poses
    positions = np.array([numbers(pose.pose.position) for pose in poses])
    assert (np.linalg.norm(np.diff(positions, axis=0), axis=1) >= 0.1).all()
    assert poses[-1].pose == at(heard["odom"], poses[-1]).pose.pose


def test_motion_carries_captions(heard):
    assert {caption.data for caption in heard["motion"]} == {"on its way"}


def test_an_early_robot_has_the_same_lidar_mounting_and_a_renamed_base_stays_joined(bench):
    static = bench.listen(TFMessage, "/tf_static", LATCHED)
    early = [(role, at, data[:MODE_MACHINE] + b"\1" + data[MODE_MACHINE + 1 :]) for role, at, data in recording(stop=1)]
    bench.run(early, lidar_link="auto", publish_joint_states=True, base_frame="base_link")
    bench.wait_until(lambda: static)
    assert bench.diagnostics()["variant"] == "g1_23dof"
    assert edges(static, "mid360_link", "livox_frame") and edges(static, "base_link", "pelvis")

"""The further outputs, from one run of the node with all of them on."""

import numpy as np
import pinocchio as pin
import pytest
from nav_msgs.msg import Odometry, Path
from node_bench import LATCHED, Bench, edges, numbers, recording, rotation, stamp
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.captions import Vocabulary
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.inputs.lowstate import MODE_MACHINE


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    topics = {"/tf": TFMessage, "odom_planar": Odometry, "joint_states": JointState, "imu/data": Imu, "motion": String}
    topics.update({f"virtual_imu/{site}": Imu for site in ("pelvis", "left_foot")})
    folder = tmp_path_factory.mktemp("outputs")
    (folder / "phrases.json").write_text(Vocabulary(("on its way",), np.eye(1, 384)).to_json())
    settings = {f"publish_{name}": True for name in ("footprint", "joint_states", "imu", "virtual_imus", "path")}
    settings.update(frame_prefix="a/", publish_tf=False, lidar_link="auto", rate=50, phrases=folder / "phrases.json")
    with Bench(folder) as bench:
        heard = {topic: bench.listen(kind, topic) for topic, kind in topics.items()}
        heard.update(static=bench.listen(TFMessage, "/tf_static", LATCHED), path=bench.listen(Path, "path", LATCHED))
        bench.run(recording(start=8, stop=12), **settings)
        yield {**heard, "odom": bench.odom}


def test_the_footprint_stays_when_another_node_owns_odom(heard):
    assert not edges(heard["/tf"], "a/odom", "a/pelvis")
    assert heard["odom"][-1].header.frame_id == "a/odom" and 150 < len(heard["odom"]) < 175
    assert stamp(edges(heard["/tf"], "a/pelvis", "a/base_footprint")[-1]) == stamp(heard["odom"][-1])


def test_the_footprint_is_level_on_the_floor_and_where_planar_odometry_says(heard):
    pelvis, planar = heard["odom"][-1].pose.pose, heard["odom_planar"][-1]
    edge = edges(heard["/tf"], "a/pelvis", "a/base_footprint")[-1].transform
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


def test_the_pelvis_virtual_imu_reads_as_the_real_one(heard):
    real, virtual = heard["imu/data"][-400:], heard["virtual_imu/pelvis"][-80:]
    assert real[0].header.frame_id == "a/imu_in_pelvis"
    means = [np.mean([numbers(imu.linear_acceleration) for imu in topic], axis=0) for topic in (real, virtual)]
    np.testing.assert_allclose(*means, atol=0.3)
    assert np.linalg.norm(means[0]) == pytest.approx(9.8, abs=0.6)
    assert heard["virtual_imu/left_foot"][-1].header.frame_id == "a/left_foot_virtual_imu"
    assert all(edges(heard["/tf"], "a/pelvis", f"a/{site}_virtual_imu") for site in SITES)


def test_the_path_ends_at_the_robot(heard):
    end, robot = heard["path"][-1].poses[-1].pose.position, heard["odom"][-1].pose.pose.position
    assert len(heard["path"][-1].poses) > 2 and np.linalg.norm(numbers(end) - numbers(robot)) <= 0.1


def test_motion_carries_captions(heard):
    assert [caption.data for caption in heard["motion"]] in (["on its way"] * 2, ["on its way"] * 3)


def test_an_early_robot_gets_its_own_lidar_mounting_and_a_renamed_base_stays_joined(bench):
    static = bench.listen(TFMessage, "/tf_static", LATCHED)
    early = [(role, at, data[:MODE_MACHINE] + b"\1" + data[MODE_MACHINE + 1 :]) for role, at, data in recording(stop=1)]
    bench.run(early, lidar_link="auto", publish_joint_states=True, base_frame="base_link")
    bench.wait_until(lambda: static)
    assert bench.diagnostics()["variant"] == "g1_23dof"
    assert edges(static, "early_mid360_link", "livox_frame") and edges(static, "base_link", "pelvis")

"""The examples that need no DDS."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from bag_files import walk_rows, write_bag
from gait import gait
from robot_messages import STANDARD_BAG, walk

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.share import share_path

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(name, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *map(str, arguments)], text=True)


def test_arrays_from_a_log_give_the_way_that_was_walked(tmp_path):
    log = walk()
    fields = {"time": log.time, "gyro": log.gyro, "accel": log.accel, "q": log.joints, "tau": log.torque}
    np.savez(tmp_path / "log.npz", quaternion=np.roll(log.orientation, 1, axis=1), **fields)
    shown = run("from_arrays.py", tmp_path / "log.npz")
    assert float(shown.partition("ended")[2].split()[0]) == pytest.approx(4.43, abs=0.1)  # the true distance


def test_the_classifier_scores_each_kind_of_vector():
    shown = run("classifier.py", "--train", share_path("sample", "walk"), "--test", STANDARD_BAG)
    assert shown.count("% right") == 3 and "Trunk features: 100%" in shown


def test_mistakes_get_a_line_and_no_traceback(tmp_path):
    bag = write_bag(tmp_path / "bag", walk_rows(gait().samples()[:200]))
    for name, arguments, said in [
        ("from_arrays.py", [], "required: log"),
        ("classifier.py", ["--train", bag, "--test", bag], "has no reference"),
    ]:
        done = subprocess.run([sys.executable, EXAMPLES / name, *arguments], capture_output=True, text=True)
        assert done.returncode and said in done.stderr and "Traceback" not in done.stderr


def test_the_mujoco_loop_runs_a_policy_on_the_estimate(tmp_path):
    """Unitree's model and a walking policy are not ours to ship. This G1 of sticks keeps its posture, and stands."""
    pytest.importorskip("mujoco")
    (tmp_path / "scene.xml").write_text(stick_g1())
    write_still_policy(tmp_path / "policy.onnx")
    shown = run("mujoco_walk.py", tmp_path / "scene.xml", tmp_path / "policy.onnx", "--seconds", 2, "--runs", 1)
    on_estimate = shown.splitlines()[1]
    assert "0 falls" in on_estimate and float(on_estimate.split()[-2]) < 0.05


def stick_g1():
    """MJCF with the shipped URDF's joints, small masses and large feet."""
    urdf = ElementTree.parse(share_path("config", "bodies", "g1.urdf"))
    joints = {joint.get("name"): joint for joint in urdf.findall("joint")}
    pelvis = ElementTree.fromstring('<body name="pelvis"><freejoint/><site name="imu"/><geom size=".05"/></body>')
    bodies = {"pelvis": pelvis}
    for name in G1_JOINTS:
        joint = joints[name]
        origin, link = joint.find("origin"), joint.find("child").get("link")
        place = {"pos": origin.get("xyz", "0 0 0"), "euler": origin.get("rpy", "0 0 0")}
        body = bodies[link] = ElementTree.SubElement(bodies[joint.find("parent").get("link")], "body", place)
        ElementTree.SubElement(body, "joint", name=name, axis=joint.find("axis").get("xyz"), armature="0.01")
        foot = {"type": "box", "size": ".15 .05 .005", "pos": ".03 0 -.03", "contype": "1"}
        ElementTree.SubElement(body, "geom", foot if "ankle_roll" in name else {"size": ".02"})
    return f"""<mujoco><compiler angle="radian" eulerseq="XYZ"/><default><geom contype="0"/></default>
        <worldbody><geom type="plane" size="5 5 1"/>{ElementTree.tostring(pelvis, "unicode")}</worldbody>
        <actuator>{"".join(f'<motor joint="{name}"/>' for name in G1_JOINTS)}</actuator>
        <sensor><gyro name="imu_gyro" site="imu"/><accelerometer name="imu_acc" site="imu"/>
        <framequat name="imu_quat" objtype="site" objname="imu"/></sensor></mujoco>"""


def write_still_policy(path):
    from onnx import parser, save

    graph = """<ir_version: 8, opset_import: ["" : 17]>
        still (float[1, 103] obs) => (float[1, 29] continuous_actions) {
            shape = Constant <value = int64[2] {1, 29}> ()
            continuous_actions = ConstantOfShape (shape)
        }"""
    save(parser.parse_model(graph), path)

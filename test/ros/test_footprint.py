import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.core.body.kinematics import load_body
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.ros.footprint import FootprintTracker


def test_a_lifted_foot_moves_the_footprint_half_way_and_leaves_it_on_the_floor():
    body, heading = load_body(), Rotation.from_euler("z", 2.0)
    pose_and_twist = np.array([1, 2, 0.8]), heading.as_quat(), heading.inv().apply([0, 1, 0]), np.zeros(3)
    state = States(0.0, *pose_and_twist, np.zeros(3), np.eye(6), np.eye(6), np.ones(2), 1, "")
    joints = np.zeros(len(body.joint_names))
    standing = FootprintTracker().follow(body, joints, state)
    np.testing.assert_allclose(standing.position_in_base, [0, 0, -0.792], atol=1e-3)  # Unitree's height
    np.testing.assert_allclose(standing.position, [1, 2, 0], atol=1e-3)
    np.testing.assert_allclose(standing.velocity, [np.sin(2), np.cos(2), 0], atol=1e-9)

    joints[body.joint_names.index("left_hip_pitch_joint")] = -np.pi / 2
    kicking = FootprintTracker().follow(body, joints, state)
    np.testing.assert_allclose(kicking.position_in_base, [(0.792 - 0.1027) / 2, 0, -0.792], atol=1e-3)


def test_the_planar_twist_keeps_the_walk_and_loses_the_sway_which_its_covariance_allows_for():
    walk, tracker = read_recording(share_path("sample", "walk")), FootprintTracker()
    states = Estimator(walk.body).update(walk.samples)
    joints = walk.samples.joints[walk.samples.stamp.searchsorted(states.stamp)]
    footprints = [tracker.follow(walk.body, angles, states[row]) for row, angles in enumerate(joints)]
    planar = np.array([footprint.velocity for footprint in footprints])

    def sway(velocity):
        return (velocity[:, 1] - uniform_filter1d(velocity[:, 1], 200)).std()

    assert sway(planar) < 0.4 * sway(states.velocity)
    assert planar[:, 0].mean() == pytest.approx(states.velocity[:, 0].mean(), abs=0.03)

    truth = walk.reference.at(states.stamp)
    attitude = Rotation.from_quat(truth.orientation)
    level = Rotation.from_euler("z", -attitude.as_euler("ZYX")[:, :1]).apply(attitude.apply(truth.velocity))
    sigmas = np.sqrt([footprint.twist_covariance.diagonal()[:2] for footprint in footprints])
    assert 0.9 < (abs(planar - level)[:, :2] < 1.96 * sigmas).mean() < 0.99

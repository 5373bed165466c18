from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from walker import ANKLE_HEIGHT, jump, person, walk

from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.training.motion.cleaning import clean, human_feet
from g1_inertial_encoder.training.motion.clips import HumanMotion
from g1_inertial_encoder.training.motion.footing import g1_feet
from g1_inertial_encoder.training.motion.retargeting import retarget
from g1_inertial_encoder.training.motion.stance import HUMAN_SOLE, Feet, find_stance, stop_slip


def change(positions, order, fps):
    return np.linalg.norm(np.diff(positions, order, axis=0), axis=-1) * fps**order


@pytest.mark.parametrize("fps, slope", [(24, 0), (120, 0), (60, 0.4)])
def test_sliding_feet_come_to_rest_without_a_jerk(tmp_path, fps, slope):
    pelvis, ankles = walk(speed=0.6, slide=0.08, fps=fps, slope=slope)
    human = person(tmp_path, (pelvis, ankles), fps=fps)
    (cleaned,) = clean(human)
    feet, standing = cleaned.positions[:, FEET], change(ankles, 1, fps) < 0.081
    assert standing.mean() > 0.5 and change(feet, 1, fps)[standing].max() < 0.01
    assert np.abs(feet - human.positions[:, FEET]).max() < 0.05
    assert change(feet, 2, fps).max() < 1.3 * change(ankles, 2, fps).max()


def test_a_foot_rolls_over_its_ball_instead_of_freezing():
    pitch = np.linspace(0.3, 0.9, 30)
    rotations = np.repeat(Rotation.from_rotvec(np.outer(pitch, [0, 1, 0])).as_matrix()[:, None], 2, 1)
    ball = [0.15, 0, -0.07]
    sliding = Feet(60, HUMAN_SOLE, rotations, np.outer(pitch, [0.1, 0, 0])[:, None] - rotations @ ball)
    pinned = stop_slip(sliding, np.ones((29, 2), bool))
    assert change(pinned.positions + rotations @ ball, 1, 60).max() < 0.002
    assert change(pinned.positions, 1, 60).min() > 0.15


@pytest.mark.parametrize("fps", [12, 60])
def test_no_foot_stands_at_the_top_of_a_jump(tmp_path, fps):
    pelvis, ankles = jump(fps=fps)
    stance = find_stance(human_feet(person(tmp_path, (pelvis, ankles), fps=fps)), pelvis)
    airborne = np.minimum(ankles[1:, :, 2], ankles[:-1, :, 2]) > ANKLE_HEIGHT + 0.03
    assert airborne.any() and not stance[airborne].any() and stance[:fps].all()


def test_no_foot_stands_while_lying(tmp_path):
    human = person(tmp_path, walk(speed=0, slide=0))
    back = Rotation.from_rotvec([0, -np.pi / 2, 0]).as_matrix()
    lying = HumanMotion(human.fps, back @ human.rotations, human.positions @ back.T)
    assert not find_stance(human_feet(lying), lying.positions[:, 0]).any()


def test_a_glitch_cuts_a_clip_and_short_parts_go(tmp_path):
    human = person(tmp_path, walk())
    human.positions[30:] += 0.1
    human.rotations[180, 3] = human.rotations[180, 3] @ Rotation.from_rotvec([1, 0, 0]).as_matrix()
    assert [round(len(part) / 60, 1) for part in clean(human)] == [2.4, 1.9]
    assert clean(human[:3]) == []


def test_a_sliding_robot_is_pinned_and_cut_at_a_joint_jump(tmp_path):
    (robot,) = retarget(person(tmp_path, walk()))
    standing = change(g1_feet(robot).positions, 1, robot.fps) < 0.001
    sliding = replace(robot, position=robot.position + np.outer(np.arange(len(robot)), [0.07 / robot.fps, 0, 0]))
    (pinned,) = clean(sliding)
    assert standing.mean() > 0.4 and change(g1_feet(pinned).positions, 1, robot.fps)[standing].max() < 0.01
    sliding.joints[100:, 15] += 0.5
    assert len(clean(sliding)) == 2

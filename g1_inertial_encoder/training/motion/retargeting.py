"""A person's motion as the G1 would perform it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.training.motion.cleaning import JITTER, human_feet, smooth
from g1_inertial_encoder.training.motion.clips import SHINS, HumanMotion, RobotMotion
from g1_inertial_encoder.training.motion.footing import ANKLE_LINK, HIPS, LEG_REACH, leg_goal, stand
from g1_inertial_encoder.training.motion.glitches import cut_at_glitches
from g1_inertial_encoder.training.motion.human import hips_and_shoulders
from g1_inertial_encoder.training.motion.ik import g1_kinematics
from g1_inertial_encoder.training.motion.rotations import length, rotate, upright_axes
from g1_inertial_encoder.training.motion.stance import (
    G1_SOLE,
    HUMAN_SOLE,
    Feet,
    find_stance,
    level_soles,
    stop_slip,
    stop_wobble,
)

FPS = 50.0
_WIDER_STANCE = np.array([[0.0, 0.045, 0.0], [0.0, -0.045, 0.0]])  # m; the G1's hips are wide for its height
_SHOULDER_TILT = 0.2793  # rad, of the shoulder's pitch axis
_HEAD = SITES.index("head")
_UPPER_BODY = slice(G1_JOINTS.index("waist_yaw_joint"), None)
_UPPER_WEIGHTS = np.array([{"head": 6.0, "upper_arm": 1.0, "forearm": 1.0}.get(s.split("_", 1)[-1], 0) for s in SITES])


def retarget(human: HumanMotion) -> list[RobotMotion]:
    """The parts that the G1 can follow with its standing feet at rest and no joint jumping."""
    return [part for whole in cut_at_glitches(human) for part in _retarget(whole)]


def size_ratio(human: HumanMotion) -> float:
    """The G1's height from sole to hip over the person's."""
    hips, _ = hips_and_shoulders(human.positions)
    knees, ankles = human.positions[:, SHINS], human.positions[:, FEET]
    leg = np.median(length(knees - hips) + length(ankles - knees))
    return float((LEG_REACH + ANKLE_LINK - G1_SOLE.middle[2]) / (leg - HUMAN_SOLE.middle[2]))


def _retarget(human: HumanMotion) -> list[RobotMotion]:
    scale = size_ratio(human)
    human = resample(human, FPS * np.sqrt(scale))  # played at FPS, the smaller body then falls at the same 9.8 m/s²
    stance = find_stance(human_feet(human), human.positions[:, 0])
    feet = stop_slip(_scaled_feet(human, stance, scale), stance)
    pelvis = human.rotations[:, 0]
    position = scale * human.positions[:, 0] - pelvis @ HIPS.mean(0)
    targets = pelvis.swapaxes(1, 2)[:, None] @ _site_targets(human)
    robot = RobotMotion(FPS, position, Rotation.from_matrix(pelvis).as_quat(), _rough_joints(targets))
    return stand(_follow(robot, feet, targets), feet, stance)


def resample(human: HumanMotion, fps: float) -> HumanMotion:
    stamps = np.arange(len(human)) / human.fps
    axes, positions = (
        CubicSpline(stamps, smooth(values, 1.5 * JITTER * human.fps))(np.arange(0, stamps[-1], 1 / fps))
        for values in (human.rotations[..., 1:], human.positions)
    )
    return HumanMotion(fps, upright_axes(axes[..., 0], axes[..., 1]), positions)


def _scaled_feet(human: HumanMotion, stance: np.ndarray, scale: float) -> Feet:
    """The G1's feet with the middles of their soles where the person's are."""
    feet = stop_wobble(level_soles(human_feet(human), stance), stance)
    offset = scale * np.array(HUMAN_SOLE.middle) - G1_SOLE.middle + _WIDER_STANCE
    return Feet(FPS, G1_SOLE, feet.rotations, scale * feet.positions + rotate(feet.rotations, offset))


def _site_targets(human: HumanMotion) -> np.ndarray:
    """The G1 has no neck, so its head turns as the person's shoulders do."""
    _, shoulders = hips_and_shoulders(human.positions)
    targets = human.rotations.copy()
    targets[:, _HEAD] = upright_axes(shoulders[:, 0] - shoulders[:, 1], shoulders.mean(1) - human.positions[:, 0])
    return targets


def _rough_joints(targets: np.ndarray) -> np.ndarray:
    """Angles read off the person's own joints: near enough for the solver, and on the right branch."""
    joints = np.zeros((len(targets), len(G1_JOINTS)))
    for side, sign in (("left", 1), ("right", -1)):
        upper_arm, forearm, thigh, shin, foot = targets[:, SITES.index(f"{side}_upper_arm") :][:, :5].swapaxes(0, 1)
        hip, shoulder = (G1_JOINTS.index(f"{side}_{name}_pitch_joint") for name in ("hip", "shoulder"))
        joints[:, hip : hip + 3] = _pitch_roll_yaw(thigh)
        joints[:, hip + 3] = np.maximum(_bend(thigh[..., 2], shin[..., 2]), 0.4)
        joints[:, hip + 4] = _pitch_roll_yaw(shin.swapaxes(1, 2) @ foot)[:, 0]

        untilt, hang = Rotation.from_rotvec(sign * np.outer([-_SHOULDER_TILT, np.pi / 2], [1, 0, 0])).as_matrix()
        arm = untilt @ targets[:, _HEAD].swapaxes(1, 2) @ upper_arm @ hang
        joints[:, shoulder : shoulder + 3] = _pitch_roll_yaw(arm) + [0, sign * _SHOULDER_TILT, 0]
        joints[:, shoulder + 3] = np.pi / 2 - _bend(upper_arm[..., 1], forearm[..., 1])
    return np.clip(joints, g1_kinematics().lower, g1_kinematics().upper)


def _pitch_roll_yaw(r: np.ndarray) -> np.ndarray:
    pitch = np.arctan2(r[:, 0, 2], r[:, 2, 2])
    pitch[pitch > 2] -= 2 * np.pi  # a limb gets overhead by swinging forward
    return np.column_stack([pitch, np.arcsin(np.clip(-r[:, 1, 2], -1, 1)), np.arctan2(r[:, 1, 0], r[:, 1, 1])])


def _bend(bone: np.ndarray, next_bone: np.ndarray) -> np.ndarray:
    return np.arccos(np.clip((bone * next_bone).sum(1), -1, 1))


def _follow(robot: RobotMotion, feet: Feet, targets: np.ndarray) -> RobotMotion:
    """Turn the torso and arms as the person does. Blurring between rounds eases them through a shoulder's flips."""
    legs, joints = leg_goal(robot, feet), robot.joints.copy()
    rotations = np.where(_UPPER_WEIGHTS[:, None, None] > 0, targets, legs.rotations)
    goal = replace(legs, rotations=rotations, rotation_weights=legs.rotation_weights + _UPPER_WEIGHTS)
    for blur in (0.1, 0.06):
        joints[:, _UPPER_BODY] = smooth(joints[:, _UPPER_BODY], blur * FPS)
        joints = g1_kinematics().solve(joints, replace(goal, posture=joints, posture_weight=0.15), steps=2)
    joints[:, _UPPER_BODY] = smooth(joints[:, _UPPER_BODY], 0.025 * FPS)
    return replace(robot, joints=np.clip(joints, g1_kinematics().lower, g1_kinematics().upper))

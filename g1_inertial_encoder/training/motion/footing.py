"""Standing the G1 on given feet: lowering its pelvis until they are within reach, and solving its legs."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.training.motion.clips import RobotMotion
from g1_inertial_encoder.training.motion.glitches import cut, cut_at_glitches
from g1_inertial_encoder.training.motion.ik import Goal, g1_kinematics
from g1_inertial_encoder.training.motion.rotations import length, rotate
from g1_inertial_encoder.training.motion.stance import G1_SOLE, Feet, stop_slip

LARGEST_SLIP = 0.01  # m/s
HIPS = np.array([[0.0, 0.1165, -0.1027], [0.0, -0.1165, -0.1027]])  # on the hip pitch axes, above the legs
LEG_REACH = 0.63  # m from hip to ankle with the knee bent by 0.28 rad; a straighter knee would snap
_HIP_LINK = 0.0305  # m from the hip's pitch axis to its roll axis
ANKLE_LINK = 0.0176  # m from the foot site up to the ankle's pitch axis
_SOFT_REACH = 0.002  # m
_LEG_JOINTS = 12


def g1_feet(motion: RobotMotion) -> Feet:
    rotations, positions = g1_kinematics().sites(motion.joints)
    pelvis = Rotation.from_quat(motion.orientation).as_matrix()[:, None]
    places = motion.position[:, None] + rotate(pelvis, positions[:, FEET])
    return Feet(motion.fps, G1_SOLE, pelvis @ rotations[:, FEET], places)


def lower_pelvis(motion: RobotMotion, feet: Feet, stance: np.ndarray) -> RobotMotion:
    """Sink the pelvis, gently, wherever a standing foot is out of reach."""
    legs, excess = _legs(motion, feet)
    steepness = np.maximum(-legs[..., 2] / length(legs), 0.5)
    standing = np.pad(stance, ((0, 1), (0, 0))) | np.pad(stance, ((1, 0), (0, 0)))
    needed = np.maximum((excess + 3 * _SOFT_REACH) / steepness * standing, 0).max(1)
    width = 2 * round(0.15 * motion.fps) + 1
    drop = uniform_filter1d(uniform_filter1d(maximum_filter1d(needed, 2 * width - 1), width), width)  # never too little
    return replace(motion, position=motion.position - drop[:, None] * [0, 0, 1])


def leg_goal(motion: RobotMotion, feet: Feet) -> Goal:
    """Follow the feet, drawn in where they are out of reach, and otherwise keep the motion's joint angles."""
    legs, excess = _legs(motion, feet)
    drawn_in = legs * (_SOFT_REACH * np.logaddexp(0, excess / _SOFT_REACH) / length(legs))[..., None]
    to_pelvis = Rotation.from_quat(motion.orientation).inv().as_matrix()[:, None]
    rotations, weights = np.tile(np.eye(3), (len(motion), len(SITES), 1, 1)), np.zeros(len(SITES))
    rotations[:, FEET], weights[list(FEET)] = to_pelvis @ feet.rotations, 2.0
    places = rotate(to_pelvis, feet.contacts() - drawn_in - motion.position[:, None])
    return Goal(rotations, weights, feet.sole.contact(feet.rotations), places, motion.joints, 0.02)


def stand(motion: RobotMotion, feet: Feet, stance: np.ndarray) -> list[RobotMotion]:
    """The motion with its legs on these feet, without the parts in which they still slip or a joint jumps."""
    motion = lower_pelvis(motion, feet, stance)
    goal, start = leg_goal(motion, feet), motion.joints.copy()
    for hip, knee, ankle in ((0, 3, 4), (6, 9, 10)):  # a straight leg is a singular place to start from
        start[:, [hip, knee, ankle]] += np.maximum(0.4 - start[:, [knee]], 0) * [-0.5, 1, -0.5]
    motion = _solve_legs(replace(motion, joints=start), goal, steps=4)

    # An ankle near its limit tilts the foot, which then rolls over another point.
    reached = stop_slip(g1_feet(motion), stance)
    motion = lower_pelvis(motion, reached, stance)
    goal = replace(leg_goal(motion, reached), rotations=goal.rotations, posture=goal.posture)
    motion = _solve_legs(motion, goal, steps=2)
    slipping = stance & (length(g1_feet(motion).slip()) > LARGEST_SLIP)
    return [part for steady in cut(motion, slipping.any(1)) for part in cut_at_glitches(steady)]


def _solve_legs(motion: RobotMotion, goal: Goal, steps: int) -> RobotMotion:
    legs = g1_kinematics().solve(motion.joints, goal, steps)[:, :_LEG_JOINTS]
    return replace(motion, joints=np.hstack([legs, motion.joints[:, _LEG_JOINTS:]]))


def _legs(motion: RobotMotion, feet: Feet) -> tuple[np.ndarray, np.ndarray]:
    """The vectors from hips to ankles in the world, and by how much they exceed a leg's reach."""
    pelvis = Rotation.from_quat(motion.orientation).as_matrix()[:, None]
    legs = feet.positions + ANKLE_LINK * feet.rotations[..., 2] - motion.position[:, None] - rotate(pelvis, HIPS)
    x, y, z = np.moveaxis(rotate(pelvis.swapaxes(2, 3), legs), -1, 0)
    return legs, np.hypot(np.hypot(x, z) - _HIP_LINK, y) + _HIP_LINK - LEG_REACH

"""From a source's poses to the path of the robot's base: on its clock, level and in metres.

The robot's own sensors are imperfect too. So what is found is applied only where it differs from the usual value by
more than they could explain, and an exact reference is left exactly as it is.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.references.links import candidate_links, link_in_imu
from g1_inertial_encoder.bags.references.options import UNITS, UP_AXES, ReferenceOptions
from g1_inertial_encoder.bags.references.placement import FEWEST_TRIPLES, Placement, Pushes, UnitRange
from g1_inertial_encoder.bags.references.poses import Poses
from g1_inertial_encoder.bags.references.reference import Reference, difference_span, interpolate, usual_step
from g1_inertial_encoder.bags.references.sensed import Sensed
from g1_inertial_encoder.bags.references.source import ReferenceSource
from g1_inertial_encoder.bags.references.turning import NO_FIT, TurnFit, Turns
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.rotations import EYE, level_axes, without_flips

# What the robot's own sensors may be wrong by
_OFFSET_WITHIN, _LEVER_WITHIN, _UNIT_WITHIN = 0.008, 0.03, 0.25  # s, m and a share
_ROTATION_WITHIN, _UP_WITHIN, _HEADING_WITHIN = math.radians(2.0), math.radians(0.7), math.radians(5)
# Sigmas beyond which the motion has left a thing undetermined
_VAGUE_OFFSET, _VAGUE_LEVER, _VAGUE_UNIT = 0.02, 0.04, 0.1
_VAGUE_ROTATION, _VAGUE_UP = math.radians(3), math.radians(1)
_UNIT_SIGMAS, _WIDEST_MARGIN = 3.0, 30.0  # by which a unit is ruled out; the log of a factor that rules out none
_TILT_SIGMAS, _LEVER_SIGMAS = 2.5, 2.8  # hold 95 % of an error about two axes, and along three
_SLOW_STEP, _SLOW_SHARE = 0.015, 0.4  # s between samples; of TurnFit.unexplained
_WIDEST_RANGE = 3.0  # the ratio of a UnitRange's ends, beyond which it does not confirm metres

_OTHER_CLOCK = 0.5  # s by which a topic's stamps differ from the robot's, by the recorder's clock
_CLOSE_FIT, _LOOSE_FIT = 0.25, 0.7  # TurnFit.unexplained
_BETTER = 0.8  # of the misfit, for another link or a far offset to be preferred
_CLEAR_TURNS = math.radians(1)  # of the link, which any reference must show
# Two runs of one controller sway alike, and only longer turns tell them apart. Those may differ by an angle, by a share
# for the gyro's scale, and by the short turns' misfit, which is noise.
_COURSE_SPAN, _COURSE_WITHIN, _COURSE_SHARE = 4.0, math.radians(2), 0.04
_SLOW_GROWTH = 4.0  # of that noise from a short turn to a long one, where it is a slow gyro's random walk
_SETTLING = math.radians(0.2)  # smaller turns are those of a robot that settles, too smooth to show an offset
_LEVEL_WITHIN, _LARGEST_UNPROVEN_TILT = 1e-4, math.radians(5)
_LARGEST_MISFIT = 0.3  # m/s, Placement.misfit


@dataclass
class Alignment:
    """How a source's poses relate to the robot."""

    source: str
    link: str  # that carries it
    offset: float = 0.0  # s added to its stamps
    unit: float = 1.0  # m
    up: np.ndarray = field(default_factory=lambda: EYE[2])  # in its fixed frame
    rotation: Rotation = field(default_factory=Rotation.identity)  # of its axes on the link
    lever: np.ndarray = field(default_factory=lambda: np.zeros(3))  # m: its origin on the link
    span: float = 0.0  # s over which the velocity is a mean; 0 for a twist
    found: list[str] = field(default_factory=list)  # corrections that no option asked for
    undetermined: list[str] = field(default_factory=list)  # what was taken to be as usual, or is only roughly known


def align(
    source: ReferenceSource, sensed: Sensed, body: Body, options: ReferenceOptions, robot_lag: float = 0.0
) -> tuple[Reference, Alignment]:
    """`robot_lag` is how far the robot's stamps are behind the recorder's clock."""
    raw, lag = source.result()
    poses, links = raw.valid().without_repeats(), candidate_links(body, source.frame, options.reference_link)
    alignment = Alignment(source.name, links[0])
    if lag is not None and abs(lag - robot_lag) > _OTHER_CLOCK:
        alignment.offset = lag - robot_lag

    has_attitude = poses.has_attitude
    fit = _fit_turns(alignment, poses, sensed, body, links, options) if has_attitude else NO_FIT
    _take_offset(alignment, fit, options)
    poses = replace(poses, stamp=poses.stamp + alignment.offset)
    poses = _during(poses, sensed, alignment)
    if has_attitude:
        _take_rotation(alignment, fit, _is_slow(sensed), options)
    else:
        poses = _with_imu_attitude(alignment, poses, sensed, body)
    is_fitted = fit.rotation_sigma < _VAGUE_ROTATION and options.reference_rotation is None
    mounted = fit if is_fitted else fit._replace(rotation=alignment.rotation, rotation_sigma=0.0)
    if (mounted.rotation * alignment.rotation.inv()).magnitude() > _ROTATION_WITHIN:  # more than the IMU's own tilt
        mounted = mounted._replace(rotation=alignment.rotation)
    _take_placement(alignment, poses, sensed, body, mounted, options)

    is_mounted_as_known = is_fitted or not has_attitude or options.reference_rotation is not None
    if not (is_mounted_as_known or options.reference_up) and alignment.up[2] < math.cos(_LARGEST_UNPROVEN_TILT):
        raise InputError(
            f"the reference {source.name} is tilted against the robot, which moves too little to tell why; "
            "record some walking, or give --reference-up and --reference-rotation"
        )
    return _of_base(alignment, replace(poses, position=alignment.unit * poses.position), sensed, body), alignment


def _fit_turns(
    alignment: Alignment, poses: Poses, sensed: Sensed, body: Body, links: list[str], options: ReferenceOptions
) -> TurnFit:
    """Chooses the link too."""
    best, course, fixed = NO_FIT, NO_FIT, options.reference_offset
    for link in links:
        turns = Turns(poses, sensed, link_in_imu(body, link, sensed.joints)[0])
        fit = turns.fit(alignment.offset if fixed is None else fixed, is_fixed=fixed is not None)
        if fixed is None and fit.unexplained > _CLOSE_FIT:
            far = turns.fit(turns.rough_offset())
            fit = far if far.unexplained < min(_BETTER**2 * fit.unexplained, _LOOSE_FIT) else fit
        if fit.unexplained < _BETTER * best.unexplained:
            best, alignment.link = fit, link
            course = turns.fit(fit.offset, is_fixed=True, span=_COURSE_SPAN)
        if best.unexplained < _CLOSE_FIT / 4:
            break
    if best.size > _CLEAR_TURNS and _is_planar(poses):
        raise InputError(
            f"the reference {alignment.source} is planar, as base_footprint's is, and so does not show how the pelvis "
            "moves; give the pelvis's own pose, perhaps as --reference tf:pelvis"
        )
    if best.unexplained > _LOOSE_FIT and best.size > _CLEAR_TURNS:
        raise InputError(
            f"the reference {alignment.source} does not turn as the robot does; check that it is of this run, that its "
            "quaternions are x y z w, and --reference-link and --reference-offset"
        )
    noise = best.misfit * (_SLOW_GROWTH if _is_slow(sensed) else 1)
    if _COURSE_WITHIN + _COURSE_SHARE * course.size + noise < course.misfit < math.inf:
        raise InputError(
            f"the reference {alignment.source} takes another course than the robot's gyro, by "
            f"{math.degrees(course.misfit):.0f}° in {_COURSE_SPAN:.0f} s; check that it is of this run"
        )
    if best.unexplained > _LOOSE_FIT:
        alignment.link = links[0]
        return NO_FIT
    if alignment.link != links[0]:
        alignment.found.append(f"it moves with {alignment.link}")
    return best


def _is_slow(sensed: Sensed) -> bool:
    """Whether the gyro aliases too."""
    return usual_step(sensed.stamp) > _SLOW_STEP


def _is_planar(poses: Poses) -> bool:
    """Whether it turns about one fixed axis alone."""
    turns = (poses.attitude * poses.attitude[0].inv()).as_quat()[:, :3]
    return bool(np.linalg.svd(turns, compute_uv=False)[1] < _LEVEL_WITHIN * math.sqrt(len(poses)))


def _take_offset(alignment: Alignment, fit: TurnFit, options: ReferenceOptions) -> None:
    if options.reference_offset is not None:
        alignment.offset = options.reference_offset
        return
    if fit.offset_sigma > _VAGUE_OFFSET or fit.size < _SETTLING:
        alignment.undetermined.append("time offset")
    elif alignment.offset or abs(fit.offset) > max(_OFFSET_WITHIN, 3 * fit.offset_sigma):
        alignment.offset = fit.offset
    if alignment.offset:
        alignment.found.append(f"its stamps were moved by {alignment.offset:+.3f} s")


def _during(poses: Poses, sensed: Sensed, alignment: Alignment) -> Poses:
    is_covered = sensed.covers(poses.stamp)
    if is_covered.sum() < FEWEST_TRIPLES:
        raise InputError(
            f"the reference {alignment.source} starts {poses.stamp[0] - sensed.stamp[0]:+.1f} s from the robot's data "
            "and covers too little of it; if it has another clock, give --reference-offset"
        )
    return poses[is_covered]


def _take_rotation(alignment: Alignment, fit: TurnFit, is_gyro_slow: bool, options: ReferenceOptions) -> None:
    if options.reference_rotation is not None:
        alignment.rotation = Rotation.from_euler("xyz", options.reference_rotation, degrees=True)
        return
    if fit.rotation_sigma > _VAGUE_ROTATION:
        alignment.undetermined.append("mounting rotation")
        return
    right_angles = Rotation.create_group("O")
    angles = (right_angles * fit.rotation.inv()).magnitude()
    # A slow gyro's aliasing repeats with each step, so that part of its misfit can pass for a rotation.
    explained = _ROTATION_WITHIN + 2 * fit.rotation_sigma
    is_square = angles.min() < explained + is_gyro_slow * _SLOW_SHARE * fit.unexplained
    if is_square and angles.min() > explained:
        alignment.undetermined.append("exact mounting rotation")
    alignment.rotation = right_angles[int(angles.argmin())] if is_square else fit.rotation
    if alignment.rotation.magnitude() > 1e-9:
        angle = math.degrees(alignment.rotation.magnitude())
        axis = _numbers(alignment.rotation.as_rotvec() / math.radians(angle), ".2f")
        alignment.found.append(f"its axes are turned by {angle:.1f}° about {axis} on {alignment.link}")


def _with_imu_attitude(alignment: Alignment, poses: Poses, sensed: Sensed, body: Body) -> Poses:
    """For a source of positions alone, as Unitree's simulator is."""
    if not sensed.orientation.any(axis=1).all():
        raise InputError(f"the reference {alignment.source} has no orientation, and the IMU has no quaternion to lend")
    alignment.found.append("it has no orientation, so the IMU's own quaternion stands in")
    imu = Rotation.from_quat(interpolate(poses.stamp, sensed.stamp, without_flips(sensed.orientation)))
    attitude = imu * link_in_imu(body, alignment.link, sensed.joints_at(poses.stamp))[0]
    pushes = _pushes(replace(poses, quaternion=attitude.as_quat()), sensed, body, alignment.link, Rotation.identity())
    heading = pushes.heading() if pushes else 0.0
    turn = Rotation.from_rotvec([0, 0, heading if abs(heading) > _HEADING_WITHIN else 0.0])
    return replace(poses, quaternion=(turn * attitude).as_quat())


def _pushes(poses: Poses, sensed: Sensed, body: Body, link: str, rotation: Rotation) -> Pushes | None:
    pushes = Pushes(poses, sensed)
    if len(pushes) < FEWEST_TRIPLES:
        return None
    joints = sensed.joints_at(pushes.poses.stamp)
    pushes.describe(pushes.poses.attitude * rotation.inv(), *link_in_imu(body, link, joints))
    return pushes


def _take_placement(
    alignment: Alignment, poses: Poses, sensed: Sensed, body: Body, fit: TurnFit, options: ReferenceOptions
) -> None:
    pushes = _pushes(poses, sensed, body, alignment.link, fit.rotation)
    _take_unit(alignment, pushes.unit() if pushes else UnitRange(1.0, 1.0, math.inf), options)
    unknown = Placement(np.zeros(3), np.full(3, math.inf), EYE[2], math.inf, 0.0)
    placement = pushes.placement(alignment.unit, fit.unexplained, fit.rotation_sigma) if pushes else unknown
    if placement.misfit > _LARGEST_MISFIT or alignment.unit < 0:
        raise InputError(
            f"the reference {alignment.source} does not move as the accelerometer says; check --reference-unit, "
            "that its quaternions are x y z w, and that they and its positions are in one right-handed frame"
        )
    _take_up(alignment, placement, options)
    _take_lever(alignment, placement, options)


def _take_unit(alignment: Alignment, unit: UnitRange, options: ReferenceOptions) -> None:
    """Metres, unless the data rules them out."""
    if options.reference_unit:
        alignment.unit = UNITS[options.reference_unit]
        return
    least, most = sorted((abs(unit.least), abs(unit.most)))
    margin = (1 + _UNIT_WITHIN) * math.exp(min(_UNIT_SIGMAS * unit.sigma, _WIDEST_MARGIN))
    names = [name for name, metres in UNITS.items() if least / margin < metres < most * margin]
    is_clear = unit.sigma < _VAGUE_UNIT
    if is_clear and (unit.least < 0 or not names):
        alignment.unit = math.copysign(math.sqrt(least * most), unit.least)
        alignment.found.append(f"its unit is {alignment.unit:.3g} m")
        is_known = most / least < 1 + _UNIT_WITHIN
    elif names and "m" not in names:
        # Trackers with other units are motion capture, whose positions are the exact side.
        name = min(names, key=lambda name: abs(math.log(UNITS[name] / least)))
        alignment.unit, is_known = UNITS[name], len(names) == 1
        alignment.found.append(f"its unit is {name}")
    else:
        is_known = names == ["m"] and most / least < _WIDEST_RANGE
    if not is_known:
        alignment.undetermined.append("unit")


def _take_up(alignment: Alignment, placement: Placement, options: ReferenceOptions) -> None:
    if options.reference_up:
        alignment.up = np.array(UP_AXES[options.reference_up], float)
        return
    if placement.up_sigma > _VAGUE_UP:
        alignment.undetermined.append("exact up direction")
    name = max(UP_AXES, key=lambda name: placement.up @ UP_AXES[name])
    tilt = math.acos(min(placement.up @ UP_AXES[name], 1.0))
    is_square = tilt < _UP_WITHIN + _TILT_SIGMAS * placement.up_sigma
    alignment.up = np.array(UP_AXES[name], float) if is_square else placement.up
    if name != "z" or not is_square:
        alignment.found.append(f"up is {name if is_square else _numbers(placement.up, '.3f')} in its frame")


def _take_lever(alignment: Alignment, placement: Placement, options: ReferenceOptions) -> None:
    if options.reference_lever is not None:
        alignment.lever = np.array(options.reference_lever, float)
        return
    is_known = placement.lever_sigmas < _VAGUE_LEVER
    if vague := [axis for axis, known in zip("xyz", is_known) if not known]:
        alignment.undetermined.append("lever arm" + (f" along {' and '.join(vague)}" if is_known.any() else ""))
    if (abs(placement.lever) > _LEVER_WITHIN + _LEVER_SIGMAS * placement.lever_sigmas).any():
        alignment.lever = placement.lever
        alignment.found.append(f"its origin is at {_numbers(placement.lever, '.3f')} m on {alignment.link}")


def _of_base(alignment: Alignment, poses: Poses, sensed: Sensed, body: Body) -> Reference:
    """The poses are on the robot's clock and in metres."""
    poses = poses.without_spikes()
    level = Rotation.from_matrix(level_axes(EYE, alignment.up) if alignment.up[2] >= 0 else _turned_over(alignment.up))
    attitude = level * poses.attitude * alignment.rotation.inv()
    position = level.apply(poses.position) - attitude.apply(alignment.lever)
    is_of_base = alignment.link == body.profile.base_frame
    if not is_of_base:
        link_attitude, link_origin = link_in_imu(body, alignment.link, sensed.joints_at(poses.stamp))
        imu_attitude = attitude * link_attitude.inv()
        attitude = imu_attitude * Rotation.from_matrix(body.imu_in_base[:3, :3].T)
        position = position - imu_attitude.apply(link_origin) - attitude.apply(body.imu_in_base[:3, 3])
    reference = Reference.of(poses.stamp, position, attitude)

    is_as_given = is_of_base and not alignment.lever.any() and alignment.rotation.magnitude() < 1e-9
    with_twist = reference.with_twist(alignment.unit * poses.twist) if is_as_given else None
    alignment.span = 0.0 if with_twist else difference_span(poses.stamp)
    return with_twist or reference


def _turned_over(up: np.ndarray) -> np.ndarray:
    """The shortest turn to level is not defined for a frame that is upside down, so it is rolled over first."""
    return level_axes(np.diag([1.0, -1.0, -1.0]), up)


def _numbers(vector: np.ndarray, form: str) -> str:
    return f"({', '.join(format(value, form) for value in vector.round(3) + 0.0)})"

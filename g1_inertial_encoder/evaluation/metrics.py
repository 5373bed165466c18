"""How far an estimate is from a reference."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.reference import Reference, interpolate
from g1_inertial_encoder.core import rotations
from g1_inertial_encoder.evaluation.track import Track

WARM_UP = 1.0  # s after the first sample, in which velocity errors do not count
LEAST_DISTANCE = 1.0  # m, below which errors per distance mean nothing
STRIDE = 1.0  # s between the points from which distance is summed, so that sway does not count as travel

# Key in summary.json: label, unit, definition.
FIGURES = {
    "ave": ("AVE", "m/s", "Mean length of the velocity error, after the first second."),
    "ate_gt": ("ATE_GT", "m", "RMS position error of the velocity integrated with the reference's attitude."),
    "ate_pred": ("ATE_Pred", "m", "The same with the integrated angular velocity, from the reference's first pose."),
    "ate": ("ATE", "m", "RMS error of the pose as published, with only its first position and heading aligned."),
    "encoder_ave": ("Encoder AVE", "m/s", "AVE of the encoder's own velocity, without the filter."),
    "encoder_ate_gt": ("Encoder ATE_GT", "m", "ATE_GT of the encoder's own velocity."),
    "encoder_ate_pred": ("Encoder ATE_Pred", "m", "ATE_Pred of the encoder's own velocity."),
    "relative_error": ("Relative error", "m/m", "Mean error of the displacement over each metre of the path."),
    "drift": ("Drift", "%", "Position error at the end, as a share of the distance."),
    "heading_drift": ("Heading drift", "°", "Heading error at the end; positive is to the left."),
    "height_drift": ("Height drift", "m", "Height error at the end; positive is too high."),
    "coverage": ("Coverage", "%", "Velocity components within 1.96 published sigmas of the reference; 95 is ideal."),
    "distance": ("Distance", "m", "Length of the reference's path, from points a second apart."),
}


def score(track: Track, truth: Reference, start: float, own: np.ndarray | None = None) -> dict[str, float]:
    """The figures of FIGURES, for a reference at the track's stamps and a first sample at `start`.

    `own` has a row of stamp and velocity for each of the encoder's tokens.
    """
    warm = track.stamp >= start + WARM_UP
    aligned = in_frame_of(track, truth)
    error = truth.position - aligned.position
    misalignment = Rotation.from_quat(aligned.orientation) * Rotation.from_quat(truth.orientation).inv()
    figures = velocity_figures(track.velocity, track, truth, warm)
    inside = abs(track.velocity - truth.velocity) < 1.96 * np.sqrt(track.velocity_variance)
    travelled = distance_along(truth)
    figures.update(
        ate=rms(error),
        heading_drift=np.degrees(np.unwrap(misalignment.as_rotvec()[:, 2])[-1]),
        height_drift=-error[-1, 2],
        coverage=100 * inside[warm].mean(),
        distance=travelled[-1],
    )
    if own is not None:
        figures.update(_encoder_figures(own, track, truth, warm))
    if travelled[-1] > LEAST_DISTANCE:
        starts = np.unique(travelled.searchsorted(np.arange(0, travelled[-1] - 1, 0.1)))
        ends = travelled.searchsorted(travelled[starts] + 1).clip(max=len(track) - 1)
        figures["relative_error"] = np.linalg.norm(displacement_error(track, truth, starts, ends), axis=1).mean()
        figures["drift"] = 100 * np.linalg.norm(error[-1]) / travelled[-1]
    return {name: float(figures[name]) for name in FIGURES if name in figures}


def velocity_figures(velocity: np.ndarray, track: Track, truth: Reference, warm: np.ndarray) -> dict[str, float]:
    """The three figures of the paper, for a velocity in the base frame at the track's stamps."""
    velocity = np.where(warm[:, None], velocity, truth.velocity)
    true_attitude, steps = Rotation.from_quat(truth.orientation), np.diff(track.stamp)[:, None]

    def drift(world_velocity: np.ndarray) -> float:
        error = world_velocity - true_attitude.apply(truth.velocity)
        return rms(np.vstack([np.zeros(3), np.cumsum((error[1:] + error[:-1]) / 2 * steps, axis=0)]))

    return {
        "ave": float(np.linalg.norm(velocity - truth.velocity, axis=1)[warm].mean()),
        "ate_gt": drift(true_attitude.apply(velocity)),
        "ate_pred": drift(_turned_by_gyro(velocity, track, true_attitude[0].as_matrix())),
    }


def _turned_by_gyro(vectors: np.ndarray, track: Track, attitude: np.ndarray) -> np.ndarray:
    turns, turned = np.zeros((2, len(track), 3))
    turns[1:] = (track.angular_velocity[1:] + track.angular_velocity[:-1]) / 2 * np.diff(track.stamp)[:, None]
    for start in range(0, len(track), 1024):  # in pieces, to keep an hour's matrices out of memory
        rows = slice(start, start + 1024)
        attitudes = attitude @ rotations.chain(rotations.exp(turns[rows]))
        turned[rows], attitude = np.einsum("nij,nj->ni", attitudes, vectors[rows]), attitudes[-1]
    return turned


def _encoder_figures(own: np.ndarray, track: Track, truth: Reference, warm: np.ndarray) -> dict[str, float]:
    """Tokens are too far apart to trace a gait, so it is their error that is carried between them."""
    own = own[truth.covers(own[:, 0]) & (own[:, 0] >= track.stamp[warm][0])]
    if not len(own):
        return {}
    error = own[:, 1:] - truth.at(own[:, 0]).velocity
    figures = velocity_figures(truth.velocity + interpolate(track.stamp, own[:, 0], error), track, truth, warm)
    figures["ave"] = float(np.linalg.norm(error, axis=1).mean())
    return {f"encoder_{name}": value for name, value in figures.items()}


def displacement_error(track: Track, truth: Reference, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Between pairs of rows, with the heading aligned at each start."""
    attitude, true_attitude = (Rotation.from_quat(each.orientation[starts]) for each in (track, truth))
    moved, truly_moved = (each.position[ends] - each.position[starts] for each in (track, truth))
    return heading_turn(true_attitude * attitude.inv()).apply(moved) - truly_moved


def in_frame_of(path: Track | Reference, other: Track | Reference) -> Reference:
    """`path`, moved and turned about the vertical to start with the position and heading of `other`."""
    attitude = Rotation.from_quat(path.orientation)
    turn = heading_turn(Rotation.from_quat(other.orientation[0]) * attitude[0].inv())
    position = other.position[0] + turn.apply(path.position - path.position[0])
    return Reference(path.stamp, position, (turn * attitude).as_quat(), path.velocity)


def heading_turn(nearly_vertical: Rotation) -> Rotation:
    return Rotation.from_rotvec(nearly_vertical.as_rotvec() * [0, 0, 1])


def distance_along(path: Track | Reference) -> np.ndarray:
    marks = np.unique([*path.stamp.searchsorted(np.arange(path.stamp[0], path.stamp[-1], STRIDE)), len(path) - 1])
    legs = np.linalg.norm(np.diff(path.position[marks], axis=0), axis=1)
    return np.interp(path.stamp, path.stamp[marks], np.r_[0, legs.cumsum()])


def rms(vectors: np.ndarray) -> float:
    return float(np.sqrt((vectors**2).sum(axis=1).mean()))

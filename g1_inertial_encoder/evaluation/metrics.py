"""How far an estimate is from a reference."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.references.reference import Reference, interpolate
from g1_inertial_encoder.evaluation.pairing import Pair
from g1_inertial_encoder.evaluation.track import Track
from g1_inertial_encoder.evaluation.travel import distance_along

WARM_UP = 1.0  # s after the first sample, in which velocity errors do not count
LEAST_DISTANCE = 1.0  # m, below which errors per distance mean nothing
SIGMAS_OF_95 = 1.96

# Key in summary.json: label, unit, definition.
FIGURES = {
    "ave": ("AVE", "m/s", "Mean length of the velocity error, after the first second."),
    "ate_gt": ("ATE_GT", "m", "RMS position error of the velocity integrated with the reference's attitude."),
    "ate_pred": ("ATE_Pred", "m", "The same with the integrated angular velocity, from the reference's first pose."),
    "ate": ("ATE", "m", "RMS error of the pose as published, with only its first position and heading aligned."),
    "encoder_ave": (
        "Encoder AVE",
        "m/s",
        "AVE of the encoder's unfiltered readings, from joints that the filter calibrates.",
    ),
    "encoder_ate_gt": ("Encoder ATE_GT", "m", "ATE_GT of those readings."),
    "encoder_ate_pred": ("Encoder ATE_Pred", "m", "ATE_Pred of those readings."),
    "relative_error": ("Relative error", "m/m", "Mean error of the displacement over each metre of the path."),
    "end_error": ("End error", "m", "Position error at the end."),
    "drift": ("Drift", "%", "The same, as a share of the distance."),
    "heading_drift": ("Heading drift", "°", "Heading error at the end; positive is to the left."),
    "height_drift": ("Height drift", "m", "Height error at the end; positive is too high."),
    "coverage": ("Coverage", "%", "Velocity components within 1.96 published sigmas of the reference; 95 is ideal."),
    "distance": ("Distance", "m", "Length of the reference's path, from points a second apart."),
}


def score(pair: Pair, start: float, own: np.ndarray | None = None) -> dict[str, float]:
    """The figures of FIGURES, for a first sample at `start`.

    `own` has a row of stamp and velocity for each of the encoder's tokens.
    """
    track, truth, warm = pair.track, pair.truth, pair.track.stamp >= start + WARM_UP
    shifts, turns = pose_errors(pair)
    inside = abs(track.velocity - truth.velocity) < SIGMAS_OF_95 * np.sqrt(track.velocity_variance)
    travelled = distance_along(truth, pair.is_hole)
    figures = velocity_figures(track.velocity, pair, warm)
    figures.update(
        ate=rms(shifts),
        end_error=float(np.linalg.norm(shifts[-1])),
        heading_drift=np.degrees(turns[-1]),
        height_drift=shifts[-1, 2],
        coverage=100 * inside[warm].mean(),
        distance=travelled[-1],
    )
    if own is not None:
        figures.update(_encoder_figures(own, pair, warm))
    if travelled[-1] > LEAST_DISTANCE:
        starts = np.unique(travelled.searchsorted(np.arange(0, travelled[-1] - 1, 0.1)))
        ends = travelled.searchsorted(travelled[starts] + 1).clip(max=len(track) - 1)
        figures["relative_error"] = np.linalg.norm(displacement_error(track, truth, starts, ends), axis=1).mean()
        figures["drift"] = 100 * figures["end_error"] / travelled[-1]
    return {name: float(figures[name]) for name in FIGURES if name in figures}


def pose_errors(pair: Pair) -> tuple[np.ndarray, np.ndarray]:
    """(n, 3) m on the axes of odom and (n,) rad of heading, with the first position and heading aligned."""
    truth = in_frame_of(pair.truth, pair.track)
    misalignment = Rotation.from_quat(pair.track.orientation) * truth.attitude.inv()
    return pair.track.position - truth.position, np.unwrap(misalignment.as_rotvec()[:, 2])


def velocity_figures(velocity: np.ndarray, pair: Pair, warm: np.ndarray) -> dict[str, float]:
    """The three figures of the paper, for a velocity in the base frame. No error builds up across a hole."""
    truth, true_attitude = pair.truth, pair.truth.attitude
    velocity = np.where(warm[:, None], velocity, truth.velocity)
    steps = (np.diff(truth.stamp) * ~pair.is_hole)[:, None]

    def drift(attitude: Rotation) -> float:
        error = attitude.apply(velocity) - true_attitude.apply(truth.velocity)
        return rms(np.vstack([np.zeros(3), np.cumsum((error[1:] + error[:-1]) / 2 * steps, axis=0)]))

    return {
        "ave": float(np.linalg.norm(velocity - truth.velocity, axis=1)[warm].mean()),
        "ate_gt": drift(true_attitude),
        "ate_pred": drift(true_attitude[0] * pair.by_gyro[0].inv() * pair.by_gyro),
    }


def _encoder_figures(own: np.ndarray, pair: Pair, warm: np.ndarray) -> dict[str, float]:
    """Tokens are too far apart to trace a gait, so it is their error that is carried between them."""
    truth = pair.truth
    own = own[truth.covers(own[:, 0]) & (own[:, 0] >= truth.stamp[warm][0])]
    if not len(own):
        return {}
    error = own[:, 1:] - truth.at(own[:, 0]).velocity
    figures = velocity_figures(truth.velocity + interpolate(truth.stamp, own[:, 0], error), pair, warm)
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


def rms(vectors: np.ndarray) -> float:
    return float(np.sqrt((vectors**2).sum(axis=1).mean()))

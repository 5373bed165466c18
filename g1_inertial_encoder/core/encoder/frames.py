"""Frames: the samples, about 100 a second, at which the legs are read. This is what the stance network sees of them."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from g1_inertial_encoder.core.strapdown import InertialTrack

FRAME_RATE = 100.0  # Hz. In a slower stream, every sample is a frame.
LONE_STEP = 0.0055  # s; a sample that comes this long after the one before is a frame, whenever it comes
_EARLY = 1e-4  # s, so that rounding cannot decide for a sample that lies on the boundary of two periods

# The columns of a frame's vectors. A link has four: its three axes, then its position from the IMU.
FEET_POSES, FEET_POSITIONS, BASE_AXES, ACCEL, FORCE_INTEGRAL = slice(0, 8), slice(3, 8, 4), slice(8, 11), 11, 12
FEET_FORWARDS, FEET_NORMALS = slice(0, 8, 4), slice(2, 8, 4)
VECTORS = 13
# The columns of a frame's context. The torques are those of a G1's legs, and 0 for any other body.
STEP, SAMPLE_STEP, ROUGHNESS, HAS_TORQUE, UP, LEG_TORQUES = 0, 1, 2, 3, slice(4, 7), slice(7, 19)
CONTEXT_COLUMNS = LEG_TORQUES.stop


def begins_period(time: np.ndarray, rate: float) -> np.ndarray:
    """(n - 1,) for each time but the first, whether it is the first in its period of 1 / rate."""
    periods = np.floor((time + _EARLY) * rate)
    return periods[1:] > periods[:-1]


def is_frame(time: np.ndarray) -> np.ndarray:
    """(n - 1,) for each time but the first."""
    return begins_period(time, FRAME_RATE) | (time[1:] - time[:-1] > LONE_STEP)


def frame_rows(time: np.ndarray) -> np.ndarray:
    """Of the frames, with the first time taken for one."""
    return np.concatenate([[True], is_frame(time)]).nonzero()[0]


def mean_forces(time: np.ndarray, integrals: np.ndarray) -> np.ndarray:
    """(n - 1, 3) the specific force in the gyro frame, from each of these rows of an InertialTrack to the next."""
    return (integrals[1:, :, 3] - integrals[:-1, :, 3]) / (time[1:] - time[:-1])[:, None]


def frame_context(
    frames: InertialTrack, sample_steps: np.ndarray, has_torque: ArrayLike, up: np.ndarray, leg_torques: ArrayLike
) -> np.ndarray:
    """(n - 1, CONTEXT_COLUMNS) for each frame but the first. The other arguments are for those frames, or for all."""
    context = np.empty((len(sample_steps), CONTEXT_COLUMNS))
    context[:, STEP] = frames.time[1:] - frames.time[:-1]
    context[:, SAMPLE_STEP] = sample_steps
    context[:, ROUGHNESS] = (frames.roughness[1:] - frames.roughness[:-1]) / sample_steps**2
    context[:, HAS_TORQUE] = has_torque
    context[:, UP] = up
    context[:, LEG_TORQUES] = leg_torques
    return context


def frame_vectors(frames: InertialTrack, feet: np.ndarray, base_axes: np.ndarray) -> np.ndarray:
    """(n, 3, VECTORS) in the gyro frame. `feet` (n, 3, 8) and `base_axes` (3, 3) are in the IMU's frame."""
    vectors = np.empty((len(feet), 3, VECTORS))
    vectors[:, :, FEET_POSES], vectors[:, :, BASE_AXES], vectors[:, :, ACCEL] = feet, base_axes, frames.accel
    vectors[:, :, :FORCE_INTEGRAL] = frames.rotation @ vectors[:, :, :FORCE_INTEGRAL]
    vectors[:, :, FORCE_INTEGRAL] = frames.integrals[:, :, 3]
    return vectors

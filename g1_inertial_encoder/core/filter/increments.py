"""What happened from each frame to the next, and how well that is known."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.stance_model import Stance
from g1_inertial_encoder.core.filter.supports import Points
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.health.clipping import is_clipped
from g1_inertial_encoder.core.strapdown import LONG_STEP, quaternion_is_live


@dataclass
class Increments(Block):
    """One row for each step. Vectors are in the gyro frame, and variances on the axes of odom."""

    step: np.ndarray  # (n,) s
    rotation_integral: np.ndarray  # (n, 3, 3) over time, which is how the IMU's biases add up
    force_share: np.ndarray  # (n,) of the accelerometer that is believed
    force_integral: np.ndarray  # (n, 3) m/s, times that share
    handover: np.ndarray  # (n, 3) m, with no calibration
    handover_jacobian: np.ndarray  # (n, 3, parameters) to the calibration
    turn_variance: np.ndarray  # (n, 3), on the IMU's axes
    velocity_variance: np.ndarray  # (n, 3)
    slip_variance: np.ndarray  # (n, 3)
    drift_variance: np.ndarray  # (n, 3) of the position, with the foothold carried along
    is_clipped: np.ndarray  # (n,) the gyro, at the step's end


def increments(frames: Frames, handovers: Points, is_slow: np.ndarray, tuning: Tuning) -> Increments:
    """From the first frame on. `is_slow` says for each step whether the stream is."""
    stance, steps = frames.stance[1:], frames.time[1:] - frames.time[:-1]
    gained = frames.integrals[1:] - frames.integrals[:-1]
    share = stance[:, Stance.FORCE_SHARE]
    velocity_walk = steps[:, None] * tuning.velocity_walk**2
    sample_steps, is_fast = frames.sample_step[1:, None], ~is_slow[:, None]
    velocity_inflation = np.where(is_fast, tuning.velocity_inflation, 1.0)
    slip_variance, inflated = stance[:, Stance.SLIP_VARIANCE], tuning.slip_inflation**2
    clipped = is_clipped(frames.gyro[1:], frames.gyro[0])
    turn_variances = _turn_variances(frames, steps, tuning)
    if clipped is not None:
        turn_variances[clipped] += (tuning.clipped_rate * steps[clipped, None]) ** 2
    return Increments(
        step=steps,
        rotation_integral=gained[:, :, :3],
        force_share=share,
        force_integral=share[:, None] * gained[:, :, 3] + stance[:, Stance.FORCE_SHIFT],
        handover=handovers.nominal,
        handover_jacobian=handovers.jacobian,
        turn_variance=turn_variances,
        velocity_variance=velocity_inflation**2 * stance[:, Stance.VELOCITY_VARIANCE] + velocity_walk,
        slip_variance=np.where(is_fast, inflated, 1.0) * slip_variance,
        # A slow stream's velocity needs a firm foothold, but its feet slip no less. A gap's variance needs no help.
        drift_variance=np.where(is_fast | (sample_steps > LONG_STEP), 0.0, inflated) * slip_variance,
        is_clipped=np.zeros(len(steps), bool) if clipped is None else clipped,
    )


def turn_sigma_across(seconds: float, by_quaternion: bool, tuning: Tuning) -> float:
    """Of the turn over a gap."""
    return tuning.gap_turn_by_quaternion if by_quaternion else tuning.gap_turn_rate * seconds


def _turn_variances(frames: Frames, steps: np.ndarray, tuning: Tuning) -> np.ndarray:
    gyro, sample_steps = frames.gyro, frames.sample_step[1:, None]
    rate_squared = (gyro[1:] * gyro[1:]).sum(axis=1, keepdims=True)
    variances = steps[:, None] * (np.square(tuning.gyro_noise) + tuning.gyro_noise_per_rate**2 * rate_squared)
    # What happened between two samples is unknown, the more so the further apart they are in time and value.
    variances += (tuning.gyro_roughness * sample_steps**2 * (gyro[1:] - gyro[:-1]) / steps[:, None]) ** 2
    for row in np.flatnonzero(sample_steps > LONG_STEP):
        by_quaternion = quaternion_is_live(*frames.orientation[row : row + 2])
        variances[row] = turn_sigma_across(steps[row], by_quaternion, tuning) ** 2
    return variances

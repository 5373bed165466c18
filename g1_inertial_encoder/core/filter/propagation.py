"""The IMU carries the state forward. docs/filter.md derives the transition."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.encoder.model import SLOW_ERROR_SECONDS
from g1_inertial_encoder.core.filter.kalman import Prediction
from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.rotations import EYE, skew
from g1_inertial_encoder.core.strapdown import GRAVITY, InertialTrack

GRAVITY_VECTOR = np.array([0.0, 0.0, -GRAVITY])
GRAVITY_SKEW = skew(GRAVITY_VECTOR)
_SLOW_ERROR_RATES = 1 / np.array(SLOW_ERROR_SECONDS)
_AXES = np.arange(3)


@dataclass
class Increments(Block):
    """What happened over each of some steps in a row."""

    step: np.ndarray  # (n,) s
    integrals: np.ndarray  # (n, 3, 4) what InertialTrack.integrals gained
    velocity_variance: np.ndarray  # (n, 3) of the accelerometer's integral, on the axes of odom
    turn_variance: np.ndarray  # (n, 3) of the gyro's integral, on the IMU's axes


def coast(state: State, time: np.ndarray, integrals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By the IMU alone, at one or many nearby times with those values of InertialTrack.integrals.

    Gives the rotation vector by which `odom_from_gyro` has turned by then, and the velocity.
    """
    gained = state.odom_from_gyro @ (integrals - state.now.integrals)
    rotation_integral, force_integral = gained[..., :3], gained[..., 3]
    turn = rotation_integral @ -state.gyro_bias
    # The turn grows evenly, so the force, which is mostly the reaction to gravity, has met half of it.
    gravity = GRAVITY_VECTOR - 0.5 * turn @ GRAVITY_SKEW
    elapsed = (time - state.now.time)[..., None]
    return turn, state.velocity + force_integral - rotation_integral @ state.accel_bias + elapsed * gravity


def predict(state: State, increments: Increments, end: InertialTrack, walk_variances: np.ndarray) -> Prediction:
    """From `state.now` over the increments to the sample `end`."""
    steps = increments.step
    elapsed = steps.cumsum()
    duration = elapsed[-1]
    remaining = duration - elapsed + 0.5 * steps  # from the middle of each step

    integrals = state.odom_from_gyro @ increments.integrals
    rotation_integrals = integrals[:, :, :3]
    turns = rotation_integrals @ -state.gyro_bias
    turned = turns.cumsum(axis=0) - 0.5 * turns  # until the middle of each step
    forces = integrals[:, :, 3] - rotation_integrals @ state.accel_bias
    gains = forces + (skew(turned) @ forces[:, :, None])[:, :, 0] + steps[:, None] * GRAVITY_VECTOR
    displacement = duration * state.velocity + remaining @ gains
    kept = np.exp(-duration * _SLOW_ERROR_RATES)

    predicted = replace(
        state,
        now=end,
        odom_from_gyro=pin.exp3(turns.sum(axis=0)) @ state.odom_from_gyro,
        velocity=state.velocity + gains.sum(axis=0),
        position=state.position + displacement,
        slow_error=kept * state.slow_error,
        quaternion_frame=state.quaternion_frame @ pin.exp3(duration * state.quaternion_drift * EYE[2]),
    )

    # How an error in the attitude, made in the middle of each step, has spread by the end.
    velocities = state.velocity + gains.cumsum(axis=0) - 0.5 * gains
    spread = np.empty((len(steps), Error.POSITION.stop, 3))
    spread[:, Error.ATTITUDE] = EYE
    spread[:, Error.VELOCITY] = skew(velocities + remaining[:, None] * GRAVITY_VECTOR)
    spread[:, Error.POSITION] = 0.5 * remaining[:, None, None] ** 2 * GRAVITY_SKEW
    motion = slice(0, Error.POSITION.stop)

    transition = np.eye(state.error_size)
    transition[Error.VELOCITY, Error.ATTITUDE] = duration * GRAVITY_SKEW
    transition[Error.POSITION, Error.ATTITUDE] = skew(0.5 * duration**2 * GRAVITY_VECTOR - displacement)
    transition[Error.POSITION, Error.VELOCITY] = duration * EYE
    transition[motion, Error.GYRO_BIAS] = -(spread @ rotation_integrals).sum(axis=0)
    transition[Error.VELOCITY, Error.ACCEL_BIAS] = -rotation_integrals.sum(axis=0)
    transition[Error.POSITION, Error.ACCEL_BIAS] = -np.einsum("n,nij->ij", remaining, rotation_integrals)
    transition[Error.SLOW_ERROR, Error.SLOW_ERROR] *= kept
    transition[Error.QUATERNION_HEADING, Error.QUATERNION_DRIFT] = duration

    variances = duration * walk_variances
    variances[Error.SLOW_ERROR] = 1 - kept**2
    variances[Error.VELOCITY] = increments.velocity_variance.sum(axis=0)
    variances[Error.POSITION] = (remaining**2 + steps**2 / 12) @ increments.velocity_variance
    process_noise = np.diag(variances)
    shared = remaining @ increments.velocity_variance
    process_noise[Error.VELOCITY, Error.POSITION][_AXES, _AXES] = shared
    process_noise[Error.POSITION, Error.VELOCITY][_AXES, _AXES] = shared
    from_gyro = spread @ predicted.attitude * np.sqrt(increments.turn_variance)[:, None]
    process_noise[motion, motion] += np.einsum("nia,nja->ij", from_gyro, from_gyro)
    return Prediction(predicted, transition, process_noise)

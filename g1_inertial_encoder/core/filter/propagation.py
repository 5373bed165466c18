"""The IMU carries the state forward, and the foothold stays behind. docs/filter.md derives the transition."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.encoder.model import SLOW_ERROR_SECONDS
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.filter.increments import Increments
from g1_inertial_encoder.core.filter.kalman import Prediction
from g1_inertial_encoder.core.filter.state import GRAVITY_VECTOR, Error, State
from g1_inertial_encoder.core.rotations import EYE, skew

GRAVITY_SKEW = skew(GRAVITY_VECTOR)
_PIVOTING_SECONDS = 300.0  # feet that bear a gait turn a little, the same way for as long as that gait lasts
_SLOW_ERROR_RATES = 1 / np.array([*SLOW_ERROR_SECONDS, _PIVOTING_SECONDS])
_MOTION = slice(0, Error.FOOTHOLD.stop)  # the errors that the IMU's noise reaches
_SHIFT = np.kron([[0], [0], [1], [-1]], EYE)  # how they change if the IMU is misplaced
_PUSH = np.kron([[0], [1], [0], [0]], EYE)  # and if its velocity is wrong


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


def predict(state: State, increments: Increments, end: Frames, walk_variances: np.ndarray) -> Prediction:
    """From `state.now` over the increments to the frame `end`. Arrays here have one row for each step."""
    steps, odom_from_gyro = increments.step, state.odom_from_gyro
    duration = steps.sum()
    remaining = _from_middle_on(steps)
    believed_steps = increments.force_share * steps

    rotation_integrals = odom_from_gyro @ increments.rotation_integral
    believed_rotations = increments.force_share[:, None, None] * rotation_integrals
    turns = rotation_integrals @ -state.gyro_bias
    turn = turns.sum(axis=0)
    turned = EYE + skew(turn - _from_middle_on(turns))  # until the middle of the step

    forces = increments.force_integral @ odom_from_gyro.T - believed_rotations @ state.accel_bias
    gains = (turned @ forces[:, :, None])[:, :, 0] + believed_steps[:, None] * GRAVITY_VECTOR
    velocity = state.velocity + gains.sum(axis=0)
    velocities = velocity - _from_middle_on(gains)
    displacements = steps[:, None] * velocities
    displacement = displacements.sum(axis=0)

    handovers = increments.handover + increments.handover_jacobian @ state.calibration.vector
    foothold_changes = (turned @ odom_from_gyro @ handovers[:, :, None])[:, :, 0] - displacements
    foothold = state.foothold + foothold_changes.sum(axis=0)
    kept = np.exp(-duration * _SLOW_ERROR_RATES)
    predicted = replace(
        state,
        now=end,
        odom_from_gyro=pin.exp3(turn) @ odom_from_gyro,
        velocity=velocity,
        position=state.position + displacement,
        foothold=foothold,
        slow_error=kept * state.slow_error,
        quaternion_frame=state.quaternion_frame @ pin.exp3(duration * state.quaternion_drift * EYE[2]),
    )

    # How the errors at the end depend on a push, and on a turn, in the middle of each step.
    from_push = _PUSH + remaining[:, None, None] * _SHIFT
    gravity_gains = believed_steps[:, None, None] * from_push @ GRAVITY_SKEW
    from_turn = from_push @ skew(velocities) + _from_middle_on(gravity_gains)
    from_turn[:, Error.ATTITUDE] = EYE
    from_turn[:, Error.POSITION] -= skew(_from_middle_on(displacements))
    from_turn[:, Error.FOOTHOLD] += skew(foothold - _from_middle_on(foothold_changes))

    transition = np.eye(state.error_size)
    transition[_MOTION, Error.ATTITUDE] += gravity_gains.sum(axis=0)
    transition[Error.POSITION, Error.ATTITUDE] -= skew(displacement)
    transition[_MOTION, Error.VELOCITY] += duration * _SHIFT
    transition[_MOTION, Error.GYRO_BIAS] = -(from_turn @ rotation_integrals).sum(axis=0)
    transition[_MOTION, Error.ACCEL_BIAS] = -(from_push @ believed_rotations).sum(axis=0)
    transition[Error.FOOTHOLD, Error.CALIBRATION] = odom_from_gyro @ increments.handover_jacobian.sum(axis=0)
    transition[Error.SLOW_ERROR, Error.SLOW_ERROR] *= kept
    transition[Error.QUATERNION_HEADING, Error.QUATERNION_DRIFT] = duration

    variances = duration * walk_variances
    variances[Error.FOOTHOLD] = increments.slip_variance.sum(axis=0)
    variances[Error.POSITION] = increments.drift_variance.sum(axis=0)
    variances[Error.SLOW_ERROR] = 1 - kept**2
    process_noise = np.diag(variances)
    velocity_sigmas = np.sqrt(increments.velocity_variance)[:, None]
    sources = (
        from_turn @ predicted.attitude * np.sqrt(increments.turn_variance)[:, None],
        from_push * velocity_sigmas,
        steps[:, None, None] / np.sqrt(12) * _SHIFT * velocity_sigmas,  # from not knowing when in the step it came
    )
    noise_jacobian = np.concatenate(sources).transpose(1, 0, 2).reshape(_MOTION.stop, -1)
    process_noise[_MOTION, _MOTION] += noise_jacobian @ noise_jacobian.T
    return Prediction(predicted, transition, process_noise)


def _from_middle_on(values: np.ndarray) -> np.ndarray:
    """For each step, half of its own value and all of the later ones."""
    return values[::-1].cumsum(axis=0)[::-1] - 0.5 * values

"""The encoder's reading of one token: the IMU's velocity, and the gyro frame's drift about the vertical.

Both come from parts of the body that rest. With rho the resting point seen from the IMU, on the token's level axes:

    velocity read = velocity + accel_delay * acceleration + rho x gyro bias + what the calibration still gets wrong
    drift read    = the gyro bias's vertical part + the pivoting of the feet

Each also has a slow error, of the size that the encoder states.
"""

from __future__ import annotations

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.body.calibration import JOINT_PARAMETERS, MOUNTING
from g1_inertial_encoder.core.body.joint_errors import JointErrors
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.stance_model import Stance
from g1_inertial_encoder.core.encoder.tokenizer import KNOT_SPAN, KNOTS
from g1_inertial_encoder.core.encoder.transport import FORCE, RATE
from g1_inertial_encoder.core.filter.kalman import Measurement
from g1_inertial_encoder.core.filter.propagation import GRAVITY_SKEW, coast
from g1_inertial_encoder.core.filter.state import GRAVITY_VECTOR, Error, State
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.rotations import cross, skew

_VELOCITY_ROWS, _DRIFT_ROW = slice(0, 3), 3
_DERIVATIVE_ALONG_KNOTS = np.gradient(np.eye(KNOTS), KNOT_SPAN, axis=0)


def encoder_reading(
    state: State, read: ReadToken, to_calibration: np.ndarray, coasting: float, tuning: Tuning
) -> Measurement:
    """The token lies a little before `state.now`. The two functions below give `to_calibration` and `coasting`."""
    reading, token, pooled = read.reading, read.token, read.window[1:-1]

    # The reading is a weighted mean over the token's samples, so the state is taken back to the same mean.
    weights = read.weights
    age = weights @ (state.now.time - pooled.time)
    integrals = (weights @ pooled.integrals.reshape(-1, 12)).reshape(3, 4)
    turn, velocity = coast(state, state.now.time - age, integrals)
    level_from_odom = token.level @ (pin.exp3(turn) @ state.odom_from_gyro).T
    swept = state.odom_from_gyro @ (state.now.integrals - integrals)[:, :3]  # how the biases add up since
    level_from_imu = token.level @ pooled.rotation[len(pooled) // 2]
    acceleration = reading.knot_shares @ token.values[:, :, FORCE, 0] + level_from_odom @ GRAVITY_VECTOR

    H = np.zeros((4, state.error_size))
    H[_VELOCITY_ROWS, Error.VELOCITY] = level_from_odom
    H[_VELOCITY_ROWS, Error.ATTITUDE] = -age * level_from_odom @ GRAVITY_SKEW
    H[_VELOCITY_ROWS, Error.ACCEL_BIAS] = level_from_odom @ swept
    H[_VELOCITY_ROWS, Error.GYRO_BIAS] = skew(reading.points.sum(axis=(0, 2))) @ level_from_imu
    H[_VELOCITY_ROWS, Error.CALIBRATION] = to_calibration
    H[_VELOCITY_ROWS, Error.ACCEL_DELAY] = acceleration
    H[_DRIFT_ROW, Error.GYRO_BIAS] = level_from_imu[2]
    H[:, Error.STATED_SLOW_ERROR] = np.diag(reading.slow_error)
    H[_DRIFT_ROW, Error.PIVOTING] = tuning.pivoting

    predicted = H[:, Error.GYRO_BIAS] @ state.gyro_bias + H[:, Error.SLOW_ERROR] @ state.slow_error
    predicted[_VELOCITY_ROWS] += level_from_odom @ velocity + state.calibration.accel_delay * acceleration
    predicted[_VELOCITY_ROWS] += to_calibration @ (state.calibration.vector - read.calibration.vector)

    # The gyro's bias has a small part in taking the velocity back, too.
    H[_VELOCITY_ROWS, Error.GYRO_BIAS] += level_from_odom @ (skew(velocity) - 0.5 * age * GRAVITY_SKEW) @ swept

    variances = (tuning.reading_inflation * reading.noise) ** 2
    variances[_VELOCITY_ROWS] += coasting
    variances[_DRIFT_ROW] += tuning.drift_noise**2
    return Measurement(reading.measured - predicted, H, np.diag(variances))


def coasting_variance(state: State, read: ReadToken, frames: Frames) -> float:
    """Of taking the velocity back to the reading's samples by the raw IMU, through these frames."""
    stance = frames.stance[1:]
    gains = np.diff(frames.time)[:, None] * (frames.force[1:] + GRAVITY_VECTOR @ state.odom_from_gyro)
    disbelieved = (1 - stance[:, Stance.FORCE_SHARE, None]) * gains - stance[:, Stance.FORCE_SHIFT]
    variances = (stance[:, Stance.VELOCITY_VARIANCE] + disbelieved**2).mean(axis=1)
    weights = read.reading.knot_shares @ read.token.weights
    shares_before = np.interp(frames.time[1:], read.window.time[1:-1], weights.cumsum(), left=0.0)
    return variances @ shares_before**2


def calibration_jacobian(read: ReadToken, body: Body, joint_errors: JointErrors) -> np.ndarray:
    """(3, parameters) how the velocity read changes with what the token's calibration left of each parameter.

    A joint's error moves the resting point along that joint's screw, and the reading by minus the rate of that.
    """
    reading, token, window, signals = read.reading, read.token, read.window, read.signals.values
    weights, pooled = token.weights, window[1:-1]
    velocity_skew = skew(reading.measured[_VELOCITY_ROWS])

    # Each of these has one row for each knot.
    signal_rates = (signals[2:] - signals[:-2]) / (window.time[2:] - window.time[:-2])[:, None, None]
    level_from_imu = token.level @ (weights @ pooled.rotation.reshape(-1, 9)).reshape(KNOTS, 3, 3)
    screws = level_from_imu[:, None] @ body.joint_screws(weights @ pooled.joints)
    screw_rates = (_DERIVATIVE_ALONG_KNOTS @ screws.reshape(KNOTS, -1)).reshape(screws.shape)
    shares = (reading.resting @ body.moved_by)[:, None]  # of the resting that each joint moves
    points = reading.points @ body.moved_by

    def motion_of_points(screws: np.ndarray) -> np.ndarray:
        return screws[:, 0] * shares + cross(screws[:, 1], points)

    displacements = motion_of_points(screws)
    displacement_rates = motion_of_points(screw_rates) + velocity_skew @ screws[:, 1] * shares
    to_coefficients = -np.einsum("kij,ksj->isj", displacements, np.tensordot(weights, signal_rates, 1))
    to_coefficients -= np.einsum("kij,ksj->isj", displacement_rates, np.tensordot(weights, signals[1:-1], 1))

    # A wrong mounting turns both the legs' velocity and the lever that the gyro swings.
    swinging = skew(reading.points.sum(axis=2)) @ skew(token.values[:, :, RATE, 0])
    turning = velocity_skew * reading.resting.sum(axis=1)[:, None, None]

    jacobian = np.zeros((3, len(read.calibration.vector)))
    jacobian[:, MOUNTING] = ((swinging - turning) @ level_from_imu).sum(axis=0)
    jacobian[:, JOINT_PARAMETERS] = joint_errors.to_parameters(to_coefficients)
    return jacobian

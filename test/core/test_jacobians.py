"""Every Jacobian against finite differences, in the midst of a walk that turns."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pinocchio as pin
import pytest
from gait import gait
from scipy.spatial.transform import Rotation
from squats import BODY

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.joint_errors import JointErrors, joint_signals
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.contact_model import ContactModel
from g1_inertial_encoder.core.encoder.legs import LegReader
from g1_inertial_encoder.core.encoder.model import Encoder, Reading
from g1_inertial_encoder.core.encoder.reader import TokenReader
from g1_inertial_encoder.core.encoder.stance import StanceReader
from g1_inertial_encoder.core.encoder.stance_model import Stance, StanceModel
from g1_inertial_encoder.core.encoder.tokenizer import KNOTS
from g1_inertial_encoder.core.encoder.transport import AXES, RATE, RELATIVE_POSITION, RELATIVE_VELOCITY
from g1_inertial_encoder.core.filter import prior
from g1_inertial_encoder.core.filter.base import Base
from g1_inertial_encoder.core.filter.correction import Correction
from g1_inertial_encoder.core.filter.increments import increments
from g1_inertial_encoder.core.filter.instants import Timetable
from g1_inertial_encoder.core.filter.measurements.encoder_reading import calibration_jacobian, encoder_reading
from g1_inertial_encoder.core.filter.measurements.foothold import foothold
from g1_inertial_encoder.core.filter.measurements.imu_quaternion import imu_quaternion
from g1_inertial_encoder.core.filter.measurements.level_floor import level_floor
from g1_inertial_encoder.core.filter.measurements.planted_feet import planted_feet
from g1_inertial_encoder.core.filter.origin import Origin, moved
from g1_inertial_encoder.core.filter.output import Output
from g1_inertial_encoder.core.filter.propagation import predict
from g1_inertial_encoder.core.filter.state import Error
from g1_inertial_encoder.core.filter.supports import supports
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.stages import finish
from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.core.strapdown import integrate

TUNING, JOINT_ERRORS, IDEAL = Tuning(), JointErrors(BODY), Calibration.ideal(BODY)
CALIBRATION_SIGMAS = prior.calibration_sigmas(BODY, TUNING).vector
SOLE = np.array([0.05, 0, -0.035])


@lru_cache(maxsize=None)
def stretch(start=2.8):
    """0.16 s in which the weight goes from one foot to the other: its samples, its frames, and up."""
    walk = gait()
    track = integrate(walk.samples(time=np.arange(start, start + 0.165, 0.004), noise=0))
    legs, up = LegReader(BODY, ContactModel(), track[:1]), walk.truth(track.time[:1]).attitude.inv().apply([0, 0, 1])[0]
    reader = StanceReader(BODY, StanceModel(), legs.newest)
    legs.add(track[1:])
    reader.add(legs.read())
    frames = reader.read(np.inf, up)
    frames.stance[:, Stance.FORCE_SHARE] = np.linspace(0.6, 1, len(frames))
    return track, frames[1:], up


def state_at(row):
    """Nothing in it is zero or along an axis."""
    _, frames, up = stretch()
    state = prior.first_state(BODY, frames[row], up, IDEAL)
    error = np.random.default_rng(0).normal(size=state.error_size) * sizes()
    error[Error.HEADING], error[Error.VELOCITY] = 2.0, [-0.3, 0.5, 0.1]
    error[Error.TILT] *= 0.1
    return state.plus(error)


def sizes():
    """A typical error of each part."""
    sigmas = np.concatenate([np.full(Error.CALIBRATION.start, 0.05), CALIBRATION_SIGMAS])
    sigmas[Error.GYRO_BIAS], sigmas[Error.QUATERNION_DRIFT] = 0.005, 0.001
    return sigmas


def minus(state, other):
    """The error for which other.plus(error) is state."""
    turn, error = state.odom_from_gyro @ other.odom_from_gyro.T, np.zeros(state.error_size)
    error[Error.ATTITUDE] = pin.log3(turn)
    error[Error.VELOCITY] = state.velocity - turn @ other.velocity
    error[Error.FOOTHOLD] = state.foothold - turn @ other.foothold
    error[Error.QUATERNION_FRAME] = pin.log3(other.quaternion_frame.T @ state.quaternion_frame)
    error[Error.CALIBRATION] = state.calibration.vector - other.calibration.vector
    for name in vars(state).keys() - {
        "velocity",
        "foothold",
        "quaternion_frame",
        "calibration",
        "now",
        "odom_from_gyro",
    }:
        error[getattr(Error, name.upper())] = getattr(state, name) - getattr(other, name)
    return error


def finite_differences(function, scales):
    return np.transpose([(function(step) - function(-step)) / (2 * step.sum()) for step in 1e-3 * np.diag(scales)])


def assert_close(jacobian, differences, scales, share=0.02, floor=2e-6):
    """Each column's effect, for an error of its typical size, within a share of that in each three rows."""
    jacobian, differences = jacobian * scales, differences * scales
    for rows in (slice(start, start + 3) for start in range(0, len(jacobian), 3)):
        wrong = abs(jacobian[rows] - differences[rows]).max(axis=0) > floor + share * abs(differences[rows]).max(axis=0)
        assert not wrong.any(), (rows, wrong.nonzero()[0], jacobian[rows][:, wrong], differences[rows][:, wrong])


def steps_of(frames):
    points, handovers = supports(frames, joint_signals(frames, causal=True), BODY, JOINT_ERRORS)
    return increments(frames, handovers, np.zeros(len(frames) - 1, bool), TUNING), points


def predicted(state, steps):
    return predict(state, steps, stretch()[1][-1], prior.walk_variances(BODY, TUNING))


def test_minus_undoes_plus():
    state, error = state_at(0), 0.3 * sizes()
    np.testing.assert_allclose(minus(state.plus(error), state), error, atol=1e-12)


def test_the_transition():
    state, (steps, _) = state_at(0), steps_of(stretch()[1])
    prediction = predicted(state, steps)
    differences = finite_differences(
        lambda error: minus(predicted(state.plus(error), steps).state, prediction.state), sizes()
    )
    assert abs(steps.handover.sum(axis=0)).max() > 0.1
    assert_close(prediction.transition, differences, sizes(), floor=1e-5)


def test_the_process_noise_is_that_of_each_steps_errors():
    state, (steps, _) = state_at(0), steps_of(stretch()[1])
    steps.turn_variance[:], steps.velocity_variance[:], steps.slip_variance[:] = (
        [1e-5, 2e-5, 3e-5],
        [1e-4, 1e-4, 3e-4],
        1e-6,
    )
    steps.drift_variance[:] = 2e-6
    prediction, odom = predicted(state, steps), state.odom_from_gyro
    expected = np.zeros((12, 12))
    expected[Error.POSITION, Error.POSITION] = 2e-6 * len(steps) * np.eye(3)
    for row in range(len(steps)):

        def changed(noise, row=row):
            other = steps[np.arange(len(steps))]
            # A turn comes in through the bias: the product of the two is the turn.
            turn = stretch()[1].rotation[row] @ noise[:3]
            other.rotation_integral[row] -= np.outer(turn, state.gyro_bias) / (state.gyro_bias @ state.gyro_bias)
            other.force_integral[row] += noise[3:6] @ odom
            other.handover[row] += noise[6:] @ odom
            unbiased = replace(state, accel_bias=np.zeros(3))
            return minus(predicted(unbiased, other).state, prediction.state)[:12]

        sigmas = np.sqrt(np.r_[steps.turn_variance[row], steps.velocity_variance[row], steps.slip_variance[row]])
        effects = finite_differences(changed, sigmas) * sigmas
        expected += effects @ effects.T
    scale = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    np.testing.assert_allclose(prediction.process_noise[:12, :12] / scale, expected / scale, atol=0.06)


def test_the_slow_error_keeps_its_size_and_fades():
    prediction = predicted(state_at(0), steps_of(stretch()[1])[0])
    kept = prediction.transition.diagonal()[Error.STATED_SLOW_ERROR]
    assert ((kept > 0.9) & (kept < 0.99)).all()
    np.testing.assert_allclose(kept**2 + prediction.process_noise.diagonal()[Error.STATED_SLOW_ERROR], 1)


def test_the_supports_jacobian_is_that_of_the_calibrated_kinematics():
    frames = stretch()[1]
    signals, weights = joint_signals(frames, causal=True), frames.stance[:, Stance.SUPPORT]
    points, handovers = supports(frames, signals, BODY, JOINT_ERRORS)

    def exact(vector):
        calibration = IDEAL.plus(vector)
        feet = BODY.feet_poses(frames.joints - JOINT_ERRORS.of(signals.values, calibration))
        feet = frames.rotation @ calibration.imu_from_nominal @ feet
        return np.r_[feet[1:] @ weights[1:, :, None], feet[:-1] @ np.diff(weights, axis=0)[:, :, None]].ravel()

    jacobian = np.r_[points.jacobian, handovers.jacobian].reshape(-1, len(IDEAL.vector))
    assert_close(jacobian, finite_differences(exact, CALIBRATION_SIGMAS), CALIBRATION_SIGMAS, share=1e-4, floor=1e-9)


def assert_jacobian_of(measure, state, **tolerances):
    """The residual is measured less predicted, so it falls by H times a step of the state."""
    differences = finite_differences(lambda error: -measure(state.plus(error)).residual, sizes())
    assert_close(measure(state).H, differences, sizes(), **tolerances)


def test_the_foothold():
    state, support = state_at(-1), steps_of(stretch()[1])[1][-1]
    state.foothold = state.foothold + foothold(state, support, np.ones(3)).residual
    assert_jacobian_of(lambda state: foothold(state, support, np.ones(3)), state)


def test_the_imus_quaternion():
    state = state_at(-1)
    orientation = state.quaternion_frame @ state.attitude
    assert_jacobian_of(lambda state: imu_quaternion(state, orientation, TUNING), state, floor=1e-4)


def test_the_planted_feet():
    assert_jacobian_of(lambda state: planted_feet(state, 1.0, 1.0), state_at(-1))


def test_the_level_floor():
    assert_jacobian_of(lambda state: level_floor(state, np.array([0.2, -0.1, -0.7]), 1.0), state_at(-1))


def test_moving_the_origin_changes_no_measurement():
    state, origin = state_at(-1), Origin(np.array([3.0, -2.0, 1.0]), 0.7)
    new_state, transition, _ = moved(state, BODY, origin)
    orientation, support = state.quaternion_frame @ state.attitude, steps_of(stretch()[1])[1][-1]
    for measure in (
        lambda state: foothold(state, support, np.ones(3)),
        lambda state: imu_quaternion(state, orientation, TUNING),
        lambda state: level_floor(state, np.array([0.0, 0.0, -0.7]), 1.0),
    ):
        old, new = measure(state), measure(new_state)
        assert np.linalg.norm(new.residual) == pytest.approx(np.linalg.norm(old.residual), abs=1e-9)
        np.testing.assert_allclose(*[np.linalg.norm(H, axis=0) for H in (new.H @ transition, old.H)], atol=1e-9)
    assert not transition[Error.POSITION].any() and not transition[Error.HEADING].any()


class LeftSole(Encoder):
    """Reads what an encoder would that trusts the left sole in the middle of the token."""

    def read(self, tokens, *_):
        return list(map(self._reading, tokens))

    def _reading(self, token):
        foot, resting = token.values[..., FEET[0]], np.zeros((KNOTS, 12))
        resting[2:6, FEET[0]], lever = 0.25, foot[:, :, AXES] @ SOLE
        velocity = -resting.sum(axis=1) @ (foot[:, :, RELATIVE_VELOCITY] + np.cross(foot[:, :, RATE], lever))
        points = resting[:, None] * (foot[:, :, RELATIVE_POSITION] + lever)[:, :, None]
        measured, sigmas = np.r_[velocity, resting.sum(axis=1) @ foot[:, 2, RATE]], np.array([0.01, 0.02, 0.03, 0.004])
        return Reading(measured, sigmas, sigmas, resting.sum(axis=1), resting, points, velocity, None)


def read_token(track, up, calibration=IDEAL):
    reader = TokenReader(BODY, LeftSole(), track[:1], up)
    reader.add(track[1:])
    return finish(reader.read(calibration))


def test_the_encoders_reading():
    read = read_token(*stretch()[::2])
    to_calibration = calibration_jacobian(read, BODY, JOINT_ERRORS)
    state = replace(state_at(-1), gyro_bias=np.zeros(3))
    assert_jacobian_of(
        lambda state: encoder_reading(state, read, to_calibration, 0.0, TUNING), state, share=0.05, floor=1e-4
    )
    assert encoder_reading(state, read, to_calibration, 0.0, TUNING).H[:, Error.SLOW_ERROR].diagonal().min() > 0.003


def test_the_readings_jacobian_to_the_calibration():
    track, _, up = stretch()
    read = read_token(track, up)

    def velocity_read(error):
        other = read_token(track, up, IDEAL.plus(-error))  # which leaves an error of +error
        return read.token.level @ other.token.level.T @ other.reading.measured[:3]

    differences = finite_differences(velocity_read, CALIBRATION_SIGMAS)
    assert_close(
        calibration_jacobian(read, BODY, JOINT_ERRORS), differences, CALIBRATION_SIGMAS, share=0.15, floor=3e-4
    )


@pytest.mark.parametrize("axis", range(3))
def test_the_readings_jacobian_to_the_gyros_bias_is_what_a_biased_gyro_does(axis):
    track, frames, up = stretch(3.0)  # on the left foot
    state, residuals = prior.first_state(BODY, frames[-1], up, IDEAL), []
    for bias in (0.0, 0.01):
        samples = gait().samples(time=track.time, noise=0)
        samples.gyro[:, axis] += bias
        biased = integrate(samples)
        now = replace(frames[-1], **vars(biased[biased.time.searchsorted(frames.time[-1])]))
        odom_from_gyro = state.attitude @ now.rotation.T
        read = read_token(biased, up)
        other = replace(state, now=now, odom_from_gyro=odom_from_gyro, gyro_bias=bias * np.eye(3)[axis])
        residuals.append(encoder_reading(other, read, np.zeros((3, len(IDEAL.vector))), 0.0, TUNING).residual)
    np.testing.assert_allclose(*residuals, atol=5e-4)  # the bias alone moves them by up to 0.01


def test_the_published_covariance():
    state, scales = state_at(-1), sizes()
    bare = replace(TUNING, least_sigmas=(0.0,) * 4, unseen_speed_share=0)
    mixing = np.random.default_rng(1).normal(size=(len(scales), len(scales))) / np.sqrt(len(scales))
    covariance = scales[:, None] * (mixing @ mixing.T) * scales

    def published(state):
        base = Base(state, BODY.imu_in_base)
        published = base.covariance(covariance, bare, 0.0, state.position)
        first = Correction(state, state, base, published, None, Status.OK, "", None)
        return Output(first, bare).states(Timetable(stretch()[1][-1:], 100).first)[0]

    def pose_and_twist(error):
        other = published(state.plus(error))
        turn = Rotation.from_quat(other.orientation) * Rotation.from_quat(published(state).orientation).inv()
        return np.r_[other.position, turn.as_rotvec(), other.velocity, other.angular_velocity]

    jacobian, ours = finite_differences(pose_and_twist, scales), published(state)
    expected = jacobian @ covariance @ jacobian.T
    for found, block in ((ours.pose_covariance, expected[:6, :6]), (ours.twist_covariance, expected[6:, 6:])):
        scale = np.sqrt(np.outer(block.diagonal(), block.diagonal()))
        np.testing.assert_allclose(found / scale, block / scale, atol=0.01)
    np.testing.assert_allclose(
        ours.angular_velocity, (state.now.gyro - state.gyro_bias) @ state.calibration.imu_from_nominal
    )

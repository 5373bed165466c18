"""Runs the filter: it decides when to propagate, and which measurements to take."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Iterator

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.joint_errors import JointErrors, JointSignals, joint_signals
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.frames import LONE_STEP
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.stance_model import Stance
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN
from g1_inertial_encoder.core.filter import prior
from g1_inertial_encoder.core.filter.aliasing import Aliasing
from g1_inertial_encoder.core.filter.base import Base
from g1_inertial_encoder.core.filter.correction import Correction
from g1_inertial_encoder.core.filter.flooring import Flooring, lowest_if_lying
from g1_inertial_encoder.core.filter.increments import Increments, increments, turn_sigma_across
from g1_inertial_encoder.core.filter.kalman import KalmanFilter, Measurement
from g1_inertial_encoder.core.filter.learned import Learned
from g1_inertial_encoder.core.filter.measurements.encoder_reading import (
    calibration_jacobian,
    coasting_variance,
    encoder_reading,
)
from g1_inertial_encoder.core.filter.measurements.foothold import foothold
from g1_inertial_encoder.core.filter.measurements.imu_quaternion import imu_quaternion
from g1_inertial_encoder.core.filter.origin import Origin, moved
from g1_inertial_encoder.core.filter.output import LONGEST_COAST
from g1_inertial_encoder.core.filter.planting import Planting
from g1_inertial_encoder.core.filter.propagation import predict
from g1_inertial_encoder.core.filter.saved_start import CONTRADICTED, SavedStart, learned_by
from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.filter.supports import Points, supports
from g1_inertial_encoder.core.filter.tether import Tether
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.health.clipping import CLIPPING
from g1_inertial_encoder.core.health.inspector import BAD_QUATERNION, Inspector
from g1_inertial_encoder.core.health.monitor import Monitor
from g1_inertial_encoder.core.levelling import Level
from g1_inertial_encoder.core.rotations import to_matrix
from g1_inertial_encoder.core.schedule import Step
from g1_inertial_encoder.core.stages import Staged
from g1_inertial_encoder.core.strapdown import quaternion_is_live

_TOKENS_PER_CHECK = 4  # of a saved calibration
_UNKNOWN_FRAME, _UNKNOWN_FOOTHOLD = 1.0, 1.0  # rad; m
_ACCEL_DELAY = np.array([Error.ACCEL_DELAY])
_FRAME_MEMORY = 0.8  # s: enough for a token that is about to fall due, with a gap in it


class Fusion:
    def __init__(self, body: Body, first: Frames, level: Level, saved: Learned | None, tuning: Tuning) -> None:
        """`first` is one frame, and `level.up` is in the gyro frame."""
        self._body, self._tuning = body, tuning
        self._joint_errors, self._monitor = JointErrors(body), Monitor()
        self.inspector = Inspector(body)
        self._alignment = prior.alignment(body)
        self._walk_variances = prior.walk_variances(body, tuning)
        state = prior.first_state(body, first[0], level.up, saved.calibration if saved else Calibration.ideal(body))
        self._filter = KalmanFilter(state, prior.first_covariance(body, tuning, level.by_quaternion))
        self._start = state.position
        self._saved_start = SavedStart(self._filter, saved, tuning) if saved else None
        self._planting, self._flooring = Planting(tuning), Flooring(body, tuning)
        self._tether, self._aliasing = Tether(body, tuning), Aliasing(tuning)
        self._begin_stream(first)

    @property
    def state(self) -> State:
        return self._filter.state

    @property
    def learned(self) -> Learned:
        return learned_by(self._filter, self._body)

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the robot or its settings, as far as is known now."""
        is_contradicted = self._saved_start and self._saved_start.is_contradicted
        found = self.inspector.finding, BAD_QUATERNION * self.inspector.blames_quaternion
        return [warning for warning in (*found, CONTRADICTED * bool(is_contradicted)) if warning]

    def follow(self, new_frames: Frames, stops: list[tuple[Step, ReadToken | None]]) -> Iterator[Correction | None]:
        """Take each of these steps, and take any token there. The frames reach from now to the last of them.

        Gives the correction of each step, with pauses between.
        """
        frames = self._with(new_frames)
        first = at = len(frames) - len(new_frames)
        motion, points = self._motion(new_frames, [step for step, _ in stops]) if len(new_frames) > 1 else (None, None)
        yield None
        for step, token in stops:
            stop, self._is_slow = int(frames.time.searchsorted(step.time)), step.is_slow
            predicted, was_planted = self.state, self._planting.is_planted
            if motion and points and stop > at:
                predicted = yield from self._advance(
                    motion[at - first : stop - first], points[stop - first - 1], frames[stop]
                )
            if token:
                yield None
                yield from self._take_token(token, frames[frames.time.searchsorted(token.samples.time[0]) : stop + 1])
            yield self.correction(predicted, was_planted, token)
            at = stop

    def correction(
        self, predicted: State | None = None, was_planted: bool = False, token: ReadToken | None = None
    ) -> Correction:
        """From the state as it was predicted to the present one."""
        state, monitor = self.state, self._monitor
        predicted, base = predicted or state, Base(state, self._body.imu_in_base)
        covariance = base.covariance(self._filter.covariance, self._tuning, monitor.inflation, self._start)
        plant_shift = None
        if was_planted and self._planting.is_planted:
            plant_shift = np.append(state.plant - predicted.plant, state.plant_heading - predicted.plant_heading)
        return Correction(predicted, state, base, covariance, plant_shift, monitor.status, monitor.reason, token)

    def move_origin(self, origin: Origin) -> None:
        self._filter.propagate(*moved(self.state, self._body, origin))
        self._start = self.state.position
        self._flooring.forget_stretch()

    def _take_token(self, read: ReadToken, frames: Frames) -> Staged[None]:
        """`frames` reach from the token's start until now."""
        kalman, inspector, was_faulty = self._filter, self.inspector, bool(self.inspector.finding)
        up = kalman.state.odom_from_gyro[2]
        inspector.look(read.token, frames, up, kalman.state.gyro_bias, self._monitor.has_doubts)
        yield
        if inspector.finding:
            self._doubt_the_pose(inspector.freezes.of_imu, inspector.freezes.of_joints)
        elif was_faulty:
            self._doubt_what_was_learned()
        if not inspector.freezes.of_any:
            to_calibration = calibration_jacobian(read, self._body, self._joint_errors)
            yield
            self._take_reading(read, frames, to_calibration)
        if not inspector.finding:
            self._take_footing(read, frames)
            if self._saved_start and read.number % _TOKENS_PER_CHECK == 0:
                self._saved_start.check(kalman, self._body)
        aliases = self._aliases(frames)
        if aliases and not inspector.finding:
            self._aliasing.learn(self._monitor.consistency.in_token, bool(frames.torque.any()))
        speed, velocity_sigma = math.hypot(*kalman.state.velocity), kalman.variance(Error.VELOCITY) ** 0.5
        self._monitor.judge(frames, inspector, speed, velocity_sigma, self._aliasing.roughness if aliases else 1.0)

    def _take_reading(self, read: ReadToken, frames: Frames, to_calibration: np.ndarray) -> None:
        kalman, tuning = self._filter, self._tuning
        coasting = coasting_variance(kalman.state, read, frames)
        measurement = encoder_reading(kalman.state, read, to_calibration, coasting, tuning)
        # Aliased ringing is in both the residual and the Jacobian to this delay, and would be learned as one.
        distance = self._update(measurement, tuning.outlier_gate, _ACCEL_DELAY if self._is_slow else None)
        if self.inspector.is_moving:
            self._tether.pull(kalman, TOKEN_SPAN)
        if not self._monitor.is_off_feet and not self._is_slow:
            self.inspector.look_at_reading(read, measurement.residual[:3])
        if self._monitor.keeps_rejecting(distance < tuning.outlier_gate):
            kalman.inflate(Error.VELOCITY, tuning.doubted_velocity)
            kalman.inflate(Error.TILT, tuning.doubted_tilt)
            kalman.inflate(Error.GYRO_BIAS, tuning.doubted_bias_share * np.array(tuning.gyro_bias_sigma))
            kalman.inflate(Error.ACCEL_BIAS, tuning.doubted_bias_share * tuning.accel_bias_sigma)

    def _take_footing(self, read: ReadToken, frames: Frames) -> None:
        kalman = self._filter
        self._planting.take(kalman, frames)
        if not self._planting.is_planted:
            self._flooring.take(kalman, frames)
        if self._monitor.is_off_feet and (lowest := lowest_if_lying(read.token, self._body.present)) is not None:
            self._flooring.lie_down(kalman, lowest)

    def _update(self, measurement: Measurement, gate: float = math.inf, spared: np.ndarray | None = None) -> float:
        """An update by the legs, whose effect on the velocity tells how well they agree with the IMU."""
        kalman = self._filter
        velocity, variance = kalman.state.velocity, kalman.variance(Error.VELOCITY)
        distance = kalman.update(*measurement, gate, spared)
        self._monitor.consistency.add(kalman.state.velocity - velocity, variance - kalman.variance(Error.VELOCITY))
        return distance

    def _doubt_the_pose(self, imu_is_frozen: bool, joints_are_frozen: bool) -> None:
        """For one token under a fault."""
        kalman, tuning = self._filter, self._tuning
        self._planting.lift()
        kalman.inflate(Error.POSITION, tuning.fault_shift)
        kalman.inflate(Error.HEADING, tuning.fault_turn)
        if imu_is_frozen:
            kalman.inflate(Error.VELOCITY, tuning.velocity_sigma)
            kalman.inflate(Error.ATTITUDE, tuning.tilt_sigma_without_quaternion)
        elif joints_are_frozen:
            kalman.inflate(Error.VELOCITY, tuning.doubted_velocity)

    def _doubt_what_was_learned(self) -> None:
        """A fault has ended, and the biases and the calibration may have soaked some of it up."""
        sigmas = np.sqrt(prior.first_covariance(self._body, self._tuning).diagonal())
        for part in (Error.TILT, Error.GYRO_BIAS, Error.ACCEL_BIAS, Error.CALIBRATION):
            self._filter.inflate(part, sigmas[part])

    def resume(self, first: Frames, cause: str) -> Correction:
        """Go on at the frame `first`, after a break in which nothing is known."""
        kalman, tuning = self._filter, self._tuning
        state = kalman.state
        seconds = first.time[0] - state.now.time
        position = state.position + (seconds <= LONGEST_COAST) * seconds * state.velocity
        kalman.state = replace(state, now=first[0], position=position, foothold=np.zeros(3))

        seconds = min(seconds, tuning.longest_break)
        turn_sigma = turn_sigma_across(seconds, quaternion_is_live(state.now.orientation, first.orientation[0]), tuning)
        kalman.inflate(Error.TILT, min(turn_sigma, tuning.tilt_sigma_without_quaternion))
        kalman.inflate(Error.HEADING, turn_sigma)
        kalman.inflate(Error.VELOCITY, tuning.velocity_sigma)
        kalman.inflate(Error.POSITION, tuning.break_speed * seconds)
        kalman.forget(Error.FOOTHOLD, 0.0)
        self._begin_stream(first)
        self._monitor.complain(cause)
        self._planting.lift()
        return self.correction()

    def _begin_stream(self, first: Frames) -> None:
        self._frames = first  # the recent ones
        self._signals: JointSignals | None = None
        self._knows_quaternion_frame = self._is_slow = False

    def _motion(self, frames: Frames, steps: list[Step]) -> tuple[Increments, Points]:
        self._signals = joint_signals(frames, self._signals, causal=True)
        points, handovers = supports(frames, self._signals, self._body, self._joint_errors)
        is_slow = np.zeros(len(frames), bool)
        is_slow[frames.time.searchsorted([step.time for step in steps if step.is_slow])] = True
        return increments(frames, handovers, is_slow[1:], self._tuning), points

    def _with(self, new_frames: Frames) -> Frames:
        """The recent frames, and then these, of which the first is the last of those."""
        oldest = self._frames.time.searchsorted(self.state.now.time - _FRAME_MEMORY)
        self._frames = Frames.join([self._frames[oldest:-1], new_frames])
        return self._frames

    def _advance(self, motion: Increments, support: Points, frame: Frames) -> Staged[State]:
        """Propagate to one frame, and take its measurements. Gives the state as it was predicted."""
        kalman, earlier = self._filter, self.state.now
        if self._aliases(frame):
            motion = replace(motion, velocity_variance=self._aliasing.inflation**2 * motion.velocity_variance)
        kalman.propagate(*predict(kalman.state, motion, frame, self._walk_variances))
        predicted = kalman.state
        yield
        if motion.is_clipped[-1]:
            self._monitor.complain(CLIPPING)
            # The IMU's own quaternion may have missed the same turn.
            kalman.inflate(Error.QUATERNION_FRAME, self._tuning.clipped_quaternion_rate * motion.step[-1])
        if self.inspector.trusts_quaternion and quaternion_is_live(earlier.orientation, frame.orientation):
            self._take_quaternion(to_matrix(frame.orientation))
        if self.inspector.freezes.of_any:
            kalman.inflate(Error.FOOTHOLD, _UNKNOWN_FOOTHOLD)
        else:
            self._take_foothold(support, frame)
        return predicted

    def _aliases(self, frames: Frames) -> bool:
        """Whether ringing aliases, and the stance network still believes all of the accelerometer."""
        return self._is_slow and bool(frames.sample_step.max() <= LONE_STEP)

    def _take_foothold(self, support: Points, frame: Frames) -> None:
        """The support's errors repeat with every step, and would be taken for the calibration's.

        So it may not correct the alignment, nor in a slow stream the joints' delay.
        """
        is_fast = not self._is_slow
        variances = (self._tuning.support_inflation**2 if is_fast else 1.0) * frame.stance[Stance.SUPPORT_VARIANCE]
        spared = self._alignment if is_fast else np.append(self._alignment, Error.JOINT_DELAY)
        self._update(foothold(self.state, support, variances), spared=spared)

    def _take_quaternion(self, orientation: np.ndarray) -> None:
        kalman, tuning = self._filter, self._tuning
        measurement = imu_quaternion(kalman.state, orientation, tuning)
        if not self._knows_quaternion_frame or abs(measurement.residual).max() > tuning.quaternion_jump:
            kalman.state = replace(kalman.state, quaternion_frame=orientation @ kalman.state.attitude.T)
            kalman.forget(Error.QUATERNION_FRAME, _UNKNOWN_FRAME)
            measurement, self._knows_quaternion_frame = imu_quaternion(kalman.state, orientation, tuning), True
        kalman.update(*measurement, gate=tuning.outlier_gate)

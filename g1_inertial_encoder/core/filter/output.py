"""The published states: at the base's origin, at a steady rate, and continuous whatever the filter does."""

from __future__ import annotations

import math

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.filter.base import POSE, TWIST
from g1_inertial_encoder.core.filter.correction import Correction
from g1_inertial_encoder.core.filter.instants import Instants
from g1_inertial_encoder.core.filter.propagation import coast
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.rotations import exp, to_quaternions
from g1_inertial_encoder.core.states import States

LONGEST_COAST = 1.0  # s; across a longer gap, the last velocity says nothing


class Output:
    """The position is the integral of the published velocity, plus the filter's corrections, which are blended in.

    A pause can show that the walk before it was a little different. That part of a correction is held back until the
    feet move again, so that a standing robot stands still.
    """

    def __init__(self, first: Correction, tuning: Tuning) -> None:
        self._tuning, self._correction, self._covariance = tuning, first, first.covariance[None]

        # The newest instant, with its velocity on the axes of odom
        self._time, self._position, self._velocity = first.state.now.time, first.base.position, first.state.velocity
        self._quaternion = np.array([0.0, 0.0, 0.0, 1.0])

        # By how much the published pose differed from the filter's at `_corrected_at`: what fades, and what is held
        self._corrected_at, self._shift_time = self._time, tuning.blend_time
        self._fading_turn = self._fading_shift = np.zeros(3)
        self._held = np.zeros(6)

    def correct(self, correction: Correction) -> None:
        """The filter has stepped. Hide that step, and let it in gradually."""
        tuning, state, base = self._tuning, correction.state, correction.base
        fading = self._fading_turn * math.exp((self._corrected_at - self._time) / tuning.blend_time)
        shown = pin.exp3(fading + self._held[3:]) @ correction.predicted.attitude @ self._correction.base.imu_from_base
        turn = pin.log3(shown @ base.attitude.T)

        step = state.now.time - self._time
        coasted = (step <= LONGEST_COAST) * step * 0.5 * (self._velocity + base.velocity)
        shift = self._position + coasted - base.position

        self._covariance = correction.covariance[None]
        if correction.plant_shift is None:
            self._held = np.zeros(6)
        else:
            self._held[[0, 1, 2, 5]] -= correction.plant_shift
            self._covariance = self._covariance.copy()
            self._covariance[0, POSE, POSE] += self._held[:, None] * self._held
        self._fading_shift, self._fading_turn = shift - self._held[:3], turn - self._held[3:]
        distance = math.hypot(*self._fading_shift)
        unhurried = min(distance / tuning.blend_speed, tuning.longest_blend)
        self._shift_time = max(tuning.blend_time, unhurried, distance / tuning.fastest_blend)
        self._correction, self._corrected_at = correction, self._time

    def states(self, instants: Instants) -> States:
        """For those of the instants that are due."""
        correction, count = self._correction, len(instants)
        state, base = correction.state, correction.base
        turn, velocity = coast(state, instants.time, instants.integrals)
        fading = np.exp((self._corrected_at - instants.time[:, None]) / self._tuning.blend_time) * self._fading_turn
        unturned = state.odom_from_gyro @ instants.rotation @ base.imu_from_base
        attitude, shown = exp(np.array([turn, turn + fading + self._held[3:]])) @ unturned

        rate = (instants.gyro - state.gyro_bias) @ base.imu_from_base
        velocity += state.calibration.accel_delay * state.acceleration(instants.force)
        in_base = (velocity[:, None] @ attitude)[:, 0] - rate @ base.lever_skew
        covariance = self._covariance.repeat(count, axis=0)
        states = States(
            stamp=instants.stamp,
            position=self._integrate(instants.time, (attitude @ in_base[:, :, None])[:, :, 0]),
            orientation=self._continued(to_quaternions(shown)),
            velocity=in_base,
            angular_velocity=rate,
            projected_gravity=-shown[:, 2],
            pose_covariance=covariance[:, POSE, POSE],
            twist_covariance=covariance[:, TWIST, TWIST],
            contact=instants.contact.copy(),
            status=np.array([int(correction.status)] * count),
            reason=np.array([correction.reason] * count, object),
        )
        return states if np.count_nonzero(instants.is_due) == count else states[instants.is_due]

    def _integrate(self, time: np.ndarray, velocity: np.ndarray) -> np.ndarray:
        """The positions at these times, from the velocities in odom."""
        times = np.concatenate([[self._time], time])[:, None]
        steps = times[1:] - times[:-1]
        if steps[0, 0] > LONGEST_COAST:
            steps[0] = 0
        travel = (0.5 * steps * (velocity + np.concatenate([self._velocity[None], velocity[:-1]]))).cumsum(axis=0)
        left = np.exp((self._corrected_at - times) / self._shift_time)
        position = self._position + travel + (left[1:] - left[0]) * self._fading_shift
        self._time, self._position, self._velocity = time[-1], position[-1].copy(), velocity[-1]
        return position

    def _continued(self, quaternions: np.ndarray) -> np.ndarray:
        """The same rotations, each with the sign that lies nearer to the one before."""
        for quaternion in quaternions:
            if quaternion.dot(self._quaternion) < 0:
                quaternion *= -1
            self._quaternion = quaternion.copy()
        return quaternions

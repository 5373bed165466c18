"""The other classical rival: a linear Kalman filter on the IMU's own attitude, as most legged controllers have."""

from __future__ import annotations

import numpy as np
from peer_gtsam import Settings, base_track, contact_points, update_rows
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.recording import Recording
from g1_inertial_encoder.core.filter.state import GRAVITY_VECTOR
from g1_inertial_encoder.evaluation.track import Track

POSITION, VELOCITY, BIAS, FEET = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 15)
SWINGING = 1.0  # m² that a foot's place gains in each step while it is up


def run_kalman(recording: Recording, down: np.ndarray, settings: Settings) -> Track:
    """`down` is (samples, 2). The states are position, velocity, the accelerometer's bias and both feet."""
    samples, rows = recording.samples, update_rows(recording.samples)
    attitude, steps = Rotation.from_quat(samples.orientation), np.diff(samples.time, prepend=samples.time[0])
    gains = np.diff(np.cumsum((attitude.apply(samples.accel) + GRAVITY_VECTOR) * steps[:, None], axis=0)[rows], axis=0)
    rotations = attitude[rows].as_matrix()
    feet = np.einsum("nij,nfj->nfi", rotations, contact_points(recording, settings.ahead)[rows]).reshape(-1, 6)

    eye, H = np.eye(3), np.zeros((6, 15))
    H[:, POSITION], H[:, FEET] = -np.tile(eye, (2, 1)), np.eye(6)
    R = settings.contact_noise**2 * np.eye(6)
    walks = np.repeat([0, settings.accel_noise, settings.bias_walk, *[settings.foothold_walk] * 2], 3) ** 2
    state, covariance = np.r_[np.zeros(9), feet[0]], np.diag(np.repeat([0, 1, 0.01, 1e-4, 1e-4], 3))
    states, transition = [state], np.eye(15)
    is_up = np.repeat(~(down[rows][1:] & down[rows][:-1]), 3, axis=1)
    for step, gain, rotation, seen, up in zip(np.diff(samples.time[rows]), gains, rotations[1:], feet[1:], is_up):
        transition[POSITION, VELOCITY], transition[VELOCITY, BIAS] = step * eye, -step * rotation
        state = transition @ state
        state[POSITION] += 0.5 * step * gain
        state[VELOCITY] += gain
        variances = step * walks
        variances[FEET] += SWINGING * up
        covariance = transition @ covariance @ transition.T + np.diag(variances)
        cross = H @ covariance
        kalman_gain = np.linalg.solve(cross @ H.T + R, cross).T
        state, covariance = state + kalman_gain @ (seen - H @ state), covariance - kalman_gain @ cross
        covariance = 0.5 * (covariance + covariance.T)
        states.append(state)
    table = np.array(states)
    return base_track(recording, rows, rotations, table[:, POSITION], table[:, VELOCITY], samples.gyro[rows])

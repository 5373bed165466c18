"""Random imperfect sensors. At severity 1 each fault is about as large as on a G1, and some are larger."""

from __future__ import annotations

import numpy as np
from scipy.signal import lfilter

from g1_inertial_encoder.core.rotations import exp
from g1_inertial_encoder.core.sites import FEET
from g1_inertial_encoder.core.strapdown import GRAVITY

Rng = np.random.Generator


def sample_times(rng: Rng, duration: float, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """When the surviving samples were taken, and what their stamps say."""
    time = np.arange(0, duration, 1 / rate)
    if rng.random() < 0.2:
        time = time[rng.random(len(time)) > rng.uniform(0, 0.3)]
    jitter = rng.uniform(0, 0.15) * (rng.random() < 0.25)
    return time, time + rng.uniform(-jitter, jitter, len(time)) / rate


def faulty_imu(rng: Rng, time: np.ndarray, rate: np.ndarray, force: np.ndarray, severity: float) -> np.ndarray:
    """Gyro and accelerometer readings, (2, n, 3), with errors of scale, bias and noise, and with vibration."""
    n, step = len(time), time[-1] / len(time)
    shake = lfilter([min(1, 20 * step)], [1, min(1, 20 * step) - 1], abs(np.linalg.norm(force, axis=1) - GRAVITY))
    hum = sum(_mode(rng, time, rng.uniform(5, 60)) for _ in range(rng.integers(1, 4)))
    vibration = hum * rng.uniform(0, 0.25) * np.minimum(shake, 6)[:, None] * np.array([0.03, 1])[:, None, None]
    errors = (
        np.array([rate, force]) * rng.normal(0, 0.004, (2, 1, 3))
        + rng.normal(0, [[[0.004, 0.004, 0.008]], [[0.1, 0.1, 0.1]]])
        + (rng.normal(size=(2, n, 3)) * np.sqrt(step) * [[[1e-4]], [[4e-3]]]).cumsum(axis=1)
        + rng.normal(size=(2, n, 3)) * rng.uniform(0, [[[0.004, 0.004, 0.012]], [[0.06, 0.06, 0.06]]])
        + vibration
    )
    return np.array([rate, force]) + severity * errors


def impacts(rng: Rng, time: np.ndarray, loads: np.ndarray) -> np.ndarray:
    """(n, 3) accelerations that ring after each touchdown, which motion capture is too slow to show."""
    ringing, size = np.zeros((len(time), 3)), np.exp(rng.uniform(np.log(1), np.log(20)))
    for row in np.flatnonzero(((loads[1:] > 0.2) & (loads[:-1] <= 0.2)).any(axis=1)):
        age = time[row : row + 100] - time[row]
        turn, decay = 2 * np.pi * rng.uniform(8, 30), 1 / rng.uniform(0.015, 0.05)
        # The second derivative of a damped sine, since ringing changes neither velocity nor position.
        wave = (
            np.gradient(np.gradient(np.exp(-decay * age) * np.sin(turn * age) ** 2, age), age) if len(age) > 2 else age
        )
        ringing[row : row + 100] += np.outer(wave / turn**2, size * rng.normal(0, [0.4, 0.4, 1]))
    return ringing


def foot_loads(time: np.ndarray, poses: np.ndarray, attitude: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """(n, 2) a guess at each foot's share of the weight: the slower foot bears it."""
    offsets = poses[..., 3][:, FEET] @ attitude.transpose(0, 2, 1)
    speed = np.linalg.norm(np.gradient(offsets, time, axis=0) + velocity[:, None], axis=-1)
    resting = np.exp(-((speed / 0.3) ** 2))
    smoothing = min(1, 30 * time[-1] / len(time))
    shares = resting / (resting.sum(axis=1, keepdims=True) + 0.05)
    return lfilter([smoothing], [1, smoothing - 1], shares - shares[0], axis=0) + shares[0]


def flex(rng: Rng, loads: np.ndarray, force: np.ndarray, severity: float) -> np.ndarray:
    """(n, 2, 3) how far the encoders misplace each loaded foot, through bending links and yielding ground."""
    push = loads[..., None] * np.clip(force[:, None] / GRAVITY, -3, 3)
    outwards = rng.normal([0, 0.002, 0], [0.002, 0.003, 0]) * [[1, 1, 1], [1, -1, 1]]
    return severity * (push[..., 2:] * outwards - push * rng.exponential([0.004, 0.004, 0.002]))


def mounting(rng: Rng, severity: float) -> np.ndarray:
    return exp(rng.normal(0, severity * np.radians(0.5), 3))


def _mode(rng: Rng, time: np.ndarray, frequency: float) -> np.ndarray:
    """(2, n, 3) one resonance."""
    return rng.normal(size=(2, 1, 3)) * np.sin(2 * np.pi * frequency * time[:, None] + rng.uniform(0, 7, (2, 1, 3)))

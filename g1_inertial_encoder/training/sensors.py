"""Random imperfect sensors. At severity 1 each fault is about as large as on a G1, and some are larger."""

from __future__ import annotations

import numpy as np
from scipy.signal import find_peaks, lfilter

from g1_inertial_encoder.core.body.joint_errors import LOAD_LAG, SLACK_TORQUE
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.rotations import exp
from g1_inertial_encoder.core.strapdown import GRAVITY

Rng = np.random.Generator


def faulty_imu(rng: Rng, time: np.ndarray, rate: np.ndarray, force: np.ndarray, severity: float) -> np.ndarray:
    """Gyro and accelerometer readings, (2, n, 3), with errors of scale, bias and noise, and with vibration."""
    n, step = len(time), time[-1] / len(time)
    shake = _smoothed(time, abs(np.linalg.norm(force, axis=1) - GRAVITY), 0.05)
    hum = sum(_mode(rng, time, rng.uniform(15, 120)) for _ in range(rng.integers(1, 4))) + rng.normal(size=(2, n, 3))
    vibration = hum * rng.uniform(0, 0.25) * np.minimum(shake, 6)[:, None] * np.array([0.03, 1])[:, None, None]
    errors = (
        np.array([rate, force]) * rng.normal(0, 0.004, (2, 1, 3))
        + rng.normal(0, [[[0.004, 0.004, 0.008]], [[0.1, 0.1, 0.1]]])
        + (rng.normal(size=(2, n, 3)) * np.sqrt(step) * [[[1e-4]], [[4e-3]]]).cumsum(axis=1)
        + rng.normal(size=(2, n, 3)) * rng.uniform(0, [[[0.004, 0.004, 0.012]], [[0.06, 0.06, 0.06]]])
        + vibration
    )
    return np.array([rate, force]) + _varied(rng, severity) * errors


def impacts(rng: Rng, time: np.ndarray, footfalls: np.ndarray) -> np.ndarray:
    """(n, 3) the rebound after each footfall, which motion capture is too slow to show."""
    total, size = np.zeros((len(time), 3)), np.exp(rng.uniform(np.log(1), np.log(20)))
    for footfall in footfalls:
        rows = slice(*time.searchsorted((footfall, footfall + 0.3)))
        age = time[rows] - footfall
        turn, decay = 2 * np.pi * rng.uniform(8, 30), 1 / rng.uniform(0.015, 0.05)
        # The second derivative of exp(-decay t) sin²(turn t), since a rebound changes neither velocity nor position.
        pole = -decay + 2j * turn
        wave = 0.5 * (decay**2 * np.exp(-decay * age) - (pole**2 * np.exp(pole * age)).real)
        total[rows] += np.outer(wave / turn**2, size * rng.normal(0, [0.4, 0.4, 1]))
    return total


def ringing(rng: Rng, time: np.ndarray, footfalls: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """(n, 3) what a footfall shakes into the frame: a few modes, faster than most links can carry."""
    modes = rng.integers(1, 5)
    poles = -rng.uniform(20, 90, modes) + 2j * np.pi * np.exp(rng.uniform(np.log(40), np.log(280), modes))
    onsets = poles - rng.uniform(150, 600)
    shapes = rng.uniform(1, 16) * rng.normal(size=(modes, 3))
    total = np.zeros((len(time), 3))
    for footfall, strength in zip(footfalls, strengths):
        rows = slice(*time.searchsorted((footfall, footfall + 0.2)))
        age = time[rows, None] - footfall
        # The second derivative of a displacement that sets in smoothly and dies away, so it leaves no velocity.
        waves = (poles**2 * np.exp(poles * age) - onsets**2 * np.exp(onsets * age)).imag / abs(poles) ** 2
        total[rows] += strength * waves @ (shapes * rng.normal(1, 0.3, shapes.shape))
    return total


def jolts(time: np.ndarray, force: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """When a recorded force, evenly sampled, jumps as at a footfall, and how strongly: about 1 in a walk."""
    jumps = np.linalg.norm(np.diff(force, axis=0), axis=1)
    rows, _ = find_peaks(jumps, height=0.8, distance=0.12 / (time[1] - time[0]))
    return time[rows] - 0.006, np.minimum(jumps[rows] / 5, 1.5)


def touchdowns(loads: np.ndarray) -> np.ndarray:
    """The rows after which a foot takes load."""
    return np.flatnonzero(((loads[1:] > 0.2) & (loads[:-1] <= 0.2)).any(axis=1))


def foot_loads(time: np.ndarray, poses: np.ndarray, attitude: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """(n, 2) a guess at each foot's share of the weight: the slower foot bears it."""
    offsets = poses[..., 3][:, FEET] @ attitude.transpose(0, 2, 1)
    speed = np.linalg.norm(np.gradient(offsets, time, axis=0) + velocity[:, None], axis=-1)
    resting = np.exp(-((speed / 0.3) ** 2))
    shares = resting / (resting.sum(axis=1, keepdims=True) + 0.05)
    return _smoothed(time, shares, 0.03)


class Encoders:
    """One robot's joint encoders. If they are `calibrated`, only a remainder is left of what the filter learns.

    The same seed gives the same robot, calibrated or not.
    """

    def __init__(self, seed: int, severity: float, calibrated: bool) -> None:
        self._rng, self._severity, self._calibrated = np.random.default_rng(seed), severity, calibrated
        self.delay = _varied(self._rng, severity) * self._rng.normal(0, 0.001)

    def zeros(self, count: int) -> np.ndarray:
        return self._rng.normal(0, _varied(self._rng, self._severity) * np.radians(0.35), count)

    def flex(self, time: np.ndarray, torque: np.ndarray, speed: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
        """(n, joints) by how much the motors lead the links, through flex and backlash."""
        rng, count = self._rng, len(names)
        softer = np.where(["ankle" in name for name in names], rng.uniform(1, 8), 1)
        compliance = self._severity * 3e-4 * softer * rng.lognormal(0, 0.4) * rng.lognormal(0, 0.2, count)
        slack, width = self._severity * rng.uniform(0, 0.005), rng.uniform(0.7, 4)
        load = _smoothed(time, torque, rng.uniform(0.003, 0.015))
        lead = compliance * load + slack * np.tanh(load / width)
        if not self._calibrated:
            return lead
        friction = rng.uniform(0, 1.2) * np.tanh(speed / rng.uniform(0.05, 0.3))
        felt = _smoothed(time, torque + friction + rng.normal(0, rng.uniform(0, 0.2), torque.shape), LOAD_LAG)
        misjudged = 1 + rng.normal(0, rng.choice([0.1, 0.1, 0.1, 0.4]), count)
        return lead - misjudged * (compliance * felt + slack * np.tanh(felt / SLACK_TORQUE))

    def corrected(self, own_errors: np.ndarray) -> np.ndarray:
        """(n, joints) what the calibration takes out of a recorded robot's own errors."""
        return self._calibrated * own_errors * self._rng.normal(1, 0.1 * self._severity, own_errors.shape[1])

    def yielding(self, loads: np.ndarray, force: np.ndarray) -> np.ndarray:
        """(n, 2, 3) how far each loaded foot is misplaced by flex and soft ground, for motion without torques."""
        rng, push = self._rng, loads[..., None] * np.clip(force[:, None] / GRAVITY, -3, 3)
        outwards = rng.normal([0, 0.002, 0], [0.002, 0.003, 0]) * [[1, 1, 1], [1, -1, 1]]
        flex = push[..., 2:] * outwards - push * rng.exponential([0.005, 0.005, 0.001])
        sinking = push * [0, 0, rng.exponential(0.005) * (rng.random() < 0.3)]
        return self._severity * (flex * (0.2 if self._calibrated else 1.0) - sinking)


def faulty_torques(rng: Rng, torques: np.ndarray, severity: float) -> np.ndarray:
    """As a drive guesses them from its current. Torques that are not known stay 0."""
    joints = torques.shape[1]
    gains = rng.lognormal(0, 0.1 * severity) * rng.lognormal(0, 0.06 * severity, joints)
    errors = rng.normal(0, 0.3, joints) + rng.uniform(0, 0.4) * rng.normal(size=torques.shape)
    return gains * torques + severity * torques.any() * errors


def mounting(rng: Rng, severity: float) -> np.ndarray:
    return exp(rng.normal(0, _varied(rng, severity) * np.radians(0.2), 3))


def _varied(rng: Rng, severity: float) -> float:
    """So that the size of one fault does not tell the network that of another."""
    return severity * rng.uniform(0.2, 1.8)


def _smoothed(time: np.ndarray, values: np.ndarray, seconds: float) -> np.ndarray:
    gain = 1 / (1 + seconds * len(time) / (time[-1] - time[0]))
    return lfilter([gain], [1, gain - 1], values - values[0], axis=0) + values[0]


def _mode(rng: Rng, time: np.ndarray, frequency: float) -> np.ndarray:
    """(2, n, 3) one resonance."""
    return rng.normal(size=(2, 1, 3)) * np.sin(2 * np.pi * frequency * time[:, None] + rng.uniform(0, 7, (2, 1, 3)))

"""A walker's pelvis, rebuilt from the footsteps.

Fitting a skeleton to markers leaves the hips with half their real bounce, and a jitter that grows with speed. An
encoder that reads speed from that jitter takes a real walker for a slow one. The feet are captured well, and an
inverted pendulum over them gives the pelvis's path.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.strapdown import GRAVITY
from g1_inertial_encoder.core.worn.signals import WORN_RATE
from g1_inertial_encoder.training.motion.cleaning import smooth

_STEP = 0.3 * WORN_RATE  # samples of a blur that takes out the steps
_SWING_SPEED, _FASTEST_WALK = 0.4, 2.1  # m/s
_UPRIGHT = 0.65  # m from the lower ankle up to the hips
# A pair of compasses would dip by d² / 8 L between steps of length d. People dip by 0.8 of that when slow, and 0.55
# when fast (from Orendurff and others, 2004: 2.7 cm at 0.7 m/s, 4.8 cm at 1.6).
_DIP_SHARES = (0.5, 0.85)
_HAND_OVER = (0.04, 0.09)  # s of blur, as the pressure rolls along one foot and on to the other


def vaulting_shift(positions: np.ndarray, loads: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(n, 3) to add to the hips, from the sites (n, 12, 3) in the world and the feet's loads (n, 2), at WORN_RATE."""
    hips, feet = positions[:, 0], positions[:, FEET]
    path = smooth(hips, _STEP)
    rise = hips[:, 2] - feet[..., 2].min(axis=1)
    leg = max(np.quantile(rise, 0.9), _UPRIGHT) + 0.08

    pressure = (loads[..., None] * (feet - path[:, None])).sum(axis=1)[:, :2]
    pressure = gaussian_filter1d(pressure, rng.uniform(*_HAND_OVER) * WORN_RATE, axis=0)
    sway = _balanced_over(pressure, leg)
    dip = rng.uniform(*_DIP_SHARES) * ((feet[:, 0, :2] - feet[:, 1, :2]) ** 2).sum(axis=1) / (8 * leg)
    swing = np.column_stack([sway, -gaussian_filter1d(dip, 0.02 * WORN_RATE)])
    rebuilt = path + swing - gaussian_filter1d(swing, 2 * _STEP, axis=0)

    foot_speed, speed = (np.linalg.norm(np.gradient(x, axis=0), axis=-1) * WORN_RATE for x in (feet, path))
    is_stepping = maximum_filter1d(foot_speed.max(axis=1), round(2 * _STEP)) > _SWING_SPEED
    is_grounded = gaussian_filter1d(loads.sum(axis=1), 0.05 * WORN_RATE) > 0.15
    may_walk = minimum_filter1d(is_grounded & (rise > _UPRIGHT) & (speed < _FASTEST_WALK), round(2 * _STEP))
    return gaussian_filter1d(1.0 * (is_stepping & may_walk), 0.6 * _STEP)[:, None] * (rebuilt - hips)


def _balanced_over(pressure: np.ndarray, height: float) -> np.ndarray:
    """The one solution of x'' = g / h (x - pressure) that does not fall over."""
    stiffness = height / GRAVITY * WORN_RATE**2
    bands = np.array([[-stiffness], [1 + 2 * stiffness]]) * np.ones(len(pressure))
    return solveh_banded(bands, pressure)

"""What the encoder reads of worn IMUs: the channels that kinematic transport gives for a robot.

There are no joints to place a site with. But no limb leaves its body, so a sensor's velocity from the pelvis has no
mean, and is the integral of the difference of their forces with the drift taken out.
"""

from __future__ import annotations

import numpy as np
from scipy.ndimage import uniform_filter1d

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.transport import CHANNELS
from g1_inertial_encoder.core.worn.signals import WORN_RATE, WornSignals

_DRIFT_SECONDS = 2.5  # longer than a slow stride
_SWAY_SECONDS = 1.2
_SWAY_GAIN = 8.0  # the pelvis's sway of centimetres is shown as large as the limbs' swing


def site_vectors(mounted: WornSignals, attitude: np.ndarray) -> np.ndarray:
    """(n, sensors, 3, channels) in the attitude's frame.

    A position is taken from its own mean. For the pelvis, position and velocity are those of its mean path, from it.
    """
    rate, force = ((attitude @ values[..., None])[..., 0] for values in (mounted.gyro, mounted.accel))
    relative = force - force[:, :1]
    relative[:, 0] = -force[:, 0]
    velocity = _integral(_less_mean(relative, _DRIFT_SECONDS), _DRIFT_SECONDS)
    position = _integral(velocity, _SWAY_SECONDS)
    position[:, 0] *= _SWAY_GAIN
    return np.concatenate([attitude, np.stack([position, velocity, rate, force], axis=-1)], axis=-1)


def at_all_sites(vectors: np.ndarray, sites: list[int]) -> np.ndarray:
    """(n, 3, channels, 12), with 0 where there is no sensor."""
    channels = np.zeros((len(vectors), 3, len(CHANNELS), len(SITES)))
    channels[..., sites] = vectors.transpose(0, 2, 3, 1)
    return channels


def _integral(values: np.ndarray, seconds: float) -> np.ndarray:
    return _less_mean((values.cumsum(axis=0) - 0.5 * values) / WORN_RATE, seconds)


def _less_mean(values: np.ndarray, seconds: float) -> np.ndarray:
    """The mean is over a triangle that reaches this far each way."""
    width = 2 * round(seconds * WORN_RATE / 2) + 1
    return values - uniform_filter1d(uniform_filter1d(values, width, axis=0), width, axis=0)

"""How each sensor sits on its limb. A moment of standing shows which way is up, and walking which is forward."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from g1_inertial_encoder.core.body.sites import STANDING
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.rotations import EYE, nearest_rotation
from g1_inertial_encoder.core.worn.gait import Gait, read_gait
from g1_inertial_encoder.core.worn.signals import WORN_RATE, WornSignals

_STILL_SAMPLES, _TREMOR_SAMPLES = round(0.75 * WORN_RATE), round(0.25 * WORN_RATE)
_STILL_RATE, _STILL_FORCE = 0.25, 0.5  # rad/s, with the gyro's bias; m/s²
_BIAS_SAMPLES = round(2 * WORN_RATE)  # over fewer, a standing person's sway outweighs a gyro's bias
_AS_IN_WALKING = np.cos(np.radians(35))  # a limb that is further from its mean in walking is not standing or hanging
_TIE_BREAK = 1e-3


def find_mountings(signals: WornSignals) -> np.ndarray:
    """(sensors, 3, 3) from each sensor's axes to its site's. The pelvis is as upright in walking, and needs no more."""
    gait = read_gait(signals)
    ups = gait.ups if len(signals.sites) == 1 else np.vstack([gait.ups[:1], _standing_ups(signals, gait)[1:]])
    upright = [
        nearest_rotation(np.outer(EYE[2], up) + _TIE_BREAK * np.outer(EYE[0], forward))
        for up, forward in zip(_unit(ups), _unit(gait.forwards))
    ]
    return STANDING[signals.sites].transpose(0, 2, 1) @ upright


def without_gyro_biases(signals: WornSignals) -> WornSignals:
    is_still, gyro = _is_still(signals), signals.gyro.copy()
    for sensor in np.flatnonzero(is_still.sum(axis=0) >= _BIAS_SAMPLES):
        gyro[:, sensor] -= gyro[is_still[:, sensor], sensor].mean(axis=0)
    return replace(signals, gyro=gyro)


def _standing_ups(signals: WornSignals, gait: Gait) -> np.ndarray:
    """(sensors, 3) the mean force wherever the pelvis is still, and the wearer neither sits nor lifts a limb."""
    ups = _unit(uniform_filter1d(signals.accel, _STILL_SAMPLES, axis=0))
    is_standing = _is_still(signals)[:, 0] & ((ups * _unit(gait.ups)).sum(axis=2) > _AS_IN_WALKING).all(axis=1)
    if not is_standing.any():
        raise InputError("the wearer never stands still, so the mountings are unknown; stand with hanging arms for 3 s")
    return np.median(ups[is_standing], axis=0)


def _is_still(signals: WornSignals) -> np.ndarray:
    """(n, sensors) throughout the moment around each sample."""
    rate, force = (uniform_filter1d(values, _TREMOR_SAMPLES, axis=0) for values in (signals.gyro, signals.accel))
    shaking = force - uniform_filter1d(force, _STILL_SAMPLES, axis=0)
    stirs = (np.linalg.norm(rate, axis=2) > _STILL_RATE) | (np.linalg.norm(shaking, axis=2) > _STILL_FORCE)
    return ~maximum_filter1d(stirs, _STILL_SAMPLES, axis=0, mode="constant", cval=True)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)

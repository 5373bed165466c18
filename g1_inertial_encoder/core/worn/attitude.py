"""Each worn sensor's attitude in one level frame, from its own gyro and accelerometer."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import uniform_filter1d

from g1_inertial_encoder.core.body.sites import STANDING
from g1_inertial_encoder.core.rotations import EYE, chain, exp, level_axes
from g1_inertial_encoder.core.worn.signals import WORN_RATE, WornSignals

_SMOOTHING = 5.0  # s of each of two running means; over that long, all but gravity averages out
_TAPER = 1.0  # s at each end, or a limb's velocity there would count as an acceleration
_SAMPLES_PER_CORRECTION = 5


def attitudes(mounted: WornSignals) -> np.ndarray:
    """(n, sensors, 3, 3), for signals on their sites' axes. The frame heads where the pelvis does at first.

    Each gyro drifts by itself, so every sensor's heading is held to the pelvis's, on average.
    """
    turns, count = exp((mounted.gyro[1:] + mounted.gyro[:-1]) * (0.5 / WORN_RATE)), len(mounted.stamp)
    turned = chain(np.concatenate([np.broadcast_to(EYE, turns[:1].shape), turns]))
    from_ends = np.minimum(np.arange(count) + 1, count - np.arange(count)) / (_TAPER * WORN_RATE)
    taper = np.sin(np.pi / 2 * np.minimum(from_ends, 1))[:, None, None] ** 2
    ups = _smoothed(taper * (turned @ mounted.accel[..., None])[..., 0])[::_SAMPLES_PER_CORRECTION]
    ups /= np.linalg.norm(ups, axis=-1, keepdims=True)

    first = np.array([level_axes(standing.T, up) for standing, up in zip(STANDING[mounted.sites], ups[0])])
    levelling = chain(np.concatenate([first[None], exp(np.cross(ups[1:], ups[:-1]))]))
    level = levelling[np.arange(count) // _SAMPLES_PER_CORRECTION] @ turned

    lefts = np.einsum("nsij,sj->nsi", level, STANDING[mounted.sites, 1]) @ [1, 1j, 0]
    offsets = np.angle(_smoothed(lefts[:, :1] * lefts.conj()))
    return exp(offsets[..., None] * EYE[2]) @ level


def _smoothed(values: np.ndarray) -> np.ndarray:
    """Less than a mean near the ends, but in the right direction."""
    width = round(_SMOOTHING * WORN_RATE) + 1
    return uniform_filter1d(uniform_filter1d(values, width, axis=0, mode="constant"), width, axis=0, mode="constant")

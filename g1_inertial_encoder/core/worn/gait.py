"""Which way is forward on each sensor's axes, from walking.

A walker vaults over each leg, so the trunk slows down while it climbs. That holds only along the way of travel.
A leg rests for most of a stride and then catches up, so its velocity is skewed the same way.
An arm is furthest forward, and so speeds up backwards, as the pelvis sways over to the other side.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d
from scipy.signal import butter, sosfiltfilt

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.rotations import EYE, nearest_rotation
from g1_inertial_encoder.core.strapdown import GRAVITY
from g1_inertial_encoder.core.worn.attitude import attitudes
from g1_inertial_encoder.core.worn.signals import WORN_RATE, WornSignals

_STEP_BAND = butter(2, (1.1, 2.8), "bandpass", fs=WORN_RATE, output="sos")  # Hz
_STRIDE_BAND = butter(2, (0.3, 4.0), "bandpass", fs=WORN_RATE, output="sos")
_WINDOW, _SHORTEST_FLIGHT = round(2 * WORN_RATE), round(0.1 * WORN_RATE)  # samples
_LEAST_BOUNCE = 0.2  # m/s², RMS
_LEAST_COHERENCE = 0.5
_LEAST_SUPPORT = 0.3 * GRAVITY  # below this the feet are in the air, and a runner is slowest where lowest
_LEAST_WALKING = 1.0  # s
_LEAST_AGREEMENT = 0.3  # the length of the mean of the windows' directions
_LEAST_SHARED_BOUNCE = 0.25  # of the pelvis's, for a sensor that is on the same body


class Gait(NamedTuple):
    """(sensors, 3) on each sensor's own axes, of any length: means over the walking."""

    forwards: np.ndarray
    ups: np.ndarray


def read_gait(signals: WornSignals) -> Gait:
    attitude = _attitudes(signals)
    force = (attitude @ signals.accel[..., None])[..., 0]
    stepping = sosfiltfilt(_STEP_BAND, force, axis=0)
    climb = sosfiltfilt(_STEP_BAND, stepping[:, 0, 2].cumsum() / WORN_RATE)
    braking = -climb[:, None, None] * _horizontal(stepping, attitude)
    walks = _walking(force[:, 0], stepping[:, 0], climb, braking[:, 0])
    _require_one_body(signals.sites, stepping[walks].std(axis=0))

    by_braking = braking[walks].mean(axis=0)
    velocity = sosfiltfilt(_STRIDE_BAND, force.cumsum(axis=0) / WORN_RATE, axis=0)[walks]
    attitude, force = attitude[walks], force[walks]
    swinging = _horizontal(velocity, attitude)
    by_skew = (swinging * (swinging**2).sum(axis=2, keepdims=True)).mean(axis=0)
    leftward_sway = np.cross(attitude[:, 0] @ by_braking[0], velocity[:, 0])[:, 2]
    by_sway = (leftward_sway[:, None, None] * _horizontal(force, attitude)).mean(axis=0)

    forwards = by_braking.copy()
    for sensor, site in enumerate(SITES[site] for site in signals.sites):
        if site.endswith(("leg", "foot")):
            forwards[sensor] = by_skew[sensor]
        elif site.endswith("arm"):
            forwards[sensor] = by_sway[sensor] if site.startswith("left") else -by_sway[sensor]
    return Gait(forwards, attitude[:, :, 2].mean(axis=0))


def _walking(force: np.ndarray, stepping: np.ndarray, climb: np.ndarray, braking: np.ndarray) -> np.ndarray:
    """Marks the samples, from the pelvis's signals."""
    power = _mean(climb**2) * _mean(stepping[:, :2] ** 2).sum(axis=1)
    coherence = _mean(braking) / np.sqrt(power.clip(min=1e-12))[:, None]
    is_vaulting = np.linalg.norm(coherence, axis=1) > _LEAST_COHERENCE
    is_bouncing = _mean(stepping[:, 2] ** 2) > _LEAST_BOUNCE**2
    is_grounded = minimum_filter1d(uniform_filter1d(force[:, 2], _SHORTEST_FLIGHT), _WINDOW) > _LEAST_SUPPORT
    walks = is_vaulting & is_bouncing & is_grounded
    if walks.sum() < _LEAST_WALKING * WORN_RATE:
        raise InputError("the wearer never walks, so forward is unknown; record a few steps straight ahead too")
    if np.linalg.norm(coherence[walks].mean(axis=0)) < _LEAST_AGREEMENT:
        raise InputError("the wearer's steps go every way, so forward is unknown; record more steps straight ahead")
    return walks


def _attitudes(signals: WornSignals) -> np.ndarray:
    """Of sensors whose mountings are not known yet."""
    upright = np.array([nearest_rotation(np.outer(EYE[2], up)) for up in signals.accel[:_WINDOW].mean(axis=0)])
    all_as_pelvis = replace(signals.turned(upright), sites=[0] * len(upright))
    return attitudes(all_as_pelvis) @ upright


def _horizontal(vectors: np.ndarray, attitude: np.ndarray) -> np.ndarray:
    """That part of them, on the sensors' axes."""
    return (vectors[..., None, :2] @ attitude[..., :2, :])[..., 0, :]


def _mean(values: np.ndarray) -> np.ndarray:
    return uniform_filter1d(values, _WINDOW, axis=0)


def _require_one_body(sites: list[int], swings: np.ndarray) -> None:
    for site, swing in zip(sites, np.linalg.norm(swings, axis=1)):
        if swing < _LEAST_SHARED_BOUNCE * swings[0, 2]:
            raise InputError(f"the {SITES[site]} IMU hardly moves while the pelvis walks; check that it is worn")

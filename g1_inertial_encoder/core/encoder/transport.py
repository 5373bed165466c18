"""Kinematic transport: the pelvis IMU, carried through the joints to a virtual IMU at every site."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.strapdown import InertialTrack, integrate

CHANNELS = ("forward", "left", "up", "position", "velocity", "rate", "force")  # three numbers each
AXES, RELATIVE_POSITION, RELATIVE_VELOCITY, RATE, FORCE = slice(0, 3), 3, 4, 5, 6
_FINEST_KINEMATICS = 0.0065  # s; nothing is gained from samples closer than this


def transport(time: np.ndarray, rotation: np.ndarray, accel: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Every site's channels, (n - 2, 3, channels, 12), at all times but the first and the last.

    `poses` (n, 12, 3, 4) are in the IMU's frame, and `rotation` takes that to a frame that does not turn. The
    result is on that frame's axes, where plain derivatives hold the Euler, centripetal and Coriolis terms.
    Position and velocity are relative to the IMU. They come from joint angles alone, as a G1's `dq` is biased.
    """
    n = len(time)
    turned = (rotation @ poses.transpose(0, 2, 3, 1).reshape(n, 3, -1)).reshape(n, 3, 4, len(SITES))
    steps, spans = (time[1:] - time[:-1])[:, None, None], (time[2:] - time[:-2])[:, None, None]
    change = (turned[2:] - turned[:-2]) / spans[:, None]
    slopes = (turned[1:, :, RELATIVE_POSITION] - turned[:-1, :, RELATIVE_POSITION]) / steps

    motion = np.empty((n - 2, 3, len(CHANNELS), len(SITES)))
    motion[:, :, :RELATIVE_VELOCITY] = turned[1:-1]
    motion[:, :, RELATIVE_VELOCITY] = change[:, :, RELATIVE_POSITION]
    spin = np.einsum("nias,njas->nijs", change[:, :, AXES], turned[1:-1, :, AXES])
    motion[:, :, RATE] = 0.5 * (spin[:, [2, 0, 1], [1, 2, 0]] - spin[:, [1, 2, 0], [2, 0, 1]])
    motion[:, :, FORCE] = (slopes[1:] - slopes[:-1]) * (2 / spans) + rotation[1:-1] @ accel[1:-1, :, None]
    return motion


def thinned(track: InertialTrack) -> tuple[np.ndarray, InertialTrack]:
    """The rows that are worth their kinematics, and those samples. The first, second and last two are always kept.

    Each takes the mean acceleration around it, or a footfall's ringing would alias.
    """
    count = len(track)
    usual_step = np.sort(track.time[1:] - track.time[:-1])[(count - 1) // 2]
    stride = int(_FINEST_KINEMATICS / usual_step)
    if stride < 2:
        return np.arange(count), track
    rows = np.array([0, *range(1, count - 2, stride), count - 2, count - 1])
    kept, earlier, later = track[rows], np.maximum(rows - stride // 2, 0), np.minimum(rows + stride // 2, count - 1)
    spans = track.time[later] - track.time[earlier]
    force = (track.integrals[later, :, 3] - track.integrals[earlier, :, 3]) / spans[:, None]
    kept.accel = (force[:, None] @ kept.rotation)[:, 0]
    return rows, kept


def virtual_imus(body: Body, samples: Samples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Stamps (n - 2,), angular rates and specific forces (n - 2, 12, 3), on each site's own axes."""
    motion = transport(samples.time, integrate(samples).rotation, samples.accel, body.site_poses(samples.joints))
    rate, force = np.einsum("nias,nics->cnsa", motion[:, :, AXES], motion[:, :, RATE:])
    return samples.stamp[1:-1], rate, force

"""A person's take, sensed by IMUs that are strapped on a little off their places."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from g1_inertial_encoder.core.body.sites import SITES, STANDING
from g1_inertial_encoder.core.encoder.transport import AXES, RATE, RELATIVE_VELOCITY, transport
from g1_inertial_encoder.core.rotations import EYE, exp, small_turns
from g1_inertial_encoder.core.worn.attitude import attitudes
from g1_inertial_encoder.core.worn.channels import at_all_sites, site_vectors
from g1_inertial_encoder.core.worn.signals import WORN_RATE, WornSignals
from g1_inertial_encoder.training import sensors
from g1_inertial_encoder.training.motion.cleaning import smooth
from g1_inertial_encoder.training.motion.rotations import upright_axes
from g1_inertial_encoder.training.sensing import Variation, VariedTake
from g1_inertial_encoder.training.takes import ImuMotion
from g1_inertial_encoder.training.vaulting import vaulting_shift

_SITES = {  # m from the site to the usual sensor, and rad by which the standing pose misleads about roll, pitch, yaw
    "pelvis": ((-0.1, 0, 0.08), (0.04, 0.12, 0.15)),
    "head": ((0, 0, 0.1), (0.06, 0.15, 0.2)),
    "upper_arm": ((0, 0, 0), (0.15, 0.15, 0.35)),
    "forearm": ((0, 0, 0), (0.2, 0.3, 0.45)),
    "upper_leg": ((0, 0, -0.05), (0.04, 0.07, 0.12)),
    "lower_leg": ((0, 0, -0.22), (0.04, 0.07, 0.12)),
    "foot": ((0.08, 0, -0.01), (0.03, 0.03, 0.15)),
}
_PLACES, _MISLEADING = (
    np.array([_SITES[site.replace("left_", "").replace("right_", "")][column] for site in SITES], float)
    for column in (0, 1)
)
_PLACES[[SITES.index("left_forearm"), SITES.index("right_forearm")], 1] = 0.18, -0.18  # near the wrists
_MISPLACED = 0.03  # m
_FOLLOWS_HIPS = np.array([0.0 if "foot" in site else 0.3 if "lower_leg" in site else 1.0 for site in SITES])
_ROCKING_GAINS = (0.3, -1.0, 0.4), (1.1, 1.0, 1.2)  # of roll, pitch and yaw; the captured pitch is mostly an artefact
_FOOTFALL_GAINS = np.array([3.0 if "foot" in site or "lower_leg" in site else 0.6 for site in SITES])


def random_sites(rng: np.random.Generator) -> tuple[int, ...]:
    """Most wear one IMU. The others' are often in pairs, left and right."""
    chance = rng.random()
    if chance < 0.5:
        return (0,)
    worn = rng.random(len(SITES)) < (1.0 if chance > 0.9 else rng.uniform(0.15, 0.85))
    if rng.random() < 0.7:
        worn[7:] = worn[2:7]
    return (0, *np.flatnonzero(worn[1:]) + 1)


class Worn:
    """`signals` are on the axes that a standing pose gave, and `truth` is the pelvis sensor's own motion."""

    def __init__(self, take: VariedTake, variation: Variation, rng: np.random.Generator, longest: float) -> None:
        sites, severity = list(variation.worn), variation.severity
        time = np.arange(0, min(longest, take.duration), 1 / WORN_RATE)
        hips, poses = take.imu(time), take.site_poses(time)
        loads = sensors.foot_loads(time, poses, hips.attitude, hips.velocity)
        poses = hips.attitude[:, None] @ poses
        poses[..., 3] += take.position(time)[:, None]
        if variation.vaults:
            poses[..., 3] += _FOLLOWS_HIPS[:, None] * vaulting_shift(poses[..., 3], loads, rng)[:, None]
            poses[:, 0] = _steadied(poses[:, 0], rng)

        places = _PLACES + rng.normal(0, _MISPLACED * min(severity, 1), _PLACES.shape)
        misled = STANDING.transpose(0, 2, 1) @ exp(rng.normal(0, min(severity, 1.3) * _MISLEADING)) @ STANDING
        poses[..., 3] += (poses[..., :3] @ places[..., None])[..., 0]
        poses[..., :3] = poses[..., :3] @ misled
        at_rest = np.tile(EYE, (len(time), 1, 1)), np.tile(variation.gravity * EYE[2], (len(time), 1))
        motion = transport(time, *at_rest, poses)[..., sites]
        rate, force = np.einsum("nias,nics->cnsa", motion[:, :, AXES], motion[:, :, RATE:])
        self.time = time = time[1:-1]
        velocity = motion[:, :, RELATIVE_VELOCITY, 0]
        self.truth = ImuMotion(motion[:, :, AXES, 0], rate[:, 0], velocity, np.gradient(velocity, time, axis=0))

        footfalls = time[sensors.touchdowns(loads[1:-1])]
        for sensor, site in enumerate(sites if severity else ()):
            jolts = (rng.random() < 0.7) * _FOOTFALL_GAINS[site] * sensors.impacts(rng, time, footfalls)
            wobble = _wobble(rng, force[:, sensor])
            rate[:, sensor], force[:, sensor] = sensors.faulty_imu(
                rng, time, rate[:, sensor] + severity * wobble, force[:, sensor] + severity * jolts, severity
            )
        self.signals = WornSignals(sites, time, rate, force)

    def channels(self) -> tuple[np.ndarray, np.ndarray]:
        """As the encoder reads them, and the pelvis sensor's attitude in their frame."""
        attitude = attitudes(self.signals)
        return at_all_sites(site_vectors(self.signals, attitude), self.signals.sites), attitude[:, 0]


def _steadied(pelvis: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(n, 3, 4) poses with less of the capture's jitter, and as much rocking as some other person's back has."""
    pelvis = smooth(pelvis, rng.uniform(0.01, 0.04) * WORN_RATE)
    steady = smooth(pelvis[..., :3], 0.25 * WORN_RATE)
    steady = upright_axes(steady[..., 1], steady[..., 2])
    rocking = small_turns(steady.transpose(0, 2, 1) @ pelvis[..., :3]) * rng.uniform(*_ROCKING_GAINS)
    return np.concatenate([steady @ exp(rocking), pelvis[..., 3:]], axis=-1)


def _wobble(rng: np.random.Generator, force: np.ndarray) -> np.ndarray:
    """(n, 3) rad/s. Skin and straps give way, so a sensor turns a little with the force on it."""
    give = rng.normal(0, rng.uniform(0, 0.008), (3, 3))  # rad per m/s²
    angles = gaussian_filter1d(force, rng.uniform(0.02, 0.06) * WORN_RATE, axis=0) @ give
    return np.gradient(angles, axis=0) * WORN_RATE

"""A take at a random size and speed, sensed by one random imperfect robot behind one random link."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.rotations import exp
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.strapdown import GRAVITY, integrate
from g1_inertial_encoder.training import links, sensors
from g1_inertial_encoder.training.takes import ImuMotion, Take

_SLOW_RATES, _FAST_RATES = (45, 160), (200, 1000)  # Hz
_JOLT_STEP, _LOAD_STEP = 0.004, 0.02  # s between the instants at which footfalls and the feet's loads are sought


@dataclass(frozen=True)
class Variation:
    """How one example differs from its take. The defaults change nothing, and sense it perfectly."""

    size: float = 1.0
    speed: float = 1.0
    gravity: float = GRAVITY
    rate: float = 200.0
    severity: float = 0.0
    has_torque: bool = True
    has_quaternion: bool = True
    knows_up: bool = True  # as with an IMU that has a quaternion, or in the middle of a long stream
    # What only the stance network meets, as it reads the sensors before the calibration does
    gyro_lead: float = 0.0  # s before the accelerometer
    joint_lead: float = 0.0  # s
    stale_joints: float = 0.0  # s at most
    foot_tilt: float = 0.0  # rad, the standard deviation of each foot's error
    worn: tuple[int, ...] = ()  # the sites at which a person wears IMUs, in place of a pelvis IMU and joints
    vaults: bool = False  # whether that person's pelvis is rebuilt from the footsteps
    samples_per_token: int | None = None  # an ablation: samples are counted, and their stamps are not read

    @classmethod
    def draw(cls, rng: np.random.Generator, kind: str, slow_share: float) -> Variation:
        size = rng.uniform(0.7, 1.05) if kind == "human" else rng.uniform(0.95, 1.05)
        # Flight stays ballistic only if time scales with the root of size; most examples depart from that.
        haste = rng.triangular(0.85, 1.0, 1.6)
        return cls(
            size=size,
            speed=(haste if rng.random() < 0.6 else 1.0) / np.sqrt(size),
            gravity=rng.uniform(9.76, 9.83),
            rate=np.exp(rng.uniform(*np.log(_SLOW_RATES if rng.random() < slow_share else _FAST_RATES))),
            severity=rng.triangular(0, 0.8, 2.2),
            has_torque=rng.random() < 0.65,
            has_quaternion=rng.random() < 0.8,
            knows_up=rng.random() < 0.85,
        )

    def wearing(self, sites: tuple[int, ...], rng: np.random.Generator) -> Variation:
        """People keep their own size here, and many walk more slowly than the young do in a studio."""
        size = rng.uniform(0.9, 1.15)
        speed = rng.triangular(0.65, 1.0, 1.25) / np.sqrt(size)
        return replace(self, worn=sites, vaults=rng.random() < 0.85, size=size, speed=speed)

    def uncalibrated(self, rng: np.random.Generator) -> Variation:
        """Most robots are a little off, and some a lot."""
        scale = 3.0 if rng.random() < 0.3 else 1.0
        gyro_lead = scale * rng.normal(0.001, 0.002)
        return replace(
            self,
            gyro_lead=gyro_lead,
            joint_lead=gyro_lead + scale * rng.normal(0.002, 0.0025),
            stale_joints=(rng.random() < 0.25) * rng.uniform(0, min(0.012, 0.6 / self.rate)),
            foot_tilt=scale * rng.uniform(0, 0.035),
        )


class VariedTake:
    """A part of a take at another size and speed."""

    def __init__(self, take: Take, variation: Variation, start: float) -> None:
        self._take, self._size, self._speed, self._start = take, variation.size, variation.speed, start
        self.is_recorded, self.duration = take.kind == "recorded", (take.duration - start) / variation.speed

    def imu(self, time: np.ndarray) -> ImuMotion:
        size, speed = self._size, self._speed
        attitude, rate, velocity, acceleration = self._take.imu(self._start + speed * time)
        return ImuMotion(attitude, speed * rate, size * speed * velocity, size * speed**2 * acceleration)

    def position(self, time: np.ndarray) -> np.ndarray:
        return self._size * self._take.position(self._start + self._speed * time)

    def leg_torques(self, time: np.ndarray) -> np.ndarray:
        return self._take.leg_torques(self._start + self._speed * time)

    def site_poses(self, time: np.ndarray, encoders: sensors.Encoders | None = None) -> np.ndarray:
        poses = self._take.site_poses(self._start + self._speed * time, encoders)
        poses[..., 3] *= self._size
        return poses


class Sensed:
    """`track` has the IMU's samples as they arrive, and `truth` the IMU's motion at the `true_time` of each."""

    def __init__(self, take: VariedTake, variation: Variation, rng: np.random.Generator, longest: float) -> None:
        self._take, self._variation, self._rng = take, variation, rng
        duration, severity, rate = min(longest, take.duration), variation.severity, variation.rate
        self._timing = links.perfect_link(duration, rate)
        if severity:
            self._timing = links.random_link(rng, duration, rate, variation.stale_joints)
        self._encoder_seed = int(rng.integers(2**32))
        self._joint_noise = severity * np.exp(rng.uniform(np.log(3e-6), np.log(2e-4)))  # m
        self._foot_tilts = exp(variation.foot_tilt * rng.normal(0, [0.7, 1, 0.2], (len(FEET), 3)))
        time = self.true_time = self._timing.imu
        self.truth = take.imu(time)

        force = self._force(self.truth)
        self._loads: np.ndarray | None = None
        if severity:
            force = force + severity * self._footfalls(time, duration)
        mount = sensors.mounting(rng, severity)
        turning = take.imu(time + variation.gyro_lead) if variation.gyro_lead else self.truth
        gyro, accel = sensors.faulty_imu(rng, time, turning.rate @ mount, force @ mount, severity)
        orientation = Rotation.from_matrix(turning.attitude @ mount).as_quat() if variation.has_quaternion else None
        self.track = integrate(Samples.of(self._timing.stamps, gyro, accel, np.empty((len(time), 0)), orientation))

    def site_poses(self, rows: np.ndarray, calibrated: bool = True) -> np.ndarray:
        """(rows, 12, 3, 4) as the joints tell them. Without torques, only their timing can be calibrated."""
        encoders = sensors.Encoders(
            self._encoder_seed, self._variation.severity, calibrated and self._variation.has_torque
        )
        lead = 0.5 * self._variation.stale_joints + (not calibrated) * self._variation.joint_lead
        time = self._timing.joints[rows] + lead - encoders.delay
        poses = self._take.site_poses(time, encoders)
        if self._loads is not None:
            loads = [np.interp(time, _LOAD_STEP * np.arange(len(foot)), foot) for foot in self._loads.T]
            force = self._force(ImuMotion(*(column[rows] for column in self.truth)))
            poses[..., 3][:, FEET] += encoders.yielding(np.transpose(loads), force)
        for foot, tilt in zip(FEET, self._foot_tilts):
            poses[:, foot, :, :3] = poses[:, foot, :, :3] @ tilt
        poses[:, 1:, :, 3] += np.random.default_rng(self._encoder_seed).normal(
            0, self._joint_noise, poses[:, 1:, :, 3].shape
        )
        return poses

    def leg_torques(self, rows: np.ndarray) -> np.ndarray:
        torques = self._variation.has_torque * self._take.leg_torques(self._timing.joints[rows])
        return sensors.faulty_torques(self._rng, torques, self._variation.severity)

    def _force(self, motion: ImuMotion) -> np.ndarray:
        return np.einsum("nji,nj->ni", motion.attitude, motion.acceleration + [0, 0, self._variation.gravity])

    def _footfalls(self, time: np.ndarray, duration: float) -> np.ndarray:
        """(n, 3) what they add to the force. A recording has their rebound in it already, and torques for its loads."""
        rng, take = self._rng, self._take
        if take.is_recorded:
            grid = np.arange(0, duration, _JOLT_STEP)
            (footfalls, strengths), rebound = sensors.jolts(grid, self._force(take.imu(grid))), 0.0
        else:
            grid = np.arange(0, duration, _LOAD_STEP)
            motion = take.imu(grid)
            self._loads = sensors.foot_loads(grid, take.site_poses(grid), motion.attitude, motion.velocity)
            footfalls = grid[sensors.touchdowns(self._loads)]
            footfalls = footfalls - rng.uniform(0, _LOAD_STEP, len(footfalls))
            strengths = rng.uniform(0.2, 1.2, len(footfalls))
            rebound = (rng.random() < 0.5) * sensors.impacts(rng, time, footfalls)
        return rebound + (rng.random() < 0.75) * sensors.ringing(rng, time, footfalls, strengths)

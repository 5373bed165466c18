"""A take, sensed by one random imperfect robot and put through the robot's own transport and tokenizer."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.rotations import EYE, skew
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.sites import FEET
from g1_inertial_encoder.core.strapdown import GRAVITY, integrate
from g1_inertial_encoder.core.tokenizer import KNOT_SPAN, KNOTS, TOKEN_SPAN, Tokenizer
from g1_inertial_encoder.core.transport import AXES, POSITION, RATE, VELOCITY, transport
from g1_inertial_encoder.training import sensors
from g1_inertial_encoder.training.takes import ImuMotion, Take

DISPLACEMENT_TOKENS = (2, 8, 16)
SHORTEST_TAKE = 1.0  # s
_LONGEST_EXAMPLE = 16.0


@dataclass
class Example(Block):
    """One row per token: the network's inputs, then the truth on the token's level axes."""

    token: np.ndarray
    level: np.ndarray
    present: np.ndarray
    kinematic: np.ndarray
    history: np.ndarray
    velocity: np.ndarray  # (knots, 3) of the IMU
    drift: np.ndarray  # of the gyro frame about the vertical
    displacement: np.ndarray  # (3, 3) over each of DISPLACEMENT_TOKENS
    site_velocity: np.ndarray  # (3, 12) on each site's own axes
    clean_imu: np.ndarray  # (knots, 3, 2, 12) rate and force
    phrase: np.ndarray  # index into the vocabulary, or -1
    description: np.ndarray  # index into the descriptions, or -1


@dataclass(frozen=True)
class Variation:
    """How one example differs from its take. The defaults change nothing, and sense it perfectly."""

    size: float = 1.0
    speed: float = 1.0
    gravity: float = GRAVITY
    rate: float = 200.0
    severity: float = 0.0
    knows_up: bool = True  # as with an IMU that has a quaternion, or in the middle of a long stream

    @classmethod
    def draw(cls, rng: np.random.Generator, kind: str) -> Variation:
        size = rng.uniform(0.7, 1.05) if kind == "human" else rng.uniform(0.95, 1.05)
        # Flight stays ballistic only if time scales with the root of size; most examples depart from that.
        haste = rng.uniform(0.85, 1.2) if kind == "recorded" else rng.triangular(0.9, 1.0, 1.6)
        return cls(
            size=size,
            speed=(haste if rng.random() < 0.6 else 1.0) / np.sqrt(size),
            gravity=rng.uniform(9.76, 9.83),
            rate=np.exp(rng.triangular(np.log(80), np.log(220), np.log(600))),
            severity=rng.triangular(0, 0.3, 1.2) if kind == "recorded" else rng.triangular(0, 0.7, 2.2),
            knows_up=rng.random() < 0.85,
        )


class _Varied:
    """A part of a take at another size and speed."""

    def __init__(self, take: Take, variation: Variation, start: float) -> None:
        self._take, self._size, self._speed, self._start = take, variation.size, variation.speed, start

    def imu(self, time: np.ndarray) -> ImuMotion:
        size, speed = self._size, self._speed
        attitude, rate, velocity, acceleration = self._take.imu(self._start + speed * time)
        return ImuMotion(attitude, speed * rate, size * speed * velocity, size * speed**2 * acceleration)

    def site_poses(self, time: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
        poses = self._take.site_poses(self._start + self._speed * time, offsets)
        poses[..., 3] *= self._size
        return poses


def make_example(
    take: Take, variation: Variation, rng: np.random.Generator, longest: float = _LONGEST_EXAMPLE
) -> tuple[Example, np.ndarray]:
    """A random part of the take, without captions; and its true site poses in the world, (tokens, 12, 3, 4)."""
    duration = min(longest, take.duration / variation.speed)
    varied = _Varied(take, variation, rng.uniform(0, max(0, take.duration - duration * variation.speed)))
    time, stamps = sensors.sample_times(rng, duration, variation.rate)
    if not variation.severity:
        stamps = time
    truth = varied.imu(time)
    gyro, accel, poses = _sense(rng, varied, time, truth, variation, animated=take.kind != "recorded")

    track = integrate(Samples.of(stamps, gyro, accel, np.empty((len(time), 0))))
    motion, stamps = transport(stamps, track.rotation, accel, poses), stamps[1:-1]
    to_gyro_frame = (track.rotation @ truth.attitude.transpose(0, 2, 1))[1:-1]
    up = to_gyro_frame[0, :, 2] + rng.normal(0, 0.015 * variation.severity, 3)
    tokenizer = Tokenizer(stamps[0], up if variation.knows_up else None)
    tokens, velocities, ends = [], [], []
    while (rows := tokenizer.rows(stamps)).stop <= len(stamps):
        tokens.append(tokenizer.pool(stamps[rows], motion[rows]))
        velocities.append(tokens[-1].weights @ truth.velocity[1:-1][rows])
        ends.append((rows.start + rows.stop) // 2)

    count, level = len(tokens), np.array([token.level for token in tokens])
    from_world = level @ to_gyro_frame[ends]
    velocity = np.concatenate(velocities)
    path = KNOT_SPAN * velocity.cumsum(axis=0)[KNOTS - 1 :: KNOTS]
    earlier = np.maximum(np.arange(count)[:, None] - DISPLACEMENT_TOKENS, 0)
    clean = _clean_motion(varied, stamps[0], velocity, variation.gravity).reshape(
        count, KNOTS, 3, -1, len(take.present)
    )
    last = clean[:, -1]
    drift = to_gyro_frame[-1].T @ to_gyro_frame[0]
    example = Example(
        token=np.array([token.values for token in tokens]),
        level=level,
        present=np.tile(take.present, (count, 1)),
        kinematic=np.ones(count),
        history=np.arange(count),
        velocity=velocity.reshape(count, KNOTS, 3) @ from_world.transpose(0, 2, 1),
        drift=np.full(count, (skew(EYE[2]) * drift).sum() / -2 / (count * TOKEN_SPAN)),
        displacement=(path[:, None] - path[earlier]) @ from_world.transpose(0, 2, 1),
        site_velocity=np.einsum(
            "tias,tis->tas", last[:, :, AXES], last[:, :, VELOCITY] + velocity[KNOTS - 1 :: KNOTS, :, None]
        ),
        clean_imu=(from_world[:, None] @ clean[:, :, :, RATE:].reshape(count, KNOTS, 3, -1)).reshape(
            count, KNOTS, 3, 2, -1
        ),
        phrase=np.full(count, -1),
        description=np.full(count, -1),
    )
    world_poses = last[:, :, :VELOCITY].transpose(0, 3, 1, 2).copy()
    world_poses[..., POSITION] += path[:, None]
    return Example(*[column.astype(np.float32) for column in vars(example).values()]), world_poses


def _sense(
    rng: np.random.Generator, take: _Varied, time: np.ndarray, truth: ImuMotion, variation: Variation, animated: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gyro, accelerometer and site poses as the imperfect robot reports them."""
    severity = variation.severity
    force = np.einsum("nji,nj->ni", truth.attitude, truth.acceleration + [0, 0, variation.gravity])
    lag = severity * rng.normal(0.001, 0.002)
    poses = take.site_poses(time - lag, rng.normal(0, severity * np.radians(0.6), 64))
    if animated and severity:  # a recording has its own flex and impacts
        loads = sensors.foot_loads(time, poses, truth.attitude, truth.velocity)
        poses[..., 3][:, FEET] += sensors.flex(rng, loads, force, severity)
        force = force + severity * (rng.random() < 0.5) * sensors.impacts(rng, time, loads)
    mount = sensors.mounting(rng, severity)
    gyro, accel = sensors.faulty_imu(rng, time, truth.rate @ mount, force @ mount, severity)
    poses[:, 1:, :, 3] += (
        rng.normal(size=(len(time), 11, 3)) * severity * np.exp(rng.uniform(np.log(3e-6), np.log(1e-4)))
    )
    return gyro, accel, poses


def _clean_motion(take: _Varied, start: float, velocity: np.ndarray, gravity: float) -> np.ndarray:
    """The true channels at each knot, on the world's axes."""
    time = start + KNOT_SPAN * np.arange(len(velocity) + 2)
    attitude = take.imu(time).attitude
    force = np.pad(np.gradient(velocity, KNOT_SPAN, axis=0), ((1, 1), (0, 0))) + [0, 0, gravity]
    return transport(time, attitude, np.einsum("nji,nj->ni", attitude, force), take.site_poses(time))

"""A take, sensed by one random imperfect robot and put through the robot's own transport and tokenizer."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.tokenizer import KNOT_SPAN, KNOTS, TOKEN_SPAN, Tokenizer
from g1_inertial_encoder.core.encoder.transport import AXES, RATE, RELATIVE_VELOCITY, transport
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.strapdown import GRAVITY, integrate
from g1_inertial_encoder.training import sensors
from g1_inertial_encoder.training.takes import ImuMotion, Take

DISPLACEMENT_TOKENS = (2, 8, 16)
BLIND_TOKENS = 20


@dataclass
class Example(Block):
    """One row per token: the network's inputs, then the truth on the token's level axes."""

    token: np.ndarray
    level: np.ndarray
    present: np.ndarray
    known: np.ndarray
    history: np.ndarray
    velocity: np.ndarray  # (knots, 3) of the IMU
    gyro_bias: np.ndarray  # (3,)
    displacement: np.ndarray  # (3, 3) over each of DISPLACEMENT_TOKENS
    site_velocity: np.ndarray  # (3, 12) on each site's own axes
    clean_imu: np.ndarray  # (knots, 3, 2, 12) rate and force
    phrase: np.ndarray  # index into the vocabulary, or -1
    description: np.ndarray  # index into the descriptions, or -1

    def part(self, start: int, length: int) -> Example:
        """As a stream of its own. A phrase tells of the last 4 s, so none is asked for until most of them are seen."""
        part = self[start : start + length]
        history = part.history - start
        return replace(part, history=history, phrase=np.where((history < BLIND_TOKENS) & (start > 0), -1, part.phrase))


@dataclass(frozen=True)
class Variation:
    """How one example differs from its take. The defaults change nothing, and sense it perfectly."""

    size: float = 1.0
    speed: float = 1.0
    gravity: float = GRAVITY
    rate: float = 200.0
    severity: float = 0.0
    has_torque: bool = True
    knows_up: bool = True  # as with an IMU that has a quaternion, or in the middle of a long stream
    samples_per_token: int | None = None  # an ablation: samples are counted, and their stamps are not read

    @classmethod
    def draw(cls, rng: np.random.Generator, kind: str) -> Variation:
        size = rng.uniform(0.7, 1.05) if kind == "human" else rng.uniform(0.95, 1.05)
        # Flight stays ballistic only if time scales with the root of size; most examples depart from that.
        haste = rng.triangular(0.85, 1.0, 1.6)
        return cls(
            size=size,
            speed=(haste if rng.random() < 0.6 else 1.0) / np.sqrt(size),
            gravity=rng.uniform(9.76, 9.83),
            rate=np.exp(rng.triangular(np.log(80), np.log(220), np.log(600))),
            severity=rng.triangular(0, 0.8, 2.2),
            has_torque=rng.random() < 0.65,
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

    def site_poses(self, time: np.ndarray, encoders: sensors.Encoders | None = None) -> np.ndarray:
        poses = self._take.site_poses(self._start + self._speed * time, encoders)
        poses[..., 3] *= self._size
        return poses


def make_example(take: Take, variation: Variation, rng: np.random.Generator, start: float, longest: float) -> Example:
    """At most `longest` seconds from the take's time `start` on, without captions."""
    duration = min(longest, (take.duration - start) / variation.speed)
    varied = _Varied(take, variation, start)
    time, stamps = sensors.sample_times(rng, duration, variation.rate)
    if not variation.severity:
        stamps = time
    truth = varied.imu(time)
    gyro, accel, poses = _sense(rng, varied, time, truth, variation, animated=take.kind != "recorded")

    track = integrate(Samples.of(stamps, gyro, accel, np.empty((len(time), 0))))
    motion, stamps = transport(stamps, track.rotation, accel, poses), stamps[1:-1]
    to_gyro_frame = (track.rotation @ truth.attitude.transpose(0, 2, 1))[1:-1]
    up = to_gyro_frame[0, :, 2] + rng.normal(0, 0.015 * variation.severity, 3)
    counted = variation.samples_per_token
    clock = stamps[0] + np.arange(len(stamps)) * TOKEN_SPAN / counted if counted else stamps
    tokenizer = Tokenizer(clock[0], up if variation.knows_up else None)
    tokens, velocities, spans = [], [], []
    while (rows := tokenizer.rows(clock)).stop <= len(stamps):
        tokens.append(tokenizer.pool(clock[rows], motion[rows]))
        velocities.append(tokens[-1].weights @ truth.velocity[1:-1][rows])
        spans.append((rows.start, rows.stop - 1))

    count, level = len(tokens), np.array([token.level for token in tokens])
    firsts, lasts = np.transpose(spans)
    from_world = level @ to_gyro_frame[(firsts + lasts) // 2]
    velocity = np.concatenate(velocities)
    knot_times = np.interp(clock[0] + KNOT_SPAN * np.arange(len(velocity) + 2), clock, stamps)
    path = (np.diff(knot_times[:-1])[:, None] * velocity).cumsum(axis=0)[KNOTS - 1 :: KNOTS]
    earlier = np.maximum(np.arange(count)[:, None] - DISPLACEMENT_TOKENS, 0)
    clean = _clean_motion(varied, knot_times, velocity, variation.gravity).reshape(
        count, KNOTS, 3, -1, len(take.present)
    )
    last = clean[:, -1]
    # The bias is read off the gyro frame's drift, since a recording brings one of its own.
    drift = Rotation.from_matrix(to_gyro_frame[lasts] @ to_gyro_frame[firsts].transpose(0, 2, 1)).as_rotvec()
    example = Example(
        token=np.array([token.values for token in tokens]),
        level=level,
        present=np.tile(take.present, (count, 1)),
        known=np.tile([True, variation.has_torque], (count, 1)),
        history=np.arange(count),
        velocity=velocity.reshape(count, KNOTS, 3) @ from_world.transpose(0, 2, 1),
        gyro_bias=(level @ drift[..., None])[..., 0] / (stamps[lasts] - stamps[firsts])[:, None],
        displacement=(path[:, None] - path[earlier]) @ from_world.transpose(0, 2, 1),
        site_velocity=np.einsum(
            "tias,tis->tas", last[:, :, AXES], last[:, :, RELATIVE_VELOCITY] + velocity[KNOTS - 1 :: KNOTS, :, None]
        ),
        clean_imu=(from_world[:, None] @ clean[:, :, :, RATE:].reshape(count, KNOTS, 3, -1)).reshape(
            count, KNOTS, 3, 2, -1
        ),
        phrase=np.full(count, -1),
        description=np.full(count, -1),
    )
    return Example(*[column.astype(np.float32) for column in vars(example).values()])


def _sense(
    rng: np.random.Generator, take: _Varied, time: np.ndarray, truth: ImuMotion, variation: Variation, animated: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gyro, accelerometer and site poses as the imperfect robot reports them."""
    severity = variation.severity
    force = np.einsum("nji,nj->ni", truth.attitude, truth.acceleration + [0, 0, variation.gravity])
    encoders = sensors.Encoders(rng, severity, variation.has_torque)
    poses = take.site_poses(time - encoders.delay, encoders)
    if animated and severity:  # a recording has torques, and impacts of its own
        loads = sensors.foot_loads(time, poses, truth.attitude, truth.velocity)
        poses[..., 3][:, FEET] += encoders.yielding(loads, force)
        force = force + severity * (rng.random() < 0.5) * sensors.impacts(rng, time, loads)
    mount = sensors.mounting(rng, severity)
    gyro, accel = sensors.faulty_imu(rng, time, truth.rate @ mount, force @ mount, severity)
    poses[:, 1:, :, 3] += (
        rng.normal(size=(len(time), 11, 3)) * severity * np.exp(rng.uniform(np.log(3e-6), np.log(1e-4)))
    )
    return gyro, accel, poses


def _clean_motion(take: _Varied, time: np.ndarray, velocity: np.ndarray, gravity: float) -> np.ndarray:
    """The true channels at each knot, on the world's axes. `time` has one more knot at each end."""
    attitude = take.imu(time).attitude
    force = np.pad(np.gradient(velocity, time[1:-1], axis=0), ((1, 1), (0, 0))) + [0, 0, gravity]
    return transport(time, attitude, np.einsum("nji,nj->ni", attitude, force), take.site_poses(time))

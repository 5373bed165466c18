"""A sensed take, put through the robot's own transport and tokenizer."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.tokenizer import KNOT_SPAN, KNOTS, TOKEN_SPAN, Tokenizer
from g1_inertial_encoder.core.encoder.transport import AXES, RATE, RELATIVE_VELOCITY, thinned, transport
from g1_inertial_encoder.training.sensing import Sensed, Variation, VariedTake
from g1_inertial_encoder.training.takes import ImuMotion, Take
from g1_inertial_encoder.training.wearing import Worn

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


def make_example(take: Take, variation: Variation, rng: np.random.Generator, start: float, longest: float) -> Example:
    """At most `longest` seconds from the take's time `start` on, without captions."""
    varied = VariedTake(take, variation, start)
    counted = variation.samples_per_token
    motion, stamps, attitude, truth = (_by_worn_imus if variation.worn else _by_joints)(varied, variation, rng, longest)
    to_gyro_frame = attitude @ truth.attitude.transpose(0, 2, 1)
    up = to_gyro_frame[0, :, 2] + rng.normal(0, 0.015 * variation.severity, 3)
    clock = stamps[0] + np.arange(len(stamps)) * TOKEN_SPAN / counted if counted else stamps
    tokenizer = Tokenizer(clock[0], up if variation.knows_up else None)
    tokens, velocities, spans = [], [], []
    while (rows := tokenizer.rows(clock)).stop <= len(stamps):
        tokens.append(tokenizer.pool(clock[rows], motion[rows]))
        velocities.append(tokens[-1].weights @ truth.velocity[rows])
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
    present = np.isin(range(len(SITES)), variation.worn) if variation.worn else take.present
    has_joints = not variation.worn
    example = Example(
        token=np.array([token.values for token in tokens]),
        level=level,
        present=np.tile(present, (count, 1)),
        known=np.tile([has_joints, has_joints and variation.has_torque], (count, 1)),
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


class _Transported(NamedTuple):
    motion: np.ndarray  # every site's channels
    stamps: np.ndarray
    attitude: np.ndarray  # of the pelvis IMU, in the channels' frame
    truth: ImuMotion


def _by_joints(take: VariedTake, variation: Variation, rng: np.random.Generator, longest: float) -> _Transported:
    sensed = Sensed(take, variation, rng, longest)
    kept, track = (np.arange(len(sensed.track)), sensed.track) if variation.samples_per_token else thinned(sensed.track)
    motion = transport(track.time, track.rotation, track.accel, sensed.site_poses(kept))
    truth = ImuMotion(*(column[kept[1:-1]] for column in sensed.truth))
    return _Transported(motion, track.time[1:-1], track.rotation[1:-1], truth)


def _by_worn_imus(take: VariedTake, variation: Variation, rng: np.random.Generator, longest: float) -> _Transported:
    worn = Worn(take, variation, rng, longest)
    motion, attitude = worn.channels()
    return _Transported(motion, worn.time, attitude, worn.truth)


def _clean_motion(take: VariedTake, time: np.ndarray, velocity: np.ndarray, gravity: float) -> np.ndarray:
    """The true channels at each knot, on the world's axes. `time` has one more knot at each end."""
    attitude = take.imu(time).attitude
    force = np.pad(np.gradient(velocity, time[1:-1], axis=0), ((1, 1), (0, 0))) + [0, 0, gravity]
    return transport(time, attitude, np.einsum("nji,nj->ni", attitude, force), take.site_poses(time))

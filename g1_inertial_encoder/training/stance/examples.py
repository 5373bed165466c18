"""A sensed take as frames, with the truth that the stance network's loss needs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.encoder.frames import (
    FORCE_INTEGRAL,
    LEG_TORQUES,
    UP,
    frame_context,
    frame_rows,
    frame_vectors,
)
from g1_inertial_encoder.core.strapdown import GRAVITY, LONG_STEP
from g1_inertial_encoder.training.frame_batches import FLIP, MIRROR_SIGNS, OTHER_SIDE, feet_of, mirrored_torques
from g1_inertial_encoder.training.sensing import Sensed, Variation, VariedTake
from g1_inertial_encoder.training.takes import Take


@dataclass
class StanceExample(Block):
    """One row for each frame: the network's inputs, then what a filter that knew its attitude and biases would have."""

    vectors: np.ndarray
    changes: np.ndarray
    context: np.ndarray
    world_from_gyro: np.ndarray  # (3, 3)
    feet_change: np.ndarray  # (3, 8) of the calibrated feet's poses over the step, in the world
    velocity_change: np.ndarray  # (3,) by the accelerometer
    velocity: np.ndarray  # (3,) the truth
    displacement: np.ndarray  # (3,) the truth
    is_real: np.ndarray  # or padding

    def mirrored(self) -> StanceExample:
        """Left and right exchanged."""
        context = self.context.copy()
        context[:, UP] *= FLIP
        context[:, LEG_TORQUES] = mirrored_torques(context[:, LEG_TORQUES])
        return replace(
            self,
            vectors=self.vectors[..., OTHER_SIDE] * MIRROR_SIGNS,
            changes=self.changes[..., OTHER_SIDE] * MIRROR_SIGNS,
            context=context,
            world_from_gyro=self.world_from_gyro * np.outer(FLIP, FLIP),
            feet_change=self.feet_change[..., OTHER_SIDE[:8]] * MIRROR_SIGNS[:, :8],
            velocity_change=self.velocity_change * FLIP,
            velocity=self.velocity * FLIP,
            displacement=self.displacement * FLIP,
        )


def make_stance_example(
    take: Take, variation: Variation, rng: np.random.Generator, start: float, longest: float
) -> StanceExample:
    varied = VariedTake(take, variation, start)
    sensed = Sensed(varied, variation, rng, longest)
    rows = frame_rows(sensed.track.time)
    frames, attitude, velocity = sensed.track[rows], sensed.truth.attitude[rows], sensed.truth.velocity[rows]
    steps, count = np.diff(frames.time), len(rows) - 1

    poses = sensed.site_poses(rows, calibrated=False)
    vectors = frame_vectors(frames, feet_of(poses), poses[0, 0, :, :3])
    changes = np.diff(vectors, axis=0)
    vectors[:, :, FORCE_INTEGRAL] = 0.0
    feet = attitude @ feet_of(sensed.site_poses(rows))

    # The encoder's sense of up is poor at the start, and wanders a little afterwards.
    world_from_gyro = attitude @ frames.rotation.transpose(0, 2, 1)
    wander = rng.normal(size=(2, 3)) * 0.015 * rng.lognormal(0, 0.7)
    up = world_from_gyro[1:, 2] + wander[0] + np.sin(frames.time[1:, None]) * wander[1]
    up /= np.linalg.norm(up, axis=1, keepdims=True)
    torques = sensed.leg_torques(rows[1:])
    sample_steps = np.diff(sensed.track.time)[rows[1:] - 1]

    middle = 0.5 * (world_from_gyro[1:] + world_from_gyro[:-1])
    sensed_change = (middle @ changes[:, :, FORCE_INTEGRAL, None])[..., 0] - steps[:, None] * [0, 0, GRAVITY]
    example = StanceExample(
        vectors=vectors[1:],
        changes=changes,
        context=frame_context(frames, sample_steps, variation.has_torque, up, torques),
        world_from_gyro=middle,
        feet_change=np.diff(feet, axis=0),
        velocity_change=sensed_change - _bias_of(sensed_change - np.diff(velocity, axis=0), attitude[1:], steps),
        velocity=velocity[1:],
        displacement=np.diff(varied.position(sensed.true_time[rows]), axis=0),
        is_real=np.ones(count),
    )
    return StanceExample(*[column.astype(np.float32) for column in vars(example).values()])


def _bias_of(errors: np.ndarray, attitude: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(n, 3) the part of the errors that a constant on the IMU's axes explains. The real filter learns that."""
    short = steps <= LONG_STEP
    bias = (errors[short, None] @ attitude[short]).sum(axis=(0, 1)) / max(steps[short].sum(), LONG_STEP)
    return steps[:, None] * (attitude @ bias)

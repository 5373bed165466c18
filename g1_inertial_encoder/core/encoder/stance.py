"""Collects frames, and has the stance network read them when the filter needs them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.body.g1 import g1_leg_columns
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.frames import frame_context, frame_vectors
from g1_inertial_encoder.core.encoder.legs import LegFrames
from g1_inertial_encoder.core.encoder.stance_model import Stance, StanceModel


@dataclass
class Frames(LegFrames):
    vectors: np.ndarray  # (n, 3, VECTORS) in the gyro frame
    stance: np.ndarray  # (n, Stance.COLUMNS)


class StanceReader:
    """Reads one stream, which may have short gaps. After a long one, a new reader starts."""

    def __init__(self, body: Body, model: StanceModel, first: LegFrames) -> None:
        """`first` is one frame, in which nothing rests yet."""
        self._body, self._model, self._g1_legs = body, model, g1_leg_columns(body.joint_names)
        vectors = frame_vectors(first, first.feet, body.upright_axes)
        self.first = Frames.extending(first, vectors, np.zeros((1, Stance.COLUMNS)))
        self._last_stance = self.first.stance
        self._unread = [first]  # from the last that was read on
        model.reset()

    def add(self, frames: LegFrames) -> None:
        self._unread.append(frames)

    def read(self, until: float, up: np.ndarray) -> Frames:
        """The last frame that was read, and the later ones up to a time. `up` is in the gyro frame."""
        held = LegFrames.join(self._unread)
        stop = held.time.searchsorted(until, side="right")
        frames, self._unread = held[:stop], [held[stop - 1 :]]
        vectors, stance = frame_vectors(frames, frames.feet, self._body.upright_axes), self._last_stance
        if stop > 1:
            leg_torques = frames.torque[1:, self._g1_legs] if self._g1_legs else 0.0
            context = frame_context(frames, frames.sample_step[1:], frames.torque[1:].any(axis=1), up, leg_torques)
            stance = np.concatenate([stance, self._model.read(vectors[1:], vectors[1:] - vectors[:-1], context)])
        self._last_stance = stance[-1:]
        return Frames.extending(frames, vectors, stance)

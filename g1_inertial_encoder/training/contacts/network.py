"""A very small recurrent network that says which feet touch the ground."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from g1_inertial_encoder.core.encoder.contact_model import SENSED_STEP, SENSED_TORQUES, SENSED_VECTORS
from g1_inertial_encoder.core.encoder.frames import FEET_POSES, FEET_POSITIONS, FRAME_RATE
from g1_inertial_encoder.core.rotations import EYE, skew
from g1_inertial_encoder.core.strapdown import GRAVITY

_WIDTH = 48
_GYRO, _ACCEL = 8, 9  # columns of the vectors
_FEET_AXES, _FEET_NORMALS = [0, 1, 2, 4, 5, 6], [2, 6]
_SMALL_TORQUE = 4.0  # N m
_LIMP = 6.0  # N m over all leg joints; legs with less bear nothing, whatever their posture


class ContactNetwork(nn.Module):
    """It takes few operations, as onnxruntime's cost on one frame is their number."""

    def __init__(self) -> None:
        super().__init__()
        mixing = _mixing()
        self.register_buffer("mixing", mixing, persistent=False)
        self.register_buffer("skew", torch.tensor(skew(EYE), dtype=torch.float32).flatten(1), persistent=False)
        features = len(_FEET_AXES) * mixing.shape[1] + 2 + SENSED_TORQUES.stop - SENSED_TORQUES.start
        self.read = nn.Sequential(nn.Linear(features, 2 * _WIDTH), nn.ReLU())
        self.remember = nn.GRU(2 * _WIDTH, _WIDTH, batch_first=True)
        self.decide = nn.Linear(_WIDTH, 2)

    def forward(
        self, sensed: Tensor, memory: Tensor | None = None, last: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """From (batch, frames, columns) to the probabilities (batch, frames, 2), and the next two caches."""
        rows = len(sensed)
        vectors, step = sensed[..., SENSED_VECTORS].reshape(rows, -1, 3, 10), sensed[..., SENSED_STEP, None]
        feet = vectors[..., FEET_POSES]
        earlier = torch.cat([torch.zeros_like(feet[:, :1]) if last is None else last, feet[:, :-1]], dim=1)
        turning = (vectors[..., _GYRO] @ self.get_buffer("skew")).reshape(rows, -1, 3, 3)
        rates = (feet - earlier) / step[..., None] + turning @ feet

        on_feet_axes = (
            vectors[..., _FEET_AXES].transpose(2, 3) @ torch.cat([vectors, rates], dim=-1) @ self.get_buffer("mixing")
        )
        features = on_feet_axes.reshape(rows, -1, on_feet_axes.shape[2] * on_feet_axes.shape[3])
        torques = sensed[..., SENSED_TORQUES] / _SMALL_TORQUE
        effort = torques.abs().sum(dim=-1, keepdim=True)
        has_torque = effort.sign()
        features = torch.cat([features, FRAME_RATE * step, 2 * has_torque, torques], dim=-1)
        compressed = features / (1 + features.abs()).sqrt()
        remembered, memory = self.remember(self.read(compressed), memory)
        may_bear = (effort * _SMALL_TORQUE / _LIMP - has_torque + 1).clamp(max=1.0) ** 4
        return may_bear * torch.sigmoid(3 * self.decide(remembered)), memory, feet[:, -1:]


def _mixing() -> Tensor:
    """Takes the columns [vectors | the rates of the feet's poses] to features of a size near 1."""
    vectors, rates = torch.eye(18).split([10, 8], dim=1)
    features = (
        vectors[:, FEET_POSITIONS] / 0.4,
        vectors[:, FEET_POSITIONS].diff() / 0.04,
        vectors[:, _FEET_NORMALS] / 0.3,
        vectors[:, _ACCEL, None] / (0.3 * GRAVITY),
        rates[:, FEET_POSITIONS] / 0.4,
        rates[:, FEET_POSITIONS].diff() / 0.1,
        rates[:, [0, 2, 4, 6]] / 0.5,
    )
    return torch.cat(features, dim=1)

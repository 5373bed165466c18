"""A small recurrent network that reads the feet and the IMU at every frame.

It does not regress motion. It chooses the point that rests, and gives a Kalman filter its noises.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from g1_inertial_encoder.core.body.g1 import G1_LEG_JOINTS
from g1_inertial_encoder.core.encoder.frames import (
    ACCEL,
    BASE_AXES,
    FEET_POSES,
    FEET_POSITIONS,
    FORCE_INTEGRAL,
    FRAME_RATE,
    HAS_TORQUE,
    LEG_TORQUES,
    LONE_STEP,
    ROUGHNESS,
    SAMPLE_STEP,
    STEP,
    UP,
    VECTORS,
)
from g1_inertial_encoder.core.strapdown import GRAVITY
from g1_inertial_encoder.training.network.encoder import compress

_REACH = 0.2  # m from a foot's site to the point that may rest
_LONGEST_LAG = 0.005  # s by which the joints of one frame may be early or late
_SMALL_TORQUE = 3.0  # N m
_FASTEST_SLIP = 0.5  # m/s
_STIRRING_SPEED = 0.03  # m/s; feet that move less against the IMU do not slip
# For the horizontal and the vertical: the accelerometer's integral (m/s), the slip (m) and the point's place (m).
_TYPICAL_SIGMAS = (0.005, 0.005, 0.0005, 0.0005, 0.0005, 0.0005)
_GROWS_WITH_STEP = (1, 1, 1, 1, 0, 0)
_SIGMA_RANGE = 7.0  # in natural logarithms, each way
_ON_THREE_AXES = [0, 0, 1, 2, 2, 3, 4, 4, 5]
_HEADS = {"foot": 1, "points": 6, "lag": 1, "slip": 3, "share": 1, "side": 1, "sigmas": 6}


class StanceNetwork(nn.Module):
    def __init__(self, width: int = 80) -> None:
        super().__init__()
        self.width = width
        mixing = _mixing()
        self.register_buffer("mixing", mixing, persistent=False)
        self.read = nn.Sequential(
            nn.Linear(3 * mixing.shape[1] + UP.start + len(G1_LEG_JOINTS), width * 3 // 2), nn.SiLU()
        )
        self.remember = nn.GRU(width * 3 // 2, width, batch_first=True)
        self.decide = nn.Sequential(nn.Linear(width * 5 // 2, width), nn.SiLU(), nn.Linear(width, sum(_HEADS.values())))
        for parameter in self.decide[-1].parameters():
            parameter.data *= 0.1

    def forward(
        self,
        vectors: Tensor,
        changes: Tensor,
        context: Tensor,
        memory: Tensor | None = None,
        last: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Inputs are (batch, frames, ...), as core.encoder.stance_model has them. Also gives the next two caches."""
        step, up = context[..., STEP : STEP + 1], context[..., UP]
        rates = changes / step[..., None]
        velocities = rates[..., FEET_POSITIONS]
        earlier = torch.cat([torch.zeros_like(velocities[:, :1]) if last is None else last, velocities[:, :-1]], dim=1)
        level = _level_axes(vectors[..., BASE_AXES.start], up)

        columns = torch.cat([vectors, rates, (velocities - earlier) / step[..., None], up[..., None]], dim=-1)
        sensed = compress(level @ columns @ self.get_buffer("mixing")).flatten(2)
        log_steps = torch.log(FRAME_RATE * context[..., :ROUGHNESS])
        roughness = 0.3 * torch.log(1 + context[..., ROUGHNESS:HAS_TORQUE])
        torques = compress(context[..., LEG_TORQUES] / _SMALL_TORQUE)
        seen = self.read(
            torch.cat([sensed, log_steps, roughness, context[..., HAS_TORQUE : HAS_TORQUE + 1], torques], dim=-1)
        )
        remembered, memory = self.remember(seen, memory)
        decided = self.decide(torch.cat([seen, remembered], dim=-1))
        foot, points, lag, slip, share, side, sigmas = decided.split(list(_HEADS.values()), dim=-1)

        shares = torch.sigmoid(foot * foot.new_tensor([4.0, -4.0]))
        in_foot = functional.pad(_REACH * torch.tanh(points).unflatten(-1, (2, 3)), (0, 1), value=1.0)
        support = (shares[..., None] * in_foot).flatten(2)
        support_velocity = (rates[..., FEET_POSES] @ support[..., None])[..., 0]
        stirring = torch.tanh((velocities * velocities).mean((2, 3))[..., None] / _STIRRING_SPEED**2)
        slip_velocity = _FASTEST_SLIP * stirring * (torch.tanh(0.2 * slip)[..., None, :] @ level)[..., 0, :]
        is_slow = (context[..., SAMPLE_STEP, None] > LONE_STEP).float()  # a fast stream's integral needs no help
        force_share = 1 - is_slow * torch.sigmoid(2 * share - 4)
        log_sigmas = _SIGMA_RANGE * torch.tanh(sigmas / 4) + sigmas.new_tensor(_TYPICAL_SIGMAS).log()
        variances = torch.exp(2 * log_sigmas + log_steps[..., :1] * sigmas.new_tensor(_GROWS_WITH_STEP))
        stance = (
            support,
            _LONGEST_LAG * torch.tanh(0.5 * lag) * support_velocity,
            step * slip_velocity,
            force_share,
            0.5 * step * is_slow * force_share * torch.tanh(side) * changes[..., ACCEL],
            variances[..., _ON_THREE_AXES],
        )
        return torch.cat(stance, dim=-1), memory, velocities[:, -1:]


def _level_axes(forward: Tensor, up: Tensor) -> Tensor:
    """Rows forward, left and up."""
    left = functional.normalize(_cross(up, forward), dim=-1, eps=1e-3)
    return torch.stack([_cross(left, up), left, up], dim=-2)


def _cross(a: Tensor, b: Tensor) -> Tensor:
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def _mixing() -> Tensor:
    """Takes the columns [vectors | their rates | the feet's accelerations | up] to features of a size near 1."""
    vectors, rates, accelerations, up = torch.eye(2 * VECTORS + 3).split([VECTORS, VECTORS, 2, 1], dim=1)
    gravity, poses = GRAVITY * up, slice(0, BASE_AXES.stop)
    mean_acceleration = rates[:, FORCE_INTEGRAL:] - gravity
    features = (
        vectors[:, poses] / 0.4,
        vectors[:, FEET_POSITIONS].diff() / 0.03,
        rates[:, poses] / 0.3,
        rates[:, FEET_POSITIONS].diff() / 0.05,
        (vectors[:, ACCEL : ACCEL + 1] - gravity) / 1.5,
        rates[:, ACCEL : ACCEL + 1] / 100,
        mean_acceleration / 1.5,
        (accelerations + mean_acceleration) / 2,  # of each foot over the ground
    )
    return torch.cat(features, dim=1)

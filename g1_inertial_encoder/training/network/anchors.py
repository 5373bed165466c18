"""The velocity head. Any point at rest gives the IMU's velocity exactly; the head learns which points rest."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.encoder.tokenizer import KNOTS
from g1_inertial_encoder.core.encoder.transport import AXES, RATE, RELATIVE_POSITION, RELATIVE_VELOCITY

_REACH = 0.2  # m from a site to the point that may rest
_STIRRING_SPEED = 0.03
_TYPICAL_SIGMAS = (0.05, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.005)
_LEAST_SIGMAS = (0.001, 0.001, 0.001, 0.001, 0.0005, 0.0005, 0.0005, 0.00005)


class Anchored(NamedTuple):
    measured: Tensor
    noise: Tensor
    slow_error: Tensor
    knot_shares: Tensor
    resting: Tensor
    points: Tensor


class AnchorHead(nn.Module):
    def __init__(self, width: int, anchors: bool) -> None:
        super().__init__()
        self._anchors = anchors
        self.norm = nn.LayerNorm(width)
        self.per_knot = nn.Linear(width, KNOTS * 5)  # the resting point, and logits for resting and for not turning
        self.per_site = nn.Linear(width, 3)  # what contact points cannot explain: flex, slip and soft ground
        self.overall = nn.Sequential(nn.Linear(2 * width, width), nn.SiLU(), nn.Linear(width, 12))
        self.prior = nn.Parameter(torch.tensor([3.0 * (site in FEET) for site in range(len(SITES))]))
        for layer in (self.per_knot, self.per_site, self.overall[-1]):
            for parameter in layer.parameters():
                parameter.data *= 0.1

    def forward(self, x: Tensor, token: Tensor, absent: Tensor) -> Anchored:
        """`x` is (batch, time, sites, width), `token` (batch, time, knots, 3, channels, sites)."""
        x = self.norm(x)
        per_knot = self.per_knot(x).float().transpose(2, 3).unflatten(2, (5, KNOTS))
        point = _REACH * torch.tanh(per_knot[:, :, :3]).transpose(2, 3)
        lever = (token[..., AXES, :] * point[:, :, :, None]).sum(-2)
        guesses = -token[..., RELATIVE_VELOCITY, :] - _cross(token[..., RATE, :], lever)

        logits = 2 * per_knot[:, :, 3:] + (self.prior + absent)[:, :, None, None]
        resting, unturning = logits.flatten(3).softmax(-1).view(logits.shape).unbind(2)
        site_shares = resting.sum(2)[:, :, None]
        anchored = (resting[:, :, :, None] * guesses).sum((2, 4))
        points = resting[:, :, :, None] * (token[..., RELATIVE_POSITION, :] + lever)
        # Nothing flexes or slips in a body that is still, and there any residual would add up to creep.
        stirring = torch.tanh((token[..., RELATIVE_VELOCITY, :] ** 2).mean((2, 3, 4)) / _STIRRING_SPEED**2)[..., None]
        anchored = anchored + 0.05 * stirring * (site_shares[..., 0, :, None] * self.per_site(x).float()).sum(2)
        drift = (unturning * token[..., 2, RATE, :]).sum((2, 3))

        chosen = (site_shares[..., 0, :, None] * x).sum(2)
        overall = self.overall(torch.cat([x[:, :, 0], chosen], dim=-1)).float()
        # In flight, on a rope or with worn IMUs nothing rests, and a plain regression takes over.
        adrift = torch.sigmoid(3 * overall[..., 3:4] - 4)
        regressed = overall[..., :3]
        if not self._anchors:  # an ablation; as in the paper, the regression is on the pelvis's own axes
            adrift, regressed = torch.ones_like(adrift), (token[..., AXES, 0].mean(2) * regressed[:, :, None]).sum(-1)
        measured = torch.cat([anchored + adrift * (regressed - anchored), drift[..., None]], dim=-1)
        sigmas = x.new_tensor(_LEAST_SIGMAS, dtype=torch.float32)
        sigmas = sigmas + sigmas.new_tensor(_TYPICAL_SIGMAS) * torch.exp(5 * torch.tanh(overall[..., 4:] / 4))
        return Anchored(
            measured,
            sigmas[..., :4],
            sigmas[..., 4:],
            resting.sum(3),
            (1 - adrift[..., None]) * resting,
            (1 - adrift[..., None, None]) * points,
        )


def _cross(a: Tensor, b: Tensor) -> Tensor:
    (ax, ay, az), (bx, by, bz) = a.unbind(-2), b.unbind(-2)
    return torch.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], dim=-2)

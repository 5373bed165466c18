"""The encoder's own velocity: recent anchors, carried to the present by the pelvis IMU."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from g1_inertial_encoder.core.encoder.tokenizer import KNOT_SPAN, KNOTS, TOKEN_SPAN
from g1_inertial_encoder.core.encoder.transport import FORCE
from g1_inertial_encoder.core.strapdown import GRAVITY
from g1_inertial_encoder.training.network.anchors import Anchored
from g1_inertial_encoder.training.network.past import Past

_TOKENS = 16


class Carry(nn.Module):
    """Velocity less the integrated IMU changes slowly, so a weighted line through its recent values predicts it."""

    def __init__(self) -> None:
        super().__init__()
        self.log_scales = nn.Parameter(torch.tensor([0.05, 0.2]).log())  # of the line's bend, and of its slope

    def forward(self, anchored: Anchored, token: Tensor, level: Tensor, past: Past) -> Tensor:
        """The IMU's velocity at each knot, (batch, time, knots, 3)."""
        steps = KNOT_SPAN * (token[..., FORCE, 0] - token.new_tensor([0.0, 0.0, GRAVITY]))
        knots = torch.arange(KNOTS, dtype=token.dtype, device=token.device)
        gained = (knots[:, None] - knots + 0.5).clamp(0, 1) @ steps
        shares = anchored.knot_shares[..., None]
        at_start = anchored.measured[..., :3] - (shares * gained).sum(2)
        variance = (anchored.noise[..., :3] ** 2).mean(-1, keepdim=True)
        moment = (shares * KNOT_SPAN * (knots[:, None] - knots[-1])).sum(2)

        # Rows times `level` are in the gyro frame, which does not turn from token to token.
        start, gain = (torch.stack([at_start, steps.sum(2)], dim=2) @ level).unbind(2)
        entries, age, visible = past.extend(torch.cat([start, gain, variance, moment], dim=-1), _TOKENS)
        starts, gains, variances, moments = entries.split([3, 3, 1, 1], dim=-1)
        integral = gains.cumsum(1) - gains
        lag = moments.transpose(1, 2) - TOKEN_SPAN * age

        bend, slope_scale = self.log_scales.exp()
        weights = visible / (variances.transpose(1, 2) + bend**2 * (lag * lag) ** 2 + (0.2 * bend * lag) ** 2)
        total = weights.sum(-1, keepdim=True)
        mean_lag = (weights * lag).sum(-1, keepdim=True) / total
        spread = weights * (lag - mean_lag)
        slope_weights = spread / ((spread * (lag - mean_lag)).sum(-1, keepdim=True) + slope_scale**-2)
        now = (weights / total - mean_lag * slope_weights) @ (starts - integral) + integral[:, -token.shape[1] :]
        return now[:, :, None] @ level.transpose(2, 3) + gained

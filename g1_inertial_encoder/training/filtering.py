"""The error that a Kalman filter would be left with, in closed form, so that the loss can go through it."""

from __future__ import annotations

import torch
from torch import Tensor

from g1_inertial_encoder.core.encoder.model import SLOW_ERROR_SECONDS
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN

# How far the integrated IMU strays from each of the four measured values: at the start, in slope, as a walk.
START = (1.0, 1.0, 1.0, 0.01)
SLOPE = (0.015, 0.015, 0.005, 0.0)
WALK = (0.01, 0.01, 0.01, 0.00005)


def filtered(error: Tensor, noise: Tensor, slow_error: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
    """The error after causal filtering, and the standard deviation that the filter would claim for it.

    All are (batch, time, 4). The Cholesky factor of a sequence's covariance is its Kalman filter written out.
    """
    error, noise, slow_error = (x.double().transpose(1, 2) for x in (error, noise, slow_error))
    places = torch.arange(history.shape[1], device=history.device)
    starts = places - history
    together = (starts[:, :, None] == starts[:, None])[:, None]
    time = TOKEN_SPAN * history.double()[:, None, :, None]
    other = time.transpose(2, 3)
    start, slope, walk, lasts = (error.new_tensor(x)[:, None, None] for x in (START, SLOPE, WALK, SLOW_ERROR_SECONDS))

    strayed = together * (start**2 + slope**2 * time * other + walk**2 * torch.minimum(time, other))
    slow = together * torch.exp(-(time - other).abs() / lasts) * slow_error[..., None] * slow_error[..., None, :]
    factor = torch.linalg.cholesky(strayed + slow + torch.diag_embed(noise**2))
    drawn = torch.linalg.cholesky(strayed + 1e-12 * torch.eye(len(places), device=error.device))
    stray = drawn @ torch.randn_like(error)[..., None]
    solved = torch.linalg.solve_triangular(factor, torch.cat([stray + error[..., None], strayed], -1), upper=False)
    innovations, gains = solved[..., :1], solved[..., 1:].transpose(2, 3).tril()
    variance = strayed.diagonal(dim1=2, dim2=3) - (gains**2).sum(-1)
    left = (gains @ innovations - stray)[..., 0]
    return left.transpose(1, 2).float(), variance.clamp_min(1e-12).sqrt().transpose(1, 2).float()

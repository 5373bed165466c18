"""The stance network is judged by the errors of a Kalman filter that follows its advice.

That filter is the real one reduced to what the network affects. Each axis is on its own, with the state
(foothold, velocity, accelerometer bias, position), where the foothold counts from where the legs say that it is.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from g1_inertial_encoder.core.encoder.frames import STEP
from g1_inertial_encoder.core.encoder.stance_model import Stance, StanceModel
from g1_inertial_encoder.training.stance.network import StanceNetwork

_FOOTHOLD, _VELOCITY, _BIAS, _POSITION = range(4)
_BIAS_SIGMA = 0.025  # m/s² that the real filter leaves of bias and tilt
_WARM_SIGMA, _COLD_SIGMA, _COLD_SHARE = 0.02, 0.7, 0.1  # m/s of the first velocity's error; of the rows
_SETTLING_FRAMES = 12
_SPANS = (30, 100)  # frames over which the displacement is judged
_LEAST_ERROR = 0.003  # m/s and m; the loss is relative above this
_WEIGHTS = {"velocity": 1.0, "displacement": 0.7, "velocity_sigma": 0.4, "displacement_sigma": 0.2, "slip": 3.0}


class StanceLosses(nn.Module):
    def __init__(self, network: StanceNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        stance = self.network(*[batch[name] for name in StanceModel.inputs])[0]
        means, variances = _filtered(stance, batch)
        counts = batch["is_real"].clone()
        counts[:, :_SETTLING_FRAMES] *= 0.2

        def mean(values: Tensor, weights: Tensor = counts) -> Tensor:
            """Of each row."""
            return (values * weights).sum(1) / weights.sum(1).clamp_min(1)

        errors = means[..., _VELOCITY] - batch["velocity"]
        ave = mean(errors.norm(dim=-1))
        drift = means[..., _POSITION] - batch["displacement"].cumsum(1)
        drifts = [mean((drift[:, span:] - drift[:, :-span]).norm(dim=-1), counts[:, span:]) for span in _SPANS]
        slip_speed = stance[..., Stance.SLIP].norm(dim=-1) / batch["context"][..., STEP]
        figures = {
            "velocity": (ave + _LEAST_ERROR).log().mean(),
            "displacement": (torch.stack(drifts) + _LEAST_ERROR).log().mean(),
            "velocity_sigma": mean(_negative_log_likelihood(errors, variances[..., _VELOCITY])).mean(),
            "displacement_sigma": mean(_negative_log_likelihood(drift, variances[..., _POSITION])).mean(),
            # A guessed slip may not carry over to another robot, so it has to earn its place.
            "slip": mean(slip_speed).mean(),
        }
        loss = torch.stack([weight * figures[name] for name, weight in _WEIGHTS.items()]).sum()
        return {"loss": loss, **figures, "ave": ave.detach().mean()}


def _negative_log_likelihood(errors: Tensor, variances: Tensor) -> Tensor:
    """Of a Student's t with 6 degrees of freedom, on each of three axes."""
    variances = variances.clamp_min(0) + 1e-6
    return (3.5 * torch.log1p(errors**2 / (4.5 * variances)) + 0.5 * variances.log()).mean(-1)


def _filtered(stance: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """The state's means and variances after each frame, (rows, frames, 3 axes, 4)."""
    rows = len(stance)
    step, share = batch["context"][..., STEP, None], stance[..., Stance.FORCE_SHARE, None]

    def in_world(columns: slice) -> Tensor:
        return (batch["world_from_gyro"] @ stance[..., columns, None])[..., 0]

    def of_axes(*entries: Tensor | float) -> Tensor:
        """(frames, rows x 3 axes, entries)"""
        full = [torch.as_tensor(entry, device=stance.device).expand(rows, stance.shape[1], 3) for entry in entries]
        return torch.stack(full, dim=-1).transpose(0, 1).flatten(1, 2)

    bias = _BIAS_SIGMA * torch.randn(rows, 1, 3, device=stance.device)
    gain = share * (batch["velocity_change"] + step * bias) + in_world(Stance.FORCE_SHIFT)
    stride = (batch["feet_change"] @ stance[..., Stance.SUPPORT, None])[..., 0] - in_world(Stance.SLIP)
    half, believed = 0.5 * step, share * step
    controls = of_axes(-stride - half * gain, gain, 0.0, half * gain)[..., None]
    shifts = of_axes(in_world(Stance.SUPPORT_SHIFT))[..., None]
    noises = of_axes(stance[..., Stance.SUPPORT_VARIANCE])[..., None]
    transitions = of_axes(
        *(1.0, -step, half * believed, 0.0),
        *(0.0, 1.0, -believed, 0.0),
        *(0.0, 0.0, 1.0, 0.0),
        *(0.0, step, -half * believed, 1.0),
    ).unflatten(-1, (4, 4))
    velocity = stance[..., Stance.VELOCITY_VARIANCE]
    shared, position = velocity * half, velocity * step**2 / 3
    process_noises = of_axes(
        *(position + stance[..., Stance.SLIP_VARIANCE], -shared, 0.0, -position),
        *(-shared, velocity, 0.0, shared),
        *(0.0, 0.0, 0.0, 0.0),
        *(-position, shared, 0.0, position),
    ).unflatten(-1, (4, 4))

    is_cold = torch.rand(rows, 1, device=stance.device) < _COLD_SHARE
    sigma = torch.where(is_cold, _COLD_SIGMA, _WARM_SIGMA).expand(rows, 3).flatten()
    first = batch["velocity"][:, 0] - gain[:, 0].detach()
    mean = stance.new_zeros(3 * rows, 4, 1)
    mean[:, _VELOCITY, 0] = torch.where(is_cold, 0.0, first + _WARM_SIGMA * torch.randn_like(first)).flatten()
    covariance = torch.diag_embed(torch.stack([0 * sigma + 1e-3, sigma, 0 * sigma + _BIAS_SIGMA, 0 * sigma], -1) ** 2)

    # In double precision, as the variances span twelve orders of magnitude.
    mean, covariance, means, covariances = mean.double(), covariance.double(), [], []
    per_frame = (x.double() for x in (transitions, controls, process_noises, shifts, noises))
    for transition, control, process_noise, shift, noise in zip(*per_frame):
        mean = torch.baddbmm(control, transition, mean)
        covariance = torch.baddbmm(process_noise, transition @ covariance, transition.mT)
        cross_covariance = covariance[:, :, :1]
        kalman_gain = cross_covariance / (cross_covariance[:, :1] + noise)
        mean = torch.addcmul(mean, kalman_gain, shift - mean[:, :1])
        covariance = torch.addcmul(covariance, kalman_gain, cross_covariance.mT, value=-1)
        means.append(mean)
        covariances.append(covariance)
    results = torch.stack(means)[..., 0], torch.stack(covariances).diagonal(dim1=2, dim2=3)
    filtered_means, variances = (x.float().unflatten(1, (rows, 3)).transpose(0, 1) for x in results)
    return filtered_means, variances

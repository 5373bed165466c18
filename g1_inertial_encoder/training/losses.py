"""What training minimises: the paper's four losses, and the error left after the filter."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from g1_inertial_encoder.core.encoder.model import TOKEN_INPUTS
from g1_inertial_encoder.core.encoder.tokenizer import KNOTS
from g1_inertial_encoder.core.encoder.transport import RATE
from g1_inertial_encoder.core.strapdown import GRAVITY
from g1_inertial_encoder.training.examples import DISPLACEMENT_TOKENS
from g1_inertial_encoder.training.filtering import filtered
from g1_inertial_encoder.training.network.anchors import Anchored
from g1_inertial_encoder.training.network.encoder import CHANNEL_SCALES, Network, compress

Batch = dict  # the fields of an Example as tensors
WEIGHTS = {
    "filtered": 1.0,
    "measured": 0.3,
    "velocity": 1.0,
    "drift": 0.15,
    "sites": 1.0,
    "displacement": 1.0,
    "denoising": 1.0,
    "phrase": 0.3,
    "description": 0.3,
}
_CAPTION_HISTORY = 8  # tokens that a summary needs before it is asked for a caption
_TEMPERATURE = 0.035


class Losses(nn.Module):
    """Holds the network, the decoders that only training needs, and the frozen text embeddings."""

    def __init__(self, network: Network, phrases: Alignment, descriptions: Alignment) -> None:
        super().__init__()
        self.network, width = network, network.architecture.width
        self.site_velocity = nn.Linear(width, 3)
        self.displacement = nn.Linear(width, 3 * len(DISPLACEMENT_TOKENS))
        self.clean_imu = nn.Linear(width, KNOTS * 6)
        self.phrases, self.descriptions = phrases, descriptions

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        device = batch["token"].device.type
        with torch.autocast(device, torch.bfloat16, enabled=_has_fast_bfloat16(device)):
            encoded = self.network(*[batch[name] for name in TOKEN_INPUTS])
        errors = [(velocity - batch["velocity"]).norm(dim=-1) for velocity in encoded.velocities]
        figures = {
            "velocity": torch.stack([(error + 0.02).log() + 2 * error for error in errors]).mean(),
            **_anchor_losses(encoded.stages, batch),
            **self._decoder_losses(encoded.features, batch),
            "phrase": self.phrases(encoded.embedding, batch["phrase"], batch["history"]),
            "description": self.descriptions(encoded.embedding, batch["description"], batch["history"]),
        }
        loss = torch.stack([weight * figures[name] for name, weight in WEIGHTS.items()]).sum()
        return {"loss": loss, **figures, "ave": errors[-1].detach().mean()}

    def _decoder_losses(self, features: Tensor, batch: Batch) -> dict[str, Tensor]:
        present = batch["present"][:, :, None]
        sites = self.site_velocity(features).transpose(2, 3) - batch["site_velocity"]
        covered = batch["history"][..., None] >= features.new_tensor(DISPLACEMENT_TOKENS)
        moved = self.displacement(features[:, :, 0]).unflatten(-1, (-1, 3)) - batch["displacement"]
        clean = batch["clean_imu"] - features.new_tensor([[0, 0], [0, 0], [0, GRAVITY]])[..., None]
        clean = compress(clean / features.new_tensor(CHANNEL_SCALES[RATE:])[:, None]).flatten(2, 4)
        return {
            "sites": (present * sites.abs()).mean(),
            "displacement": (covered[..., None] * moved.abs()).mean(),
            "denoising": (present * (self.clean_imu(features).transpose(2, 3) - clean).abs()).mean(),
        }


def _anchor_losses(stages: list[Anchored], batch: Batch) -> dict[str, Tensor]:
    errors = [stage.measured - _expected(stage, batch) for stage in stages]
    sigmas = [torch.hypot(stage.noise, stage.slow_error) for stage in stages]
    measured = torch.stack(
        [_negative_log_likelihood(error[..., :3], sigma[..., :3]) for error, sigma in zip(errors, sigmas)]
    )
    left, sigma = filtered(errors[-1], stages[-1].noise, stages[-1].slow_error, batch["history"])
    return {
        "measured": measured.mean(),
        "filtered": _negative_log_likelihood(left[..., :3], sigma[..., :3]),
        "drift": _negative_log_likelihood(left[..., 3:], sigma[..., 3:])
        + 0.3 * _negative_log_likelihood(errors[-1][..., 3:], sigmas[-1][..., 3:]),
    }


def _expected(stage: Anchored, batch: Batch) -> Tensor:
    """What a filter that knew the truth, and the gyro's bias, would expect the head to measure."""
    velocity, bias = (stage.knot_shares[..., None] * batch["velocity"]).sum(2), batch["gyro_bias"]
    return torch.cat([velocity + torch.linalg.cross(stage.points.sum((2, 4)), bias), bias[..., 2:]], dim=-1)


def _negative_log_likelihood(error: Tensor, sigma: Tensor) -> Tensor:
    """Heavy-tailed, per axis, and least where `sigma` is that of a Gaussian error."""
    mean_length = {1: 0.798, 3: 1.596}[error.shape[-1]]
    return (error / sigma).norm(dim=-1).mean() / mean_length + sigma.log().mean()


def _has_fast_bfloat16(device: str) -> bool:
    return torch.cuda.is_bf16_supported() if device == "cuda" else bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Alignment(nn.Module):
    """Draws a window towards its text by cosine, and from the other texts, which cosine alone would let blur."""

    texts: Tensor
    weights: Tensor
    priors: Tensor

    def __init__(self, texts: np.ndarray, shares: np.ndarray) -> None:
        """`shares` says how often each text is the true one. A common text is to gain nothing by being common."""
        super().__init__()
        roots = np.sqrt(shares + 0.01 / max(len(shares), 1))
        for name, values in {"texts": texts, "weights": 1 / roots, "priors": np.log(roots)}.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)

    def forward(self, embedding: Tensor, index: Tensor, history: Tensor) -> Tensor:
        labelled = (index >= 0) & (history >= _CAPTION_HISTORY)
        if not len(self.texts) or not labelled.any():
            return 0 * embedding.sum()
        cosines, wanted = embedding[labelled] @ self.texts.T, index[labelled].long()
        apart = functional.cross_entropy(cosines / _TEMPERATURE + self.priors, wanted, self.weights)
        return apart + 0.5 * (1 - cosines.gather(1, wanted[:, None]).mean())

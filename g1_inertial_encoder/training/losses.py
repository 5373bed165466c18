"""What training minimises: the paper's four losses, and the error left after the filter."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from g1_inertial_encoder.core.strapdown import GRAVITY
from g1_inertial_encoder.core.tokenizer import KNOTS
from g1_inertial_encoder.core.transport import RATE
from g1_inertial_encoder.training.examples import DISPLACEMENT_TOKENS
from g1_inertial_encoder.training.filtering import filtered
from g1_inertial_encoder.training.network.anchors import Anchored
from g1_inertial_encoder.training.network.encoder import CHANNEL_SCALES, Encoded, compress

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
    "description": 0.25,
}
_CAPTION_HISTORY = 12  # tokens that a summary needs before it is asked for a caption
_TEMPERATURE = 0.07


class Losses(nn.Module):
    """Holds the decoders that only training needs, and the frozen text embeddings."""

    phrases: Tensor
    descriptions: Tensor

    def __init__(self, width: int, phrases: Tensor, descriptions: Tensor) -> None:
        super().__init__()
        self.site_velocity = nn.Linear(width, 3)
        self.displacement = nn.Linear(width, 3 * len(DISPLACEMENT_TOKENS))
        self.clean_imu = nn.Linear(width, KNOTS * 6)
        self.register_buffer("phrases", phrases, persistent=False)
        self.register_buffer("descriptions", descriptions, persistent=False)

    def forward(self, encoded: Encoded, batch: Batch) -> dict[str, Tensor]:
        errors = [(velocity - batch["velocity"]).norm(dim=-1) for velocity in encoded.velocities]
        return {
            "velocity": torch.stack([(error + 0.02).log() + 2 * error for error in errors]).mean(),
            **_anchor_losses(encoded.stages, batch),
            **self._decoder_losses(encoded.features, batch),
            "phrase": _alignment(encoded.embedding, self.phrases, batch["phrase"], batch["history"]),
            "description": _alignment(encoded.embedding, self.descriptions, batch["description"], batch["history"]),
        }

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
    errors = [
        stage.measured
        - torch.cat([(stage.knot_shares[..., None] * batch["velocity"]).sum(2), batch["drift"][..., None]], dim=-1)
        for stage in stages
    ]
    sigmas = [torch.hypot(stage.noise, stage.slow_error) for stage in stages]
    measured = torch.stack([_surprise(error[..., :3], sigma[..., :3]) for error, sigma in zip(errors, sigmas)])
    left, sigma = filtered(errors[-1], stages[-1].noise, stages[-1].slow_error, batch["history"])
    return {
        "measured": measured.mean(),
        "filtered": _surprise(left[..., :3], sigma[..., :3]),
        "drift": _surprise(left[..., 3:], sigma[..., 3:]) + 0.3 * _surprise(errors[-1][..., 3:], sigmas[-1][..., 3:]),
    }


def _surprise(error: Tensor, sigma: Tensor) -> Tensor:
    """A heavy-tailed negative log likelihood per axis, least where `sigma` is that of a Gaussian error."""
    mean_length = {1: 0.798, 3: 1.596}[error.shape[-1]]
    return (error / sigma).norm(dim=-1).mean() / mean_length + sigma.log().mean()


def _alignment(embedding: Tensor, texts: Tensor, index: Tensor, history: Tensor) -> Tensor:
    """Towards the true text by cosine, and away from the others, which cosine alone would let blur together."""
    labelled = (index >= 0) & (history >= _CAPTION_HISTORY)
    if not labelled.any():
        return 0 * embedding.sum()
    cosines, wanted = embedding[labelled] @ texts.T, index[labelled].long()
    apart = functional.cross_entropy(cosines / _TEMPERATURE, wanted, label_smoothing=0.05)
    return apart + 1 - cosines.gather(1, wanted[:, None]).mean()

"""The causal, alternating-attention encoder."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.captions import EMBEDDING_SIZE
from g1_inertial_encoder.core.encoder.model import SUMMARY_TOKENS
from g1_inertial_encoder.core.encoder.tokenizer import KNOTS
from g1_inertial_encoder.core.encoder.transport import CHANNELS, FORCE, RELATIVE_VELOCITY
from g1_inertial_encoder.core.strapdown import GRAVITY
from g1_inertial_encoder.training.network.anchors import Anchored, AnchorHead
from g1_inertial_encoder.training.network.blocks import HIDDEN, GlobalBlock, SiteBlock, TimeBlock
from g1_inertial_encoder.training.network.carry import Carry
from g1_inertial_encoder.training.network.past import Past
from g1_inertial_encoder.training.network.views import VIEWS

CHANNEL_SCALES = (0.5, 0.5, 0.5, 0.2, 0.3, 0.3, 1.5)  # compression turns from linear to logarithmic here
_SPEED_BANDS = (0.05, 0.12, 0.3, 0.8, 1.2, 1.5, 1.8)  # m/s; words such as "running" tell of the speed, not the gait


@dataclass(frozen=True)
class Architecture:
    width: int = 64
    stages: int = 2
    summary_width: int = 128
    # Ablations
    inputs: str = "all"  # or a name in views.VIEWS
    anchors: bool = True  # or plain regression
    alternating: bool = True  # or attention over time and sites at once


class Encoded(NamedTuple):
    stages: list[Anchored]
    velocities: list[Tensor]  # of each stage, (batch, time, knots, 3)
    features: Tensor  # (batch, time, sites, width)
    embedding: Tensor
    caches: list[Tensor]


def compress(values: Tensor) -> Tensor:
    return torch.sign(values) * torch.log(1 + values.abs())


class _Stage(nn.Module):
    """Reads some values of each site and knot, attends both ways, and estimates the velocity."""

    def __init__(self, inputs: int, architecture: Architecture) -> None:
        super().__init__()
        width, blocks = architecture.width, (TimeBlock, SiteBlock) if architecture.alternating else (GlobalBlock,) * 2
        self.read = nn.Sequential(nn.Linear(inputs, 2 * width), nn.SiLU(), nn.Linear(2 * width, width))
        self.along_time, self.across_sites = (block(width) for block in blocks)
        self.head, self.carry = AnchorHead(width, architecture.anchors), Carry()


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width, summary = architecture.width, architecture.summary_width
        inputs = [KNOTS * 3 * len(CHANNELS)] + [KNOTS * 3] * (architecture.stages - 1)
        self.stages = nn.ModuleList(_Stage(count, architecture) for count in inputs)
        self.site_codes = nn.Parameter(0.3 * torch.randn(len(SITES), width))
        self.known_codes = nn.Parameter(0.3 * torch.randn(2, width))
        self.norm = nn.LayerNorm(width)
        summarised = len(SITES) * (width + 3 * len(CHANNELS)) + 3 + len(_SPEED_BANDS)
        self.summarise = nn.Sequential(nn.Dropout(0.15), nn.Linear(summarised, summary), nn.ReLU())
        self.describe = nn.Sequential(
            nn.LayerNorm(summary),
            nn.Dropout(0.2),
            nn.Linear(summary, summary),
            nn.SiLU(),
            nn.Linear(summary, EMBEDDING_SIZE),
        )

    def forward(
        self,
        token: Tensor,
        level: Tensor,
        present: Tensor,
        known: Tensor,
        history: Tensor,
        caches: tuple[Tensor, ...] | None = None,
    ) -> Encoded:
        """Each input is (batch, time, ...), as core.encoder.model.Encoder.read describes it."""
        token = token * present[:, :, None, None, None]
        seen, present = VIEWS[self.architecture.inputs](token, present)
        past, absent = Past(history, caches), HIDDEN * (1 - present)
        at_rest = token.new_zeros(3, len(CHANNELS), 1)
        at_rest[2, FORCE] = GRAVITY
        sensed = compress((seen - at_rest) / token.new_tensor(CHANNEL_SCALES)[:, None])
        inputs = sensed.flatten(2, 4)

        x = self.site_codes + (known @ self.known_codes)[:, :, None]
        estimates, velocities = [], []
        for stage in self.stages:
            assert isinstance(stage, _Stage)
            x = x + stage.read(inputs.transpose(2, 3))
            x = stage.across_sites(stage.along_time(x, past, absent), past, absent)
            estimates.append(stage.head(x, token, absent))
            with torch.autocast(token.device.type, enabled=False):
                velocities.append(stage.carry(estimates[-1], token, level, past))
            # The next stage sees how fast each site then moves over the ground, which shows a sliding foot.
            inputs = compress((velocities[-1].detach()[..., None] + seen[..., RELATIVE_VELOCITY, :]) / 0.05).flatten(
                2, 3
            )

        features = self.norm(x) * present[..., None]
        embedding = self._embed(features, sensed * present[:, :, None, None, None], velocities[-1].detach(), past)
        return Encoded(estimates, velocities, features, embedding, past.kept)

    def _embed(self, features: Tensor, sensed: Tensor, velocities: Tensor, past: Past) -> Tensor:
        """The language head: a summary of each token, averaged over the last 4 s."""
        velocity = velocities.mean(2)
        bands = torch.tanh(6 * (velocity[..., :2].norm(dim=-1, keepdim=True) / velocity.new_tensor(_SPEED_BANDS) - 1))
        # Scaled up, so that a few numbers hold their own among a thousand.
        parts = features.flatten(2), sensed.mean(2).flatten(2), 3 * velocity, 3 * bands
        summaries, _, visible = past.extend(self.summarise(torch.cat(parts, dim=-1)), SUMMARY_TOKENS)
        shares = visible.to(velocity.dtype)
        return functional.normalize(self.describe(shares / shares.sum(-1, keepdim=True) @ summaries).float(), dim=-1)

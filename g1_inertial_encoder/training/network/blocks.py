"""Transformer blocks on (batch, time, sites, width) that attend either along time or across the sites."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from g1_inertial_encoder.training.network.past import Past

HEADS = 4
ATTENTION_TOKENS = 16
HIDDEN = -1e4  # a logit that softmax turns into zero


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.merge = nn.Linear(width, width, bias=False)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )

    def _attend(self, x: Tensor, query: Tensor, key_value: Tensor, bias: Tensor) -> Tensor:
        """Along the second last axis."""
        query, key, value = (
            part.unflatten(-1, (HEADS, -1)).transpose(-3, -2) for part in (query, *key_value.chunk(2, dim=-1))
        )
        # Written out, since the fused kernel is slower on a CPU for so few entries.
        logits = (query * query.shape[-1] ** -0.5) @ key.transpose(-2, -1) + bias.to(query.dtype)
        x = x + self.merge((logits.softmax(-1) @ value).transpose(-3, -2).flatten(-2))
        return x + self.mlp(x)


class TimeBlock(_Block):
    """Each site attends to its own recent past."""

    def forward(self, x: Tensor, past: Past, absent: Tensor) -> Tensor:
        x = x.transpose(1, 2).contiguous()
        normed = self.norm(x)
        key_value, bias = _look_back(self.key_value(normed), past)
        return self._attend(x, self.query(normed), key_value, bias[:, None]).transpose(1, 2)


class SiteBlock(_Block):
    """The sites that are present attend to each other within one token."""

    def forward(self, x: Tensor, past: Past, absent: Tensor) -> Tensor:
        x = x.contiguous()
        normed = self.norm(x)
        return self._attend(x, self.query(normed), self.key_value(normed), absent[:, :, None, None])


class GlobalBlock(_Block):
    """An ablation, in place of both: every site attends to the recent past of all sites at once."""

    def forward(self, x: Tensor, past: Past, absent: Tensor) -> Tensor:
        normed = self.norm(x)
        key_value, bias = _look_back(self.key_value(normed).transpose(1, 2), past)
        bias = (bias[:, :, :, None] + absent[:, None, :, :, None]).flatten(3).to(key_value.dtype)
        query, bias = self.query(normed).flatten(1, 2), bias.repeat_interleave(x.shape[2], dim=2)
        return self._attend(x.flatten(1, 2), query, key_value.flatten(1, 2), bias).view(x.shape)


def _look_back(key_value: Tensor, past: Past) -> tuple[Tensor, Tensor]:
    """With the past, and its bias (batch, heads, time, entries): each head discounts age at a rate of its own."""
    key_value, age, visible = past.extend(key_value, ATTENTION_TOKENS)
    discounts = 2.0 * 0.3 ** torch.arange(HEADS, dtype=age.dtype, device=age.device)
    return key_value, torch.where(visible[:, None], -discounts[:, None, None] * age, HIDDEN)

"""How a layer looks back: over its cache and the new tokens, and never past the start of a stream."""

from __future__ import annotations

import torch
from torch import Tensor


class Past:
    """Hands each layer its cache in turn, and collects the caches for the next call."""

    def __init__(self, history: Tensor, caches: tuple[Tensor, ...] | None) -> None:
        """`history` (batch, time) counts the earlier tokens of each token's stream. Training has no caches."""
        self._history, self._caches = history, caches
        self.kept: list[Tensor] = []

    def extend(self, new: Tensor, window: int) -> tuple[Tensor, Tensor, Tensor]:
        """Put the cache before `new` (batch, ..., time, width), and keep the end for the next call.

        Also gives each entry's age in tokens (time, entries), and whether it is visible (batch, time, entries).
        """
        entries = new if self._caches is None else torch.cat([self._caches[len(self.kept)], new], dim=-2)
        self.kept.append(entries[..., 1 - window :, :])
        places = torch.arange(entries.shape[-2], dtype=self._history.dtype, device=new.device)
        age = places[-new.shape[-2] :, None] - places
        return entries, age, (age >= 0) & (age < window) & (age <= self._history[..., None])

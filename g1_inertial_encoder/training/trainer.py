"""The training loop: Muon and AdamW, averaged weights and checkpoints, on one device or several."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Generic, TypeVar, cast

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.optim.swa_utils import AveragedModel

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.files import staged

N = TypeVar("N", bound=nn.Module)
_WARM_UP_STEPS = 60


class Trainer(Generic[N]):
    def __init__(self, network: N, scored: nn.Module, steps: float, learning_rate: float) -> None:
        """`scored` holds the network, and takes a batch to its "loss" and to any other figures for the log."""
        self.step, self._steps, self._learning_rate, self._network = 0, steps, learning_rate, network
        cuda = torch.cuda.is_available()
        self._device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if cuda else "cpu")
        self._scored = scored.to(self._device).train()
        self._parallel = nn.parallel.DistributedDataParallel(self._scored) if distributed.is_initialized() else None
        self._average = AveragedModel(network, avg_fn=_recent_average)
        hidden = [weight for weight in network.parameters() if weight.ndim == 2 and min(weight.shape) >= 16]
        others = [weight for weight in self._scored.parameters() if all(weight is not other for other in hidden)]
        self._optimisers = [
            torch.optim.Muon(hidden, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
        ]

    @property
    def averaged(self) -> N:
        return cast(N, self._average.module)

    def learn(self, batch: Block) -> dict[str, float]:
        """One step. Gives the figures of `scored`."""
        tensors = {
            name: torch.from_numpy(np.asarray(x, np.float32)).to(self._device) for name, x in vars(batch).items()
        }
        figures = (self._parallel or self._scored)(tensors)
        self._scored.zero_grad()
        figures["loss"].backward()
        self.step += 1
        schedule = min(self.step / _WARM_UP_STEPS, 1.0, 0.03 + (1 - self.step / self._steps) / 0.7)
        if nn.utils.clip_grad_norm_(self._scored.parameters(), 1.0).isfinite():
            for optimiser in self._optimisers:
                optimiser.param_groups[0]["lr"] = schedule * self._learning_rate
                optimiser.step()
        self._average.update_parameters(self._network)
        return {name: value.item() for name, value in figures.items()}

    def save(self, path: Path) -> None:
        with staged(path.parent) as folder:
            torch.save({"step": self.step, "parts": [part.state_dict() for part in self._parts()]}, folder / path.name)

    def restore(self, path: Path) -> None:
        checkpoint = torch.load(path, self._device)
        self.step = checkpoint["step"]
        for part, state in zip(self._parts(), checkpoint["parts"]):
            part.load_state_dict(state)

    def _parts(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self._scored, self._average, *self._optimisers]


def _recent_average(average: Tensor, newest: Tensor, count: Tensor | int) -> Tensor:
    """Over about the last twentieth of the steps so far."""
    return average.lerp(newest, 20 / (20 + float(count)))

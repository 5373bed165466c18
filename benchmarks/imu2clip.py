"""A peer for captions, in the manner of IMU2CLIP: convolutions and a GRU on 4 s of the pelvis IMU alone."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from g1_inertial_encoder.core.encoder.captions import EMBEDDING_SIZE
from g1_inertial_encoder.core.encoder.model import SUMMARY_TOKENS
from g1_inertial_encoder.core.encoder.transport import AXES, RATE
from g1_inertial_encoder.training import text
from g1_inertial_encoder.training.batches import ROW_TOKENS, Batches
from g1_inertial_encoder.training.corpus import Corpus
from g1_inertial_encoder.training.examples import Example
from g1_inertial_encoder.training.losses import Alignment
from g1_inertial_encoder.training.run import TrainingSettings
from g1_inertial_encoder.training.takes import Take

_SCALES = (1.0, 4.0)  # rad/s and m/s²
_WINDOW_STEP = 12  # tokens between the windows that are taken from a row of a batch
_LEARNING_RATE = 3e-3


class PelvisModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers = []
        for inputs, outputs, stride in (6, 32, 4), (32, 64, 2), (64, 128, 2):
            layers += [nn.Conv1d(inputs, outputs, 2 * stride + 1, stride, stride), nn.BatchNorm1d(outputs), nn.GELU()]
        self.convolutions = nn.Sequential(*layers)
        self.memory = nn.GRU(128, 128, batch_first=True)
        self.describe = nn.Sequential(nn.Dropout(0.2), nn.Linear(128, EMBEDDING_SIZE))

    def forward(self, windows: Tensor) -> Tensor:
        _, state = self.memory(self.convolutions(windows).transpose(1, 2))
        return functional.normalize(self.describe(state[0]), dim=-1)

    def embed(self, example: Example, ends: np.ndarray) -> np.ndarray:
        """Of the windows that end at these tokens."""
        with torch.no_grad():
            return self.eval()(_windows(example[None], ends)).numpy()


def train(takes: list[Take], settings: TrainingSettings) -> PelvisModel:
    """On the encoder's own data, batches and contrastive text losses, for as many steps."""
    torch.manual_seed(settings.seed)
    rng = np.random.default_rng(settings.seed)
    corpus, vocabulary = Corpus([take for take in takes if settings.admits(take)], rng), text.make_vocabulary()
    alignments = {
        "phrase": Alignment(vocabulary.embeddings, np.ones(len(vocabulary.phrases))),
        "description": Alignment(text.embed(corpus.captions), corpus.caption_shares),
    }
    model, batches = PelvisModel(), Batches(corpus.draw, settings.rows, rng)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, settings.steps, pct_start=0.05)
    for _ in trange(settings.steps, desc="pelvis-only model", mininterval=2):
        batch, ends = batches.next(), np.arange(ROW_TOKENS - 1, 0, -_WINDOW_STEP)
        embedding = model(_windows(batch, ends))
        at_ends = {name: torch.tensor(getattr(batch, name)[:, ends].ravel()) for name in (*alignments, "history")}
        optimiser.zero_grad()
        sum(align(embedding, at_ends[name], at_ends["history"]) for name, align in alignments.items()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return model


def _windows(batch: Example, ends: np.ndarray) -> Tensor:
    """(rows x ends, 6, 256): rate and force on the IMU's own axes at 64 Hz, and zero before the stream began."""
    pelvis = batch.token[..., 0]
    own = (pelvis[..., AXES].swapaxes(-1, -2) @ pelvis[..., RATE:] / np.float32(_SCALES)).reshape(*pelvis.shape[:3], 6)
    ages = np.arange(SUMMARY_TOKENS)[::-1]
    seen = ages <= batch.history[:, ends, None]
    windows = own[:, np.maximum(ends[:, None] - ages, 0)] * seen[..., None, None]
    return torch.from_numpy(windows).flatten(2, 3).flatten(0, 1).transpose(1, 2)

"""One training run of the stance network, from takes to an ONNX file."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import torch

from g1_inertial_encoder.core.encoder.frames import CONTEXT_COLUMNS, VECTORS
from g1_inertial_encoder.core.encoder.stance_model import StanceModel
from g1_inertial_encoder.training import export
from g1_inertial_encoder.training.corpus import LONGEST_EXAMPLE, Corpus
from g1_inertial_encoder.training.frame_batches import FrameBatches
from g1_inertial_encoder.training.run import TrainingSettings, admitted, optimise, random_generator
from g1_inertial_encoder.training.stance.examples import StanceExample, make_stance_example
from g1_inertial_encoder.training.stance.losses import StanceLosses
from g1_inertial_encoder.training.stance.network import StanceNetwork
from g1_inertial_encoder.training.takes import Take
from g1_inertial_encoder.training.trainer import Trainer

_SLOW_SHARE = 0.45  # of the examples have a slow link, behind which the stance matters most
_KIND_SHARES = {"recorded": 0.5, "g1": 0.3, "human": 0.2}


def train_stance(takes: list[Take], settings: TrainingSettings, folder: Path) -> None:
    """Go on from the folder's checkpoint if it has one."""
    torch.manual_seed(settings.seed)
    rng = random_generator(settings, folder)
    corpus = Corpus(admitted(takes, settings), rng, kind_shares=_KIND_SHARES)

    def draw() -> StanceExample:
        take, variation, start = corpus.choose(_SLOW_SHARE)
        return make_stance_example(take, variation.uncalibrated(rng), rng, start, LONGEST_EXAMPLE)

    network = StanceNetwork()
    trainer = Trainer(network, StanceLosses(network), settings.steps, settings.learning_rate)

    def write_model() -> None:
        inputs = torch.ones(1, 2, 3, VECTORS), torch.ones(1, 2, 3, VECTORS), torch.ones(1, 2, CONTEXT_COLUMNS)
        export.export_recurrent(trainer.averaged, StanceModel, inputs, folder, asdict(settings))

    optimise(trainer, FrameBatches(draw, settings.rows, rng).next, settings, folder, write_model)

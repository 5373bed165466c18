"""One training run, from takes to an ONNX file."""

from __future__ import annotations

import fcntl
import json
import math
import os
import time
from collections import deque
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Callable, Iterator

import numpy as np
import torch
from torch import distributed
from tqdm import tqdm

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.encoder.captions import EMBEDDING_SIZE
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training import export, text
from g1_inertial_encoder.training.batches import Batches
from g1_inertial_encoder.training.corpus import Corpus
from g1_inertial_encoder.training.losses import Alignment, Losses
from g1_inertial_encoder.training.network.encoder import Architecture, Network
from g1_inertial_encoder.training.takes import Take
from g1_inertial_encoder.training.trainer import Trainer

MODEL_FILE = "encoder.onnx"
_CHECKPOINT_FILE = "checkpoint.pt"
_SECONDS_PER_CHECKPOINT = 120
_STEPS_PER_LOG_LINE = 100
_FAITHFUL_SHARE = 0.8  # in fine-tuning
# Dances differ far more than walks do, and a new one lies nearer to a walk than to the few that training has.
_DANCE_BOOST, _DANCE_SHARE = 3.0, 0.2


@dataclass(frozen=True)
class TrainingSettings:
    steps: int
    rows: int = 12  # of a batch, in each process
    learning_rate: float = 4e-3
    seed: int = 0
    init: str | None = None  # a model to fine-tune
    captions: bool = True
    hold_out: tuple[str, ...] = ()  # subjects
    people_only: tuple[str, ...] = ()  # G1 takes whose caption has one of these words are left out
    architecture: Architecture = field(default_factory=Architecture)
    samples_per_token: int | None = None  # an ablation: tokens that ignore time
    steady: bool = False  # no decay of the learning rate, so that any averaged checkpoint is a finished model

    def keeps_off(self, take: Take) -> bool:
        return take.kind != "human" and any(word in take.caption for word in self.people_only)

    def admits(self, take: Take) -> bool:
        return take.subject not in self.hold_out and not self.keeps_off(take)


def train(
    takes: list[Take], settings: TrainingSettings, folder: Path, after_step: Callable[[Trainer], None] | None = None
) -> None:
    """Go on from the folder's checkpoint if it has one."""
    takes = admitted(takes, settings)
    torch.manual_seed(settings.seed)
    network, vocabulary = export.load(Path(settings.init)) if settings.init else (Network(settings.architecture), None)
    if settings.captions and not vocabulary:
        vocabulary = text.make_vocabulary()

    rng = random_generator(settings, folder)
    faithful_share = _FAITHFUL_SHARE * bool(settings.init)
    corpus = Corpus(takes, rng, settings.samples_per_token, faithful_share=faithful_share, dance_boost=_DANCE_BOOST)
    phrases = descriptions = Alignment(np.empty((0, EMBEDDING_SIZE)), np.empty(0))
    if vocabulary:
        shares = np.where(np.array(vocabulary.phrases) == "dancing", _DANCE_SHARE, 1.0)
        phrases = Alignment(vocabulary.embeddings, shares)
        descriptions = Alignment(text.embed(corpus.captions), corpus.caption_shares)
    steps = math.inf if settings.steady else settings.steps
    trainer = Trainer(network, Losses(network, phrases, descriptions), steps, settings.learning_rate)

    has_people = any(take.kind == "human" for take in takes)

    def write_model() -> None:
        export.export(trainer.averaged, folder / MODEL_FILE, vocabulary, {**asdict(settings), "worn": has_people})

    batches = Batches(corpus.draw, settings.rows, rng, mirrors=not settings.init)  # one robot is not symmetric
    optimise(trainer, batches.next, settings, folder, write_model, after_step)


def admitted(takes: list[Take], settings: TrainingSettings) -> list[Take]:
    takes = [take for take in takes if settings.admits(take)]
    if not takes:
        raise InputError("no usable motion is left to train on; give more, or hold out less")
    return takes


def random_generator(settings: TrainingSettings, folder: Path) -> np.random.Generator:
    """A resumed run must not draw the same examples again."""
    checkpoint = folder / _CHECKPOINT_FILE
    return np.random.default_rng([settings.seed, _rank(), checkpoint.stat().st_mtime_ns if checkpoint.exists() else 0])


def optimise(
    trainer: Trainer,
    next_batch: Callable[[], Block],
    settings: TrainingSettings,
    folder: Path,
    write_model: Callable[[], None],
    after_step: Callable[[Trainer], None] | None = None,
) -> None:
    """The steps that are left, with the log and the checkpoints."""
    rank, checkpoint, saved = _rank(), folder / _CHECKPOINT_FILE, time.monotonic()
    if checkpoint.exists():
        trainer.restore(checkpoint)
    figures: deque[dict[str, float]] = deque(maxlen=_STEPS_PER_LOG_LINE)
    progress = tqdm(range(trainer.step, settings.steps), "training", mininterval=5, disable=rank > 0)
    try:
        for _ in progress:
            figures.append(trainer.learn(next_batch()))
            if after_step:
                after_step(trainer)
            last = trainer.step == settings.steps
            if rank == 0 and (last or trainer.step % _STEPS_PER_LOG_LINE == 0):
                recent = {name: np.mean([step[name] for step in figures]) for name in figures[0]}
                if "ave" in recent:
                    progress.set_postfix_str(f"velocity error {recent['ave']:.3f} m/s", refresh=False)
                with (folder / "log.jsonl").open("a") as log:
                    print(json.dumps({"step": trainer.step, **{k: round(v, 4) for k, v in recent.items()}}), file=log)
            if rank == 0 and (last or time.monotonic() > saved + _SECONDS_PER_CHECKPOINT):
                write_model()
                trainer.save(checkpoint)
                saved = time.monotonic()
    except KeyboardInterrupt:
        if rank == 0:
            trainer.save(checkpoint)
        raise
    if rank == 0 and not progress.total:  # the last run may have been stopped while it wrote the model
        write_model()


def _rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


@contextmanager
def claimed(folder: Path, data: list[Path], settings: TrainingSettings) -> Iterator[None]:
    """The folder, for this run alone."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing to {folder}; wait for it, or give a new --out") from None
        claim_folder(folder, data, settings)
        yield
    finally:
        os.close(lock)


def claim_folder(folder: Path, data: list[Path], settings: TrainingSettings) -> None:
    """Note what the folder's run is, and refuse to mix another into it."""
    record, wanted = folder / "settings.json", {"data": [str(path.resolve()) for path in data], **asdict(settings)}
    if (folder / _CHECKPOINT_FILE).exists() or any(folder.glob("*.onnx")):
        before = json.loads(record.read_text()) if record.exists() else {}
        changed = [name for name, value in json.loads(json.dumps(wanted)).items() if before.get(name) != value]
        if changed:
            raise InputError(f"{folder} holds a run with other {', '.join(changed)}; repeat those, or give a new --out")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(wanted, indent=2))

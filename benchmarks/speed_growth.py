"""How the other commands' CPU time grows with ten times the input."""

from __future__ import annotations

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable

import numpy as np
from speed_data import walk, write_bag
from speed_offline import Row, cpu

from g1_inertial_encoder import Embedder, WornImu, track_worn
from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.captions import EMBEDDING_SIZE
from g1_inertial_encoder.evaluation.report import render_report
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.search import search
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.evaluation.summary import summarise
from g1_inertial_encoder.training.batches import Batches
from g1_inertial_encoder.training.examples import make_example
from g1_inertial_encoder.training.losses import Alignment, Losses
from g1_inertial_encoder.training.motion.human import read_human
from g1_inertial_encoder.training.motion.retargeting import retarget
from g1_inertial_encoder.training.network.encoder import Architecture, Network
from g1_inertial_encoder.training.sensing import Variation, VariedTake
from g1_inertial_encoder.training.takes import HumanTake, RecordedTake
from g1_inertial_encoder.training.trainer import Trainer
from g1_inertial_encoder.training.wearing import Worn

sys.path.append(str(Path(__file__).parents[1] / "test" / "training"))
import walker  # noqa: E402

Work = Callable[[], object]


def growth() -> Row:
    jobs = [
        ("`search`", _search, 24, "s"),
        ("`Embedder`", _embed, 24, "s"),
        ("`track_worn` with 12 sensors", _track_worn, 60, "s"),
        ("The report", _report, 24, "s"),
        ("Retargeting", _retarget, 6, "s"),
        ("A training step", _training_step, 2, "rows"),
    ]
    for what, prepare, size, unit in jobs:
        times = []
        for scale in (1, 10):
            with TemporaryDirectory() as folder:
                times.append(cpu(prepare(Path(folder), scale * size), repeats=2))
        small, large = times
        peer = f"{small:.3g} s, {size} {unit}"
        yield [f"{what}, {10 * size} {unit}", f"{large:.3g} s", peer, f"{large / small:.1f}", ""]


def _search(folder: Path, seconds: int) -> Work:
    bag = write_bag(folder / "bag", seconds)
    return lambda: search(bag, "walks forward")


def _embed(_: Path, seconds: int) -> Work:
    recording = walk(0, seconds, 500)
    return lambda: Embedder(recording.body).update(recording.samples)


def _track_worn(folder: Path, seconds: int) -> Work:
    take = HumanTake(walker.person(folder, walker.setting_off(seconds)))
    variation = Variation(worn=tuple(range(len(SITES))), vaults=True)
    signals = Worn(VariedTake(take, variation, 0), variation, np.random.default_rng(0), seconds).signals
    imus = {site: WornImu(signals.stamp, signals.gyro[:, row], signals.accel[:, row]) for row, site in enumerate(SITES)}
    return lambda: track_worn(imus)


def _report(folder: Path, seconds: int) -> Work:
    run = Run(write_bag(folder / "bag", seconds), ReplaySettings(), lambda *_: None)
    return lambda: render_report(run, None, summarise(run, None))


def _retarget(folder: Path, seconds: int) -> Work:
    (folder / "walk.bvh").write_text(walker.bvh_text(*walker.walk(seconds=seconds)))
    return lambda: retarget(read_human(folder / "walk.bvh"))


def _training_step(_: Path, rows: int) -> Work:
    recording, rng = walk(0, 20, 250), np.random.default_rng(0)
    take = RecordedTake(recording, Calibration.ideal(recording.body))
    example, texts = make_example(take, Variation(), rng, 0, 12), Alignment(np.eye(8, EMBEDDING_SIZE), np.ones(8))
    batch = Batches(lambda: example, rows, rng).next()
    network = Network(Architecture())
    trainer = Trainer(network, Losses(network, texts, texts), steps=100, learning_rate=1e-3)
    return lambda: trainer.learn(batch)

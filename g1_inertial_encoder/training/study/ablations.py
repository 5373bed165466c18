"""Trains the network with one thing changed at a time, at equal budget, and tabulates the velocity errors."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Sequence

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training import export
from g1_inertial_encoder.training.network.encoder import Architecture
from g1_inertial_encoder.training.run import MODEL_FILE, train
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.study.trials import ARCHITECTURE, TEST_SETS, Study
from g1_inertial_encoder.training.takes import Take

RATES = (100, 150, 200, 300, 500)  # Hz
_REGRESSION = replace(ARCHITECTURE, anchors=False)


@dataclass(frozen=True)
class Ablation:
    label: str
    kinds: tuple[str, ...] = (*TEST_SETS,)  # of takes to train on
    share: float = 1.0  # of each kind's takes
    architecture: Architecture = ARCHITECTURE
    samples_per_token: int | None = None
    at_rates: bool = False  # also scored at each of RATES

    def select(self, takes: list[Take]) -> list[Take]:
        """A smaller share lies within every larger one."""
        chosen = []
        for kind in self.kinds:
            members = [take for take in takes if take.kind == kind]
            order = np.random.default_rng(0).permutation(len(members))
            chosen += [members[index] for index in np.sort(order[: int(np.ceil(self.share * len(members)))])]
        return chosen


ABLATIONS = {
    "full": Ablation("Full model", at_rates=True),
    "no_simulation": Ablation("No bags", kinds=("g1", "human")),
    "humanoid": Ablation("Humanoid data only", kinds=("recorded", "g1")),
    "people": Ablation("People only", kinds=("human",)),
    "pelvis": Ablation("Pelvis IMU only", architecture=replace(_REGRESSION, inputs="pelvis")),
    "joints": Ablation("Joints as direct input, regression", architecture=replace(_REGRESSION, inputs="joints")),
    "imus": Ablation("Six IMU channels, regression", architecture=replace(_REGRESSION, inputs="imus")),
    "counted": Ablation("Tokens of 25 samples", samples_per_token=25, at_rates=True),
    "data_4": Ablation("1/4 of the data", share=1 / 4),
    "data_16": Ablation("1/16 of the data", share=1 / 16),
    "data_64": Ablation("1/64 of the data", share=1 / 64),
    "global": Ablation("No alternating attention", architecture=replace(ARCHITECTURE, alternating=False)),
}


def run_ablations(study: Study, names: Sequence[str], seeds: int) -> list[list[list[str]]]:
    """Tables with their headers: AVE on each test set, then at each rate. Only the full model is repeated."""
    unknown = [name for name in names if name not in ABLATIONS]
    if unknown or seeds < 1:
        raise InputError(f"give --seeds of 1 or more, and --only some of {', '.join(ABLATIONS)}")
    study.check_folder()
    by_set, by_rate = [], []
    for name in names or ABLATIONS:
        ablation = ABLATIONS[name]
        for seed in range(seeds if name == "full" else 1):
            result = study.result(f"{name}_{seed}", partial(_run, study, ablation, seed))
            label = f"{ablation.label}, seed {seed}" if name == "full" else ablation.label
            cells = [_cell(result["errors"].get(kind)) for kind in TEST_SETS]
            by_set.append([label, f"{result['hours']:.1f}", *cells])
            if result["rates"]:
                by_rate.append([label, *map(_cell, result["rates"])])
    tables = [[["AVE, m/s", "Hours", *TEST_SETS.values()], *by_set]]
    return tables + [[["AVE on bags, m/s", *(f"{rate} Hz" for rate in RATES)], *by_rate]] * bool(by_rate)


def _run(study: Study, ablation: Ablation, seed: int, folder: Path) -> dict:
    takes, counted = ablation.select(study.training_takes), ablation.samples_per_token
    result: dict = {"hours": sum(take.duration for take in takes) / 3600, "errors": {}, "rates": []}
    if takes:
        settings = replace(study.settings, seed=seed, architecture=ablation.architecture, samples_per_token=counted)
        train(takes, settings, folder)
        network, variation = export.load(folder / MODEL_FILE)[0], Variation(samples_per_token=counted)
        result["errors"] = study.errors(network, variation)
        for rate in RATES if ablation.at_rates else ():
            result["rates"] += study.errors(network, replace(variation, rate=rate), ["recorded"]).values()
    return result


def _cell(error: float | None) -> str:
    return "-" if error is None else f"{error:.4f}"

"""Score caption retrieval on the subjects that a model held out, beside Collapse and a pelvis-only model.

python benchmarks/captions.py motion retargeted bags --out runs/pelvis_only

Give the data that the model was trained on. The pelvis-only model is trained with the model's split and number of
steps, and kept in --out for the next call.
"""

from __future__ import annotations

import argparse
import json
import sys
from hashlib import sha256
from pathlib import Path

import imu2clip
import numpy as np
import torch

from g1_inertial_encoder.core.encoder.model import Encoder
from g1_inertial_encoder.core.errors import InertialError, InputError
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.training import export, scoring
from g1_inertial_encoder.training.retrieval import score_descriptions
from g1_inertial_encoder.training.run import TrainingSettings
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.sources import read_takes
from g1_inertial_encoder.training.takes import Take


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the pelvis-only model's weights")
    parser.add_argument("--model", help="an encoder other than the shipped one")
    arguments = parser.parse_args()
    try:
        print(compare(arguments.data, Encoder(arguments.model), arguments.out))
    except InertialError as error:
        sys.exit(str(error))


def compare(data: list[Path], encoder: Encoder, folder: Path) -> str:
    trained = json.loads(encoder.metadata["training"])
    settings = TrainingSettings(
        **{name: trained[name] for name in ("steps", "rows", "seed", "hold_out", "people_only")}
    )
    takes = [take for take in read_takes(data, False, settings.hold_out) if take.description]
    if not takes:
        raise InputError(f"the data has no described take of a subject that {encoder.path} held out")
    network, peer = export.load(encoder.path)[0], _peer(data, settings, folder)

    windows: list[Take] = []
    ours, theirs = [], []
    for take in takes:
        for _, example in scoring.examples_of([take], Variation(rate=100)):
            ends = scoring.window_ends(len(example))
            if len(ends):
                windows += [take] * len(ends)
                ours.append(scoring.encode(network, example)[1][ends])
                theirs.append(peer.embed(example, ends))
    models = {"Pelvis only": np.concatenate(theirs), "This encoder": np.concatenate(ours)}

    kinds, kept_off = np.array([take.kind for take in windows]), np.array([settings.keeps_off(t) for t in windows])
    human, g1, descriptions = kinds == "human", kinds == "g1", np.array([take.description for take in windows])
    groups = {
        "People": (human, human),
        "G1": (g1, g1),
        "G1, seen categories": (g1, g1 & ~kept_off),
        "G1, categories seen only on people": (g1, kept_off),
    }
    columns = {
        name: _column({model: rows[among] for model, rows in models.items()}, descriptions[among], asked[among])
        for name, (among, asked) in groups.items()
        if asked.any()
    }
    rows = zip(["Windows", "Collapse", *models], *columns.values())
    return markdown_table(["R@1 / mAP, %", *columns], [list(row) for row in rows])


def _column(models: dict[str, np.ndarray], descriptions: np.ndarray, asked: np.ndarray) -> list[str]:
    """The `asked` windows and their descriptions are ranked against all."""
    scores, collapse = zip(*(score_descriptions(rows, descriptions, asked) for rows in models.values()))
    cells = [
        f"{100 * score.recall_at_1:.1f} / {100 * score.mean_average_precision:.1f}" for score in (collapse[0], *scores)
    ]
    return [str(asked.sum()), *cells]


def _peer(data: list[Path], settings: TrainingSettings, folder: Path) -> imu2clip.PelvisModel:
    recipe = [sorted(str(path.resolve()) for path in data), settings.steps, settings.rows, settings.seed]
    recipe += [sorted(settings.hold_out), sorted(settings.people_only)]
    file = folder / f"pelvis_only_{sha256(json.dumps(recipe).encode()).hexdigest()[:8]}.pt"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        torch.save(imu2clip.train(read_takes(data), settings).state_dict(), file)
    model = imu2clip.PelvisModel()
    model.load_state_dict(torch.load(file))
    return model


if __name__ == "__main__":
    main()

"""Score the encoder on people who wear IMUs.

python benchmarks/worn.py --held-out motion   simulated sensors on the subjects that the model held out
python benchmarks/worn.py --mobgap FOLDER     walking speed from one real IMU on the lower back
"""

from __future__ import annotations

import argparse
import csv
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder import InputError, WornImu, track_worn
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.model import Encoder
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.training import export, scoring
from g1_inertial_encoder.training.sensing import Variation, VariedTake
from g1_inertial_encoder.training.sources import read_takes
from g1_inertial_encoder.training.takes import Take
from g1_inertial_encoder.training.wearing import Worn

SETS = {
    "1: pelvis": ("pelvis",),
    "3: pelvis, feet": ("pelvis", "foot"),
    "6: pelvis, head, forearms, lower legs": ("pelvis", "head", "forearm", "lower_leg"),
    "12": SITES,
}
MOBGAP_RATE = 100.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="an encoder other than the shipped one")
    parser.add_argument("--held-out", nargs="+", type=Path, help="training folders; held-out subjects count")
    parser.add_argument("--mobgap", type=Path, help="a folder with lower_back.npz and speed.csv")
    arguments = parser.parse_args()
    encoder = Encoder(arguments.model)
    if arguments.held_out:
        print(simulated_table(encoder, arguments.held_out))
    if arguments.mobgap:
        print(mobgap_table(encoder.path, arguments.mobgap))


def simulated_table(encoder: Encoder, data: list[Path]) -> str:
    network, subjects = export.load(encoder.path)[0], json.loads(encoder.metadata["training"])["hold_out"]
    people = [take for take in read_takes(data, synthetic=False, subjects=subjects) if take.kind == "human"]
    rows = []
    for name, parts in SETS.items():
        sites = tuple(index for index, site in enumerate(SITES) if site.endswith(parts))
        rows.append([name])
        for vaults in (False, True):
            variation = Variation(severity=1.0, worn=sites, vaults=vaults)
            examples = [example for _, example in scoring.examples_of(people, variation)]
            velocities = [scoring.encode(network, example)[0] for example in examples]
            rows[-1].append(f"{scoring.velocity_error(examples, velocities):.3f}")
        errors = speed_errors(encoder.path, [take for take in people if "walk" in take.caption], variation)
        rows[-1] += [str(len(errors)), f"{np.concatenate(errors).mean():.3f}"]
    return markdown_table(["Sensors", "AVE, pelvis as captured", "AVE, rebuilt", "Walks", "Their speed's error"], rows)


def speed_errors(model: Path, takes: list[Take], variation: Variation) -> list[np.ndarray]:
    """Through `track_worn`, with each sensor turned at random. A take that does not show the mountings is left out."""
    rng, errors = np.random.default_rng(0), []
    for take in takes:
        worn = Worn(VariedTake(take, variation, 0), variation, rng, take.duration)
        askew = worn.signals.turned(Rotation.random(len(variation.worn), rng).as_matrix())
        imus = {
            SITES[site]: WornImu(askew.stamp, askew.gyro[:, row], askew.accel[:, row])
            for row, site in enumerate(askew.sites)
        }
        with suppress(InputError):
            track = track_worn(imus, model)
            true = np.interp(track.stamp, worn.time, np.hypot(*worn.truth.velocity[:, :2].T))
            errors.append(abs(np.hypot(*track.velocity[:, :2].T) - true))
    return errors


def mobgap_table(model: Path, folder: Path) -> str:
    """Against the optical reference. The columns of a recording are force, then rate."""
    with np.load(folder / "lower_back.npz") as recordings:
        tracks = {
            name: track_worn({"pelvis": WornImu(np.arange(len(rows)) / MOBGAP_RATE, rows[:, 3:], rows[:, :3])}, model)
            for name, rows in recordings.items()
        }
    with (folder / "speed.csv").open(newline="") as file:
        references = [row for row in csv.DictReader(file) if row["reference"] == "Stereophoto" and row["speed_mps"]]
    rows = []
    for level in ("bout", "stride"):
        pairs = []
        for row in (row for row in references if row["level"] == level):
            track = tracks[row["recording"]]
            during = (track.stamp >= float(row["start_s"])) & (track.stamp < float(row["end_s"]))
            pairs.append((np.hypot(*track.velocity[during, :2].T).mean(), float(row["speed_mps"])))
        found, true = np.transpose(pairs)
        figures = true.mean(), abs(found - true).mean(), (found - true).mean()
        rows.append([level, str(len(pairs)), *(f"{figure:.2f}" for figure in figures)])
    return markdown_table(["Per", "Count", "True speed, m/s", "Mean absolute error", "Mean error"], rows)


if __name__ == "__main__":
    main()

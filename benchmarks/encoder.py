"""Score the encoder alone, with no filter, on motion that it never saw.

python benchmarks/encoder.py --held-out motion retargeted --unseen evaluation
python benchmarks/encoder.py --bags BAG...     how often the caption tells standing, walking and running
python benchmarks/encoder.py --mobgap FOLDER   walking speed from one real IMU on the lower back
"""

from __future__ import annotations

import argparse
import csv
import json
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.model import Encoder
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN, Tokenizer
from g1_inertial_encoder.core.encoder.transport import transport
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.strapdown import integrate
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.training import export, scoring
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.sources import read_takes

BODIES = {"g1": "G1", "human": "people"}
SENSORS = Variation(), Variation(severity=1.0, has_torque=False)
BANDS = {  # m/s, and the captions that are right for them
    "Standing": (0.0, 0.03, ("standing",)),
    "Walking": (0.2, 1.3, ("walking", "sidestepping", "climbing steps")),
    "Running": (1.6, np.inf, ("running",)),
}
MOBGAP_RATE = 100.0
MOBGAP_AXES = np.array([[0, 0, 1], [0, -1, 0], [1, 0, 0]], float)  # its x is up, y right and z forward


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="an encoder other than the shipped one")
    parser.add_argument(
        "--held-out", nargs="+", type=Path, default=[], help="training folders; held-out subjects count"
    )
    parser.add_argument("--unseen", nargs="+", type=Path, default=[], help="folders of which every clip counts")
    parser.add_argument("--bags", nargs="+", type=Path, help="bags with a reference")
    parser.add_argument("--mobgap", type=Path, help="a folder with lower_back.npz and speed.csv")
    arguments = parser.parse_args()
    encoder = Encoder(arguments.model)
    if arguments.held_out or arguments.unseen:
        print(velocity_table(encoder, arguments.held_out, arguments.unseen))
    if arguments.bags:
        print(caption_table(encoder.path, arguments.bags))
    if arguments.mobgap:
        print(worn_table(encoder, arguments.mobgap))


def velocity_table(encoder: Encoder, held_out: list[Path], unseen: list[Path]) -> str:
    network, subjects = export.load(encoder.path)[0], json.loads(encoder.metadata["training"])["hold_out"]
    groups = {
        "Held-out subjects": read_takes(held_out, synthetic=False, subjects=subjects),
        "Other data": read_takes(unseen, synthetic=False),
    }
    rows = []
    for name, takes in groups.items():
        for kind, body in BODIES.items():
            chosen = [take for take in takes if take.kind == kind]
            if chosen:
                rows.append([f"{name}, {body}", f"{sum(take.duration for take in chosen) / 60:.0f}"])
                for variation in SENSORS:
                    examples = [example for _, example in scoring.examples_of(chosen, variation)]
                    velocities = [scoring.encode(network, example)[0] for example in examples]
                    rows[-1].append(f"{scoring.velocity_error(examples, velocities):.3f}")
    return markdown_table(["Motion", "Minutes", "AVE, ideal sensors", "AVE, a G1's faults"], rows)


def caption_table(model: Path, bags: list[Path]) -> str:
    """Over the captions whose whole 4 s lie in one band of true horizontal speed, averaged over a second."""
    right: dict[str, list[bool]] = {name: [] for name in BANDS}
    for bag in bags:
        recording, captions = read_recording(bag), []
        Estimator(recording.body, model, on_caption=captions.append).update(recording.samples)
        truth = recording.reference
        second = round(1 / np.median(np.diff(truth.stamp)))
        velocity = uniform_filter1d(Rotation.from_quat(truth.orientation).apply(truth.velocity), second, axis=0)
        for caption in (caption for caption in captions if caption.end - 4 >= truth.stamp[0]):
            speeds = np.hypot(*velocity[(truth.stamp > caption.end - 4) & (truth.stamp <= caption.end), :2].T)
            for name, (least, most, words) in BANDS.items():
                if least <= speeds.min() and speeds.max() <= most:
                    right[name].append(caption.text.startswith(words))
    rows = [[name, str(len(found)), f"{100 * np.mean(found):.0f}"] for name, found in right.items() if found]
    return markdown_table(["True speed says", "Captions", "Right, %"], rows)


def worn_table(encoder: Encoder, folder: Path) -> str:
    """Against the optical reference."""
    with np.load(folder / "lower_back.npz") as recordings:
        speeds = {name: worn_speeds(encoder, values) for name, values in recordings.items()}
    with (folder / "speed.csv").open(newline="") as file:
        references = [row for row in csv.DictReader(file) if row["reference"] == "Stereophoto" and row["speed_mps"]]
    rows = []
    for level in ("bout", "stride"):
        pairs = []
        for row in (row for row in references if row["level"] == level):
            start, end = (round(float(row[edge]) / TOKEN_SPAN) for edge in ("start_s", "end_s"))
            pairs.append((speeds[row["recording"]][start:end].mean(), float(row["speed_mps"])))
        found, true = np.transpose(pairs)
        figures = true.mean(), abs(found - true).mean(), (found - true).mean()
        rows.append([level, str(len(pairs)), *(f"{figure:.2f}" for figure in figures)])
    return markdown_table(["Per", "Count", "True speed, m/s", "Mean absolute error", "Mean error"], rows)


def worn_speeds(encoder: Encoder, values: np.ndarray) -> np.ndarray:
    """The horizontal speed in each token, from one IMU whose columns are force, then rate."""
    time = np.arange(len(values)) / MOBGAP_RATE
    accel, gyro = values[:, :3] @ MOBGAP_AXES.T, values[:, 3:] @ MOBGAP_AXES.T
    rotation = integrate(Samples.of(time, gyro, accel, np.empty((len(time), 0)))).rotation
    motion, time = transport(time, rotation, accel, np.tile(np.eye(3, 4), (len(time), len(SITES), 1, 1))), time[1:-1]
    tokenizer, pelvis_only, speeds = Tokenizer(time[0]), np.arange(len(SITES)) == 0, []
    encoder.reset()
    while (rows := tokenizer.rows(time)).stop <= len(time):
        reading = encoder.step(tokenizer.pool(time[rows], motion[rows]), pelvis_only, kinematic=False, has_torque=False)
        speeds.append(np.hypot(*reading.velocity[:2]))
    return np.array(speeds)


if __name__ == "__main__":
    main()

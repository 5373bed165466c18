"""Score the encoder alone, with no filter, on motion that it never saw.

python benchmarks/encoder.py --held-out motion retargeted --unseen evaluation
python benchmarks/encoder.py --bags BAG...     how often the caption tells standing, walking and running;
                                               with --held-out, each phrase too
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.core.encoder.model import Encoder
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.training import export, scoring
from g1_inertial_encoder.training.labels import label_windows
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.sources import read_takes

BODIES = {"g1": "G1", "human": "people"}
SENSORS = Variation(), Variation(severity=1.0, has_torque=False)
BANDS = {  # m/s, and the captions that are right for them
    "Standing": (0.0, 0.03, ("standing",)),
    "Walking": (0.2, 1.3, ("walking", "sidestepping", "climbing steps")),
    "Running": (1.6, np.inf, ("running",)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="an encoder other than the shipped one")
    parser.add_argument(
        "--held-out", nargs="+", type=Path, default=[], help="training folders; held-out subjects count"
    )
    parser.add_argument("--unseen", nargs="+", type=Path, default=[], help="folders of which every clip counts")
    parser.add_argument("--bags", nargs="+", type=Path, help="bags with a reference")
    arguments = parser.parse_args()
    encoder = Encoder(arguments.model)
    if arguments.held_out or arguments.unseen:
        print(velocity_table(encoder, arguments.held_out, arguments.unseen))
    if arguments.bags:
        print(caption_table(encoder.path, arguments.bags))
    if arguments.bags and arguments.held_out:
        print(phrase_table(encoder, arguments.held_out, arguments.bags))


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


def phrase_table(encoder: Encoder, held_out: list[Path], bags: list[Path]) -> str:
    """Against the rules' label of each second's window, on G1s. A bag's name is its description."""
    (network, vocabulary), subjects = export.load(encoder.path), json.loads(encoder.metadata["training"])["hold_out"]
    groups = [take for take in read_takes(held_out, subjects=subjects) if take.kind == "g1"], read_takes(bags)
    columns = []
    for takes in groups:
        pairs = []
        for take in takes:
            found = [scoring.encode(network, example)[1] for _, example in scoring.examples_of([take], Variation())]
            for part, embeddings in enumerate(found):
                ends = scoring.LONGEST_PART * part + TOKEN_SPAN * np.arange(1, len(embeddings) + 1)
                labels = label_windows(*take.world_poses(ends), take.caption or take.subject)
                pairs += [*zip(labels, (embeddings @ vocabulary.embeddings.T).argmax(axis=1))][15::8]
        labels, said = np.transpose(pairs)
        rights = [said[labels == index] == index for index in range(len(vocabulary.phrases))]
        columns.append([f"{100 * right.mean():.0f} % of {len(right)}" if len(right) >= 5 else "" for right in rights])
    rows = [list(row) for row in zip(vocabulary.phrases, *columns) if any(row[1:])]
    return markdown_table(["The true motion shows", "Held-out subjects", "Bags"], rows)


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


if __name__ == "__main__":
    main()

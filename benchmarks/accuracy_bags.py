"""Score the estimator beside GTSAM's legged invariant EKF on bags with a reference. Needs `pip install gtsam`.

python benchmarks/accuracy_bags.py BAG... --urdf g1_29dof_rev_1_0.urdf
python benchmarks/accuracy_bags.py BAG... --body my_robot.json --contacts reference
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import numpy as np
from peer_gtsam import are_down, contacts_from_reference, foot_forces, run_gtsam
from scipy.stats import gmean

from g1_inertial_encoder.bags.recording import Recording, read_recording
from g1_inertial_encoder.bags.references.options import ReferenceOptions
from g1_inertial_encoder.core.errors import InertialError, InputError
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.evaluation.metrics import score
from g1_inertial_encoder.evaluation.pairing import pair
from g1_inertial_encoder.evaluation.track import Track


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bags", nargs="+", type=Path, metavar="BAG")
    parser.add_argument("--body", default="auto", help="a G1 variant or a profile file")
    parser.add_argument("--model", help="an encoder other than the shipped one")
    parser.add_argument("--reference", metavar="TOPIC", help="if a bag has several")
    parser.add_argument("--contacts", choices=["torque", "reference"], default="torque", help="GTSAM's foot contacts")
    parser.add_argument("--urdf", type=Path, help="a model with masses, for torque contacts (default: the body's)")
    arguments = parser.parse_args()
    try:
        figures = [compare(bag, arguments) for bag in arguments.bags]
    except InertialError as error:
        sys.exit(str(error))
    print(accuracy_table([bag.name for bag in arguments.bags], np.array(figures)))
    print("\nThe last row has geometric means, and the plain mean of the coverage.")


def compare(bag: Path, arguments: argparse.Namespace) -> list[float]:
    recording = read_recording(bag, arguments.body, ReferenceOptions(arguments.reference))
    if not recording.reference:
        raise InputError(f"{bag} has no clear reference; name its topic with --reference")
    recording.samples = recording.samples[recording.reference.covers(recording.samples.stamp)]
    if arguments.contacts == "torque":
        down = are_down(foot_forces(recording, arguments.urdf or recording.body.profile.urdf))
    else:
        down = contacts_from_reference(recording)
    ours = Track.of(Estimator(recording.body, arguments.model).update(recording.samples))
    theirs = run_gtsam(recording, down)
    mine, rival = (figures_of(track[track.stamp >= ours.stamp[0]], recording) for track in (ours, theirs))
    figures = [each for name in ("ave", "ate") for each in (mine[name], rival[name], mine[name] / rival[name])]
    return [*figures, mine["coverage"]]


def figures_of(track: Track, recording: Recording) -> dict[str, float]:
    return score(pair(track, recording.reference, recording.alignment.span), recording.samples.stamp[0])


def accuracy_table(names: list[str], figures: np.ndarray) -> str:
    header = ["Bag", "AVE, m/s", "GTSAM", "Ratio", "ATE, m", "GTSAM", "Ratio", "Coverage, %"]
    mean = [*gmean(figures[:, :-1]), figures[:, -1].mean()]
    rows = [*zip(names, figures), ("All", mean)]
    return markdown_table(
        header, [[name, *map(format, row, [".3f", ".3f", ".2f"] * 2 + [".0f"])] for name, row in rows]
    )


if __name__ == "__main__":
    main()

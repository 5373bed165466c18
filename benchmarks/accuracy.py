"""Score the estimator beside GTSAM's legged invariant EKF on bags with a reference. Needs `pip install gtsam`.

python benchmarks/accuracy.py BAG... --urdf g1_29dof_rev_1_0.urdf
python benchmarks/accuracy.py BAG... --body my_robot.json --contacts reference
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import numpy as np
from accuracy_peer import contacts_from_reference, contacts_from_torque, run_gtsam
from scipy.spatial.transform import Rotation
from scipy.stats import gmean

from g1_inertial_encoder.bags.recording import Recording, read_recording
from g1_inertial_encoder.bags.references.reference import Reference
from g1_inertial_encoder.core.errors import InertialError, InputError
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.evaluation.metrics import WARM_UP, displacement_error, score
from g1_inertial_encoder.evaluation.track import Track

HORIZONS = 1, 10  # s
AXES = {"Horizontal, m": [0, 1], "Height, m": [2], "Heading, rad": [5]}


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
        figures, increments = zip(*(compare(bag, arguments) for bag in arguments.bags))
    except InertialError as error:
        sys.exit(str(error))
    print(accuracy_table([bag.name for bag in arguments.bags], np.array(figures)))
    print("\nThe last row has geometric means, and the plain mean of the coverage.")
    print("Error that the pose gains over a span, against the growth of its published covariance:\n")
    print(covariance_table(increments))


def compare(bag: Path, arguments: argparse.Namespace) -> tuple[list[float], dict[int, np.ndarray]]:
    recording = read_recording(bag, arguments.body, arguments.reference)
    if not recording.reference:
        raise InputError(f"{bag} has no clear reference; name its topic with --reference")
    recording.samples = recording.samples[recording.reference.covers(recording.samples.stamp)]
    if arguments.contacts == "torque":
        down = contacts_from_torque(recording, arguments.urdf or recording.body.profile.urdf)
    else:
        down = contacts_from_reference(recording)
    ours = Track.of(Estimator(recording.body, arguments.model).update(recording.samples))
    theirs = run_gtsam(recording, down)
    mine, rival = (figures_of(track[track.stamp >= ours.stamp[0]], recording) for track in (ours, theirs))
    figures = [each for name in ("ave", "ate") for each in (mine[name], rival[name], mine[name] / rival[name])]
    settled = ours[ours.stamp > recording.samples.stamp[0] + WARM_UP]
    truth = recording.reference.at(settled.stamp)
    return [*figures, mine["coverage"]], {span: increments_of(settled, truth, span) for span in HORIZONS}


def figures_of(track: Track, recording: Recording) -> dict[str, float]:
    return score(track, recording.reference.at(track.stamp), recording.samples.stamp[0])


def increments_of(track: Track, truth: Reference, span: float) -> np.ndarray:
    """(2, windows, 6): the squared error that each window adds to the pose, and the variance that it adds."""
    starts = np.flatnonzero(track.stamp + span <= track.stamp[-1])[::10]
    if not len(starts):
        return np.empty((2, 0, 6))
    ends = track.stamp.searchsorted(track.stamp[starts] + span)
    offset = Rotation.from_quat(truth.orientation) * Rotation.from_quat(track.orientation).inv()
    error = np.c_[displacement_error(track, truth, starts, ends), (offset[ends] * offset[starts].inv()).as_rotvec()]
    return np.array([error**2, (track.pose_variance[ends] - track.pose_variance[starts]).clip(0)])


def accuracy_table(names: list[str], figures: np.ndarray) -> str:
    header = ["Bag", "AVE, m/s", "GTSAM", "Ratio", "ATE, m", "GTSAM", "Ratio", "Coverage, %"]
    mean = [*gmean(figures[:, :-1]), figures[:, -1].mean()]
    rows = [*zip(names, figures), ("All", mean)]
    return markdown_table(
        header, [[name, *map(format, row, [".3f", ".3f", ".2f"] * 2 + [".0f"])] for name, row in rows]
    )


def covariance_table(increments: tuple[dict[int, np.ndarray], ...]) -> str:
    rows = []
    for span in HORIZONS:
        squares, variances = np.concatenate([each[span] for each in increments], axis=1)
        for name, axes in AXES.items() if len(squares) else ():
            error, sigma = np.sqrt(squares[:, axes]), np.sqrt(variances[:, axes])
            rms = [np.sqrt((values**2).mean()) for values in (error, sigma)]
            inside = 100 * (error < 1.96 * sigma).mean()
            rows.append(
                [f"{name}, over {span} s", *(f"{each:.4f}" for each in rms), f"{rms[0] / rms[1]:.2f}", f"{inside:.0f}"]
            )
    return markdown_table(["", "RMS error", "RMS sigma", "Ratio", "Within 1.96 sigma, %"], rows)


if __name__ == "__main__":
    main()

"""The accuracy tables of the docs: simulated G1s behind each link, and real robots, beside classical odometry.

make accuracy                                   the simulated tables, in about six minutes
make accuracy REAL="--g1 CLONE --icub CLONE"    and the public logs of real robots, from clones of their repositories
"""

from __future__ import annotations

import argparse
from pathlib import Path

import accuracy_real
import numpy as np
from accuracy_data import LINKS, RECORDINGS, Received, own_states, pose_coverage, receive
from accuracy_drift import calibration_table, drift_table
from accuracy_peers import PEERS, figures_of, peer_figures, tuned
from scipy.stats import gmean

from g1_inertial_encoder import Status
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.evaluation.track import Track

LEAST_ATE = 0.05  # m; a smaller one counts as this, so that a standing robot does not decide a ratio
HEADER = ["Link", "AVE, m/s", "Classical", "Ratio", "Worst", "ATE, m", "Classical", "Ratio"]
HEADER += ["Coverage, %", "Pose covered, %", "Status ok, %", "Wrong contacts, %"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, repository in accuracy_real.REPOSITORIES.items():
        parser.add_argument(f"--{name}", type=Path, metavar="CLONE", help=f"of github.com/{repository}")
    parser.add_argument("--model", help="other than the shipped one")
    parser.add_argument("--only-real", action="store_true", help="leave out the simulated tables")
    arguments = parser.parse_args()
    if bool(arguments.t1) != bool(arguments.t1_urdf):
        parser.error("--t1 and --t1-urdf go together")
    if real := list(accuracy_real.rows(arguments)):
        print(markdown_table(["Real robot", "Measure", "Ours", "Leg odometry"], real, 2), end="\n\n", flush=True)
    if not arguments.only_real:
        print(markdown_table(HEADER, [row(link, arguments.model) for link in LINKS]), end="\n\n", flush=True)
        print(drift_table(arguments.model), calibration_table(arguments.model), sep="\n\n")


def row(link: str, model: str | None) -> list[str]:
    ours, theirs = [], []
    for path in sorted(RECORDINGS.glob("*.npz")):
        recording = receive(path, link)
        ours.append(own_figures(recording, link, model))
        # Without torques the classical filters have no contacts, so they keep them.
        peers = [peer_figures(peer, recording, tuned(link.replace("no torques", "wired"), peer)) for peer in PEERS]
        theirs.append([min(figures[name] for figures in peers) for name in ("ave", "ate")])
    (ave, ate, *shares), (their_ave, their_ate) = np.transpose(ours), np.transpose(theirs)
    ate_ratio = gmean(ate.clip(LEAST_ATE) / their_ate.clip(LEAST_ATE))
    return [
        LINKS[link],
        *(f"{gmean(errors):.3f}" for errors in (ave, their_ave)),
        *(f"{ratio:.2f}" for ratio in (gmean(ave / their_ave), max(ave / their_ave))),
        *(f"{value:.2f}" for value in (gmean(ate), gmean(their_ate), ate_ratio)),
        *(f"{100 * share.mean():.1f}" for share in shares),
    ]


def own_figures(recording: Received, link: str, model: str | None) -> list[float]:
    states = own_states(recording, link, model)
    track, warm = Track.of(states), states[states.stamp > 1]
    figures = figures_of(track, recording)
    touches = recording.contacts[
        recording.contacts[:, 0].searchsorted(warm.stamp - 0.005).clip(max=len(recording.contacts) - 1), 1:
    ]
    wrong_contacts = np.mean((warm.contact > 0.5) != touches)
    return [
        figures["ave"],
        figures["ate"],
        figures["coverage"] / 100,
        pose_coverage(track, recording),
        np.mean(warm.status == Status.OK),
        wrong_contacts,
    ]


if __name__ == "__main__":
    main()

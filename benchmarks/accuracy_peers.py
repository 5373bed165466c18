"""The two classical filters, and their tuning for each link.

python benchmarks/accuracy_peers.py     rewrites peers.json

They are tuned on a part of the test set itself, which favours them: settings from other gaits serve them far worse.
"""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from accuracy_data import LINKS, RECORDINGS, Received, receive
from peer_gtsam import Settings, are_down, run_gtsam
from peer_kalman import run_kalman
from scipy.stats import gmean

from g1_inertial_encoder.evaluation.metrics import score
from g1_inertial_encoder.evaluation.pairing import pair
from g1_inertial_encoder.evaluation.track import Track

PEERS = {"gtsam": run_gtsam, "kalman": run_kalman}
SETTINGS_FILE = Path(__file__).with_name("peers.json")
UNUSED = {"gtsam": "bias_walk", "kalman": "gyro_noise"}
TUNED_SECONDS = 11.0, 18.0  # of each recording
FIRST_GUESS = Settings(accel_noise=0.15, foothold_walk=0.003, contact_noise=0.006, ahead=0.045, down_force=180.0)
FACTORS = 3.0, 1.8  # of each round of the search; a threshold or a length takes the fourth root


def figures_of(track: Track, recording: Received) -> dict[str, float]:
    return score(pair(track, recording.reference), recording.samples.stamp[0])


def peer_figures(peer: str, recording: Received, settings: Settings) -> dict[str, float]:
    return figures_of(PEERS[peer](recording, are_down(recording.foot_forces, settings), settings), recording)


def tuned(link: str, peer: str) -> Settings:
    return Settings(**json.loads(SETTINGS_FILE.read_text())[link][peer])


def tune(peer: str, recordings: list[Received], best: Settings) -> Settings:
    """For the least AVE, one setting at a time."""

    def cost(settings: Settings) -> float:
        return gmean([peer_figures(peer, recording, settings)["ave"] for recording in recordings])

    least = cost(best)
    for factor in FACTORS:
        for name in (name for name in Settings._fields if name != UNUSED[peer]):
            size = factor if name.endswith(("noise", "walk")) else factor**0.25
            for change in (size, 1 / size):
                has_moved = False
                while (found := cost(tried := best._replace(**{name: getattr(best, name) * change}))) < 0.995 * least:
                    best, least, has_moved = tried, found, True
                if has_moved:
                    break
    return Settings(*(float(np.format_float_positional(value, 3, fractional=False)) for value in best))


def part_of(recording: Received) -> Received:
    rows = slice(*recording.samples.time.searchsorted(TUNED_SECONDS))
    return replace(recording, samples=recording.samples[rows], foot_forces=recording.foot_forces[rows])


if __name__ == "__main__":
    table: dict[str, dict] = {}
    for link in (link for link in LINKS if link != "no torques"):
        received = [part_of(receive(path, link)) for path in sorted(RECORDINGS.glob("*.npz"))]
        table[link] = {peer: tune(peer, received, FIRST_GUESS)._asdict() for peer in PEERS}
        SETTINGS_FILE.write_text(json.dumps(table, indent=1) + "\n")

"""The two classical filters, and their tuning for each link.

python benchmarks/accuracy_peers.py FOLDER     tunes both on a folder of other recordings, and rewrites peers.json
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import numpy as np
from accuracy_data import LINKS, Received, receive
from peer_gtsam import Settings, are_down, run_gtsam
from peer_kalman import run_kalman
from scipy.stats import gmean

from g1_inertial_encoder.evaluation.metrics import score
from g1_inertial_encoder.evaluation.pairing import pair
from g1_inertial_encoder.evaluation.track import Track

PEERS = {"gtsam": run_gtsam, "kalman": run_kalman}
SETTINGS_FILE = Path(__file__).with_name("peers.json")
UNUSED = {"gtsam": "bias_walk", "kalman": "gyro_noise"}
FACTORS = 6.0, 2.5, 1.5  # of each round of the search; a threshold or a length takes the fourth root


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


if __name__ == "__main__":
    table: dict[str, dict] = {}
    for link in (link for link in LINKS if link != "no torques"):
        received = [receive(path, link) for path in sorted(Path(sys.argv[1]).glob("*.npz"))]
        table[link] = {peer: tune(peer, received, Settings())._asdict() for peer in PEERS}
        SETTINGS_FILE.write_text(json.dumps(table, indent=1) + "\n")

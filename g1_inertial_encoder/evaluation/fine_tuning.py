"""Whether fine-tuning has helped, judged through the whole estimator on the data that was kept back."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np

from g1_inertial_encoder.bags.recording import Recording
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.evaluation.metrics import score
from g1_inertial_encoder.evaluation.pairing import pair
from g1_inertial_encoder.evaluation.track import Track
from g1_inertial_encoder.training.sources import kept_back_from

KEPT_BACK = 0.25  # of each bag, at its end
_BETTER, _NO_WORSE = 0.95, 1.02  # times the first model's error: one figure must be the former, and both the latter


def compare_models(recordings: Sequence[Recording], first: Path, tuned: Path) -> bool:
    """Prints both models' figures. Gives whether the tuned one is better."""
    before, after = (np.array([row for each in recordings for row in _errors(each, model)]) for model in (first, tuned))
    if not len(before):
        print("No bag with a reference was given, so the two models cannot be compared.")
        return False
    (ave, ate), (tuned_ave, tuned_ate) = before.mean(axis=0), after.mean(axis=0)
    rows = [["Before", f"{ave:.4f}", f"{ate:.3f}"], ["Fine-tuned", f"{tuned_ave:.4f}", f"{tuned_ate:.3f}"]]
    print(markdown_table([f"On the last {KEPT_BACK:.0%} of each bag", "AVE, m/s", "ATE, m"], rows))
    ratios = tuned_ave / ave, tuned_ate / ate
    return bool(min(ratios) < _BETTER and max(ratios) < _NO_WORSE)


def _errors(recording: Recording, model: Path) -> list[tuple[float, float]]:
    """AVE and ATE, or nothing if the reference does not reach that far. The filter runs from the bag's start."""
    assert recording.reference and recording.alignment
    track = Track.of(Estimator(recording.body, model).update(recording.samples))
    kept_back = track[track.stamp >= kept_back_from(recording, KEPT_BACK)]
    both = pair(kept_back, recording.reference, recording.alignment.span) if len(kept_back) > 1 else None
    figures = score(both, -np.inf) if both else None
    return [(figures["ave"], figures["ate"])] if figures else []

"""The moments of a bag that best match a description."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterable

from g1_inertial_encoder.core.encoder.captions import Caption
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.training.text import embed

_TOUCHING = 0.06  # s, under half a token: windows that share less do not overlap


@dataclass(frozen=True)
class Match:
    start: float  # on the bag's clock
    end: float
    elapsed: float  # from the start of the bag's first window
    score: float  # the cosine between the motion's embedding and the description's
    caption: str  # the vocabulary's own best phrase


def search(path: Path, description: str, count: int = 5, settings: ReplaySettings | None = None) -> list[Match]:
    """The best windows that do not overlap, best first."""
    if not description.strip():
        raise InputError('the description is empty; give a few words, such as "walks backwards"')
    wanted, matches = embed([description])[0], []
    first_stamp = None

    def score(caption: Caption) -> None:
        nonlocal first_stamp
        first_stamp = caption.start if first_stamp is None else first_stamp
        likeness = float(caption.embedding @ wanted)
        matches.append(Match(caption.start, caption.end, caption.start - first_stamp, likeness, caption.text))

    Run(path, replace(settings or ReplaySettings(), reference="none", rate=1.0), on_caption=score)
    if not matches:
        raise InputError(f"{path} gave no captions; they need 2 s of unbroken data and a model trained with text")
    return best_apart(matches, count)


def best_apart(matches: Iterable[Match], count: int) -> list[Match]:
    chosen: list[Match] = []
    for match in sorted(matches, key=lambda match: -match.score):
        if len(chosen) == count:
            break
        if all(min(match.end, other.end) - max(match.start, other.start) < _TOUCHING for other in chosen):
            chosen.append(match)
    return chosen


def as_table(matches: Iterable[Match]) -> str:
    rows = [f"{'from/s':>8} {'to/s':>8} {'score':>6} {'stamp':>15}  caption"]
    for match in matches:
        until = match.elapsed + match.end - match.start
        rows.append(
            f"{max(0, match.elapsed):8.1f} {until:8.1f} {match.score:6.2f} {match.start:15.3f}  {match.caption}"
        )
    return "\n".join(rows)

"""The moments of a bag that best match a description."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

from tqdm import tqdm

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.recording import no_samples
from g1_inertial_encoder.bags.topics import choose_inputs, feed
from g1_inertial_encoder.core.encoder.captions import Caption
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.odometry import Odometry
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
    settings = settings or ReplaySettings()
    matches: list[Match] = []
    first_stamp = None

    def score(caption: Caption) -> None:
        nonlocal first_stamp
        first_stamp = caption.start if first_stamp is None else first_stamp
        likeness = float(caption.embedding @ wanted)
        matches.append(Match(caption.start, caption.end, caption.start - first_stamp, likeness, caption.text))

    odometry = Odometry(
        settings.body, settings.model, phrases=settings.phrases, on_caption=score, imu_frame=settings.imu_frame
    )
    with Bag(path) as bag:
        inputs = choose_inputs(bag, settings.lowstate, settings.imu, settings.joint_states)
        wanted = embed([description])[0]
        total = sum(bag.topics[topic].count for topic in inputs.values())
        with tqdm(total=total, unit=" messages", delay=2, leave=False, disable=None) as progress:
            for messages in feed(bag, inputs, odometry):
                odometry.update()
                progress.update(messages)
    if not odometry.health().samples:
        raise no_samples(bag, odometry)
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

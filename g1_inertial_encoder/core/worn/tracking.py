"""From a recording of worn IMUs to velocity, a path and captions."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Mapping

import numpy as np
from scipy.integrate import cumulative_trapezoid

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.captions import Caption, Captioner, window_ending
from g1_inertial_encoder.core.encoder.model import Encoder, Reading
from g1_inertial_encoder.core.encoder.tokenizer import Token, Tokenizer
from g1_inertial_encoder.core.errors import ModelError
from g1_inertial_encoder.core.rotations import EYE
from g1_inertial_encoder.core.worn.attitude import attitudes
from g1_inertial_encoder.core.worn.channels import at_all_sites, site_vectors
from g1_inertial_encoder.core.worn.mounting import find_mountings, without_gyro_biases
from g1_inertial_encoder.core.worn.signals import WornImu, WornSignals, on_one_clock

_TOKENS_AT_ONCE = 32


@dataclass
class WornTrack:
    """The pelvis sensor's motion, 8 times a second. The frame is level, and heads where the pelvis does at first."""

    stamp: np.ndarray  # (n,) s
    velocity: np.ndarray  # (n, 3) m/s
    position: np.ndarray  # (n, 3) m: the velocity's integral, which drifts
    heading: np.ndarray  # (n,) rad, counting whole turns
    captions: list[Caption]
    mountings: dict[str, np.ndarray]  # (3, 3) from each sensor's axes to its site's


def track_worn(
    imus: Mapping[str, WornImu], model: str | Path | None = None, phrases: str | Path | None = None
) -> WornTrack:
    """`imus` are named by their sites. The wearer walks at some time and, with more than one, stands still too."""
    encoder = Encoder(model)
    if not json.loads(encoder.metadata.get("training", "{}")).get("worn"):
        raise ModelError(f"{encoder.path} was not trained on worn IMUs; use the shipped model, or train with people")
    captioner = Captioner(encoder.metadata, phrases)
    signals = without_gyro_biases(on_one_clock(imus))
    mountings = find_mountings(signals)

    rows, captions = [], []
    for number, (stamp, token, reading) in enumerate(_read(signals.turned(mountings), encoder), 1):
        forward = token.level[0]
        rows.append((stamp, reading.velocity @ token.level, np.arctan2(forward[1], forward[0])))
        window = window_ending(number, stamp)
        if window and (caption := captioner.caption(window, reading.embedding)):
            captions.append(caption)

    stamps, velocity, heading = map(np.array, zip(*rows))
    position = cumulative_trapezoid(velocity, stamps, axis=0, initial=0)
    named = {SITES[site]: mounting for site, mounting in zip(signals.sites, mountings)}
    return WornTrack(stamps, velocity, position, np.unwrap(heading), captions, named)


def _read(mounted: WornSignals, encoder: Encoder) -> Iterator[tuple[float, Token, Reading]]:
    """Each token, with the stamp of its last knot."""
    vectors, time = site_vectors(mounted, attitudes(mounted)), mounted.stamp - mounted.stamp[0]
    tokenizer, present = Tokenizer(0.0, EYE[2]), np.isin(range(len(SITES)), mounted.sites)
    while True:
        stamps: list[float] = []
        tokens: list[Token] = []
        while len(tokens) < _TOKENS_AT_ONCE and (rows := tokenizer.rows(time)).stop <= len(time):
            tokens.append(tokenizer.pool(time[rows], at_all_sites(vectors[rows], mounted.sites)))
            stamps.append(float(mounted.stamp[0] + tokens[-1].weights[-1] @ time[rows]))
        if not tokens:
            return
        yield from zip(stamps, tokens, encoder.read(tokens, present, False, [False] * len(tokens)))

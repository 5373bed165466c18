"""Draws random, captioned examples from many takes."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN
from g1_inertial_encoder.training.examples import BLIND_TOKENS, Example, make_example
from g1_inertial_encoder.training.labels import UNCLEAR, label_windows
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.takes import RecordedTake, Take
from g1_inertial_encoder.training.text import read_phrases
from g1_inertial_encoder.training.wearing import random_sites

KIND_SHARES = {"recorded": 0.34, "g1": 0.24, "human": 0.42}  # of the tokens, among the kinds that are there
LONGEST_EXAMPLE = 7.0  # s
WORN_SHARE = 0.5  # of the people wear IMUs
_FEWEST_COUNTED_TOKENS = 4  # in the ablation that counts samples; a slow link that loses some may leave none
_SLOW_SHARE = 0.3  # of the examples have a slow link
# Robots run with gaits that look like walking, and few recordings show it. So brisk walks are hurried into runs.
_BRISK, _HURRIED_SHARE = 0.75, 0.3  # m/s


class Corpus:
    def __init__(
        self,
        takes: list[Take],
        rng: np.random.Generator,
        samples_per_token: int | None = None,
        kind_shares: dict[str, float] = KIND_SHARES,
        faithful_share: float = 0.0,
        dance_boost: float = 1.0,
    ) -> None:
        """`faithful_share` of the recorded examples are left as they are, so that their own robot's traits show.

        A G1's dances are drawn `dance_boost` times as often.
        """
        self._faithful_share = faithful_share
        self._takes, self._rng, self._samples_per_token = takes, rng, samples_per_token
        self.captions = sorted({take.caption for take in takes} - {""})
        self._running = read_phrases().index("running")
        self._weights = _moment_weights(takes, kind_shares, dance_boost)
        self.caption_shares = np.zeros(len(self.captions))
        for take, weights in zip(takes, self._weights):
            if take.caption:
                self.caption_shares[self.captions.index(take.caption)] += weights.sum()
        chances = np.array([w.sum() / min(take.duration, LONGEST_EXAMPLE) for take, w in zip(takes, self._weights)])
        self._chances = chances / chances.sum()

    def choose(self, slow_share: float, worn_share: float = 0.0) -> tuple[Take, Variation, float]:
        """A take, how to vary it, and the time in it at which to start: that of one of its tokens."""
        rng = self._rng
        index = rng.choice(len(self._takes), p=self._chances)
        take, weights = self._takes[index], self._weights[index]
        variation = replace(Variation.draw(rng, take.kind, slow_share), samples_per_token=self._samples_per_token)
        moment = TOKEN_SPAN * rng.choice(len(weights), p=weights / weights.sum())
        pace = np.hypot(*take.imu(np.linspace(max(0, moment - 1), moment, 8)).velocity.mean(axis=0)[:2])
        if take.kind != "human" and pace > _BRISK and rng.random() < _HURRIED_SHARE:
            variation = replace(variation, speed=max(1.0, min(2.4, rng.uniform(1.7, 2.5) / pace)))
        if worn_share and take.kind == "human" and rng.random() < worn_share:
            variation = variation.wearing(random_sites(rng), rng)
        if self._faithful_share and isinstance(take, RecordedTake) and rng.random() < self._faithful_share:
            variation = Variation(rate=min(take.rate, Variation.rate))
        span = TOKEN_SPAN * variation.speed  # of one token, in the take's time
        length = LONGEST_EXAMPLE * variation.speed
        first = int(max(0, min(moment - rng.uniform(0.3, 1) * length, take.duration - length)) / span)
        return take, variation, first * span

    def draw(self) -> Example:
        take, variation, start = self.choose(_SLOW_SHARE, WORN_SHARE)
        if variation.rate * take.duration / variation.speed < _FEWEST_COUNTED_TOKENS * (self._samples_per_token or 0):
            return self.draw()
        first = round(start / (TOKEN_SPAN * variation.speed))
        example = make_example(take, variation, self._rng, start, LONGEST_EXAMPLE)
        if not self._samples_per_token:  # phrases are labelled by time
            example.phrase[:] = _phrases(take, variation)[first : first + len(example)]
        example.phrase[: BLIND_TOKENS if first else 0] = UNCLEAR
        example.description[:] = self.captions.index(take.caption) if take.caption else UNCLEAR
        if "walk" in take.caption:  # hurried into a run, it is no longer what its description says
            example.description[example.phrase == self._running] = UNCLEAR
        return example


def _phrases(take: Take, variation: Variation) -> np.ndarray:
    span = TOKEN_SPAN * variation.speed
    rotations, positions = take.world_poses(np.arange(span, take.duration, span))
    return label_windows(rotations, variation.size * positions, take.caption)


def _moment_weights(takes: list[Take], kind_shares: dict[str, float], dance_boost: float) -> list[np.ndarray]:
    """How often to draw each token of each take. Rare motions and rare descriptions come more often."""
    phrases = [_phrases(take, Variation()) - UNCLEAR for take in takes]
    weights = [np.empty(0)] * len(takes)
    caption_boosts, dancing = _caption_boosts(takes), read_phrases().index("dancing") - UNCLEAR
    for kind, share in kind_shares.items():
        members = [index for index, take in enumerate(takes) if take.kind == kind]
        if members:
            counts = np.bincount(np.concatenate([phrases[index] for index in members]))
            boosts = np.clip(np.sqrt(counts.max() / np.maximum(counts, 1)), 1, 4)
            boosts[0] = 1.5
            boosts[(np.arange(len(boosts)) == dancing) & (kind == "g1")] *= dance_boost
            for index in members:
                weights[index] = boosts[phrases[index]] * caption_boosts[takes[index].caption]
            total = sum(weights[index].sum() for index in members)
            for index in members:
                weights[index] *= share / total
    return weights


def _caption_boosts(takes: list[Take]) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for take in takes:
        seconds[take.caption] += take.duration
    usual = np.median(list(seconds.values()))
    return {**{caption: np.clip(np.sqrt(usual / total), 0.3, 2) for caption, total in seconds.items()}, "": 0.5}

"""Scores of the encoder alone, with no filter, as the paper reports them."""

from __future__ import annotations

from typing import Iterable

import numpy as np
import torch

from g1_inertial_encoder.core.encoder.model import SUMMARY_TOKENS, TOKEN_INPUTS
from g1_inertial_encoder.training.examples import Example, make_example
from g1_inertial_encoder.training.network.encoder import Network
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.takes import Take

LONGEST_PART = 32.0  # s
_TOKENS_AT_ONCE = 64  # attention over a whole sequence costs its length squared
_WARM_UP_TOKENS = 4
_SHORTEST_WINDOW = 16  # tokens; a take too short for a whole window counts as one from this length on


def examples_of(takes: Iterable[Take], variation: Variation) -> list[tuple[Take, Example]]:
    """All of each take, in parts. The same takes always give the same examples."""
    rng = np.random.default_rng(0)
    return [
        (take, make_example(take, variation, rng, start, LONGEST_PART))
        for take in takes
        for start in np.arange(0, take.duration - 0.99, LONGEST_PART)
    ]


def encode(network: Network, example: Example) -> tuple[np.ndarray, np.ndarray]:
    """The velocities (tokens, knots, 3) and the embeddings (tokens, 384)."""
    device, caches, velocities, embeddings = network.eval().site_codes.device, None, [], []
    for start in range(0, len(example), _TOKENS_AT_ONCE):
        part = example[None, start : start + _TOKENS_AT_ONCE]
        with torch.no_grad():
            encoded = network(*[torch.tensor(getattr(part, name), device=device) for name in TOKEN_INPUTS], caches)
        caches = encoded.caches
        velocities.append(encoded.velocities[-1][0])
        embeddings.append(encoded.embedding[0])
    return torch.cat(velocities).cpu().numpy(), torch.cat(embeddings).cpu().numpy()


def velocity_error(examples: Iterable[Example], velocities: Iterable[np.ndarray]) -> float:
    """AVE: the mean length of the error at every knot, after the first half second of each example."""
    errors = [(found - example.velocity)[_WARM_UP_TOKENS:] for example, found in zip(examples, velocities)]
    return float(np.linalg.norm(np.concatenate(errors), axis=-1).mean())


def window_ends(tokens: int) -> np.ndarray:
    """The last token of each 4 s window of an example, side by side without overlap."""
    return np.arange(max(_SHORTEST_WINDOW, min(tokens, SUMMARY_TOKENS)) - 1, tokens, SUMMARY_TOKENS)

"""How well windows of motion and their descriptions find each other, by the paper's protocol."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.text import embed

RIVALS = 19
DRAWS = 8


@dataclass(frozen=True)
class Retrieval:
    """Shares from 0 to 1."""

    recall_at_1: float  # motion to text: a window's own description beats 19 random others
    mean_average_precision: float  # text to motion: each description ranks all the windows


def score_descriptions(
    windows: np.ndarray, descriptions: Sequence[str], asked: np.ndarray | None = None
) -> tuple[Retrieval, Retrieval]:
    """The scores of (n, 384) embeddings, and of Collapse, which gives every window the mean text embedding.

    Windows without a description are left out. Descriptions that differ only in case or spacing are one.
    """
    plain = np.array([" ".join(text.lower().split()) for text in descriptions], str)
    distinct, truth = np.unique(plain[plain != ""], return_inverse=True)
    if len(distinct) <= RIVALS:
        raise InputError(f"retrieval needs {RIVALS + 1} different descriptions, and the clips have {len(distinct)}")
    texts = embed(distinct.tolist())
    collapsed = np.tile(texts[truth].mean(0), (len(truth), 1))
    asked = None if asked is None else asked[plain != ""]
    return score_retrieval(windows[plain != ""], texts, truth, asked), score_retrieval(collapsed, texts, truth, asked)


def score_retrieval(
    windows: np.ndarray, texts: np.ndarray, truth: np.ndarray, asked: np.ndarray | None = None
) -> Retrieval:
    """`truth` gives each window's row in `texts`, whose rows have length 1.

    Only the windows that `asked` marks, and their texts, are scored. The others remain as rivals.
    """
    random = np.random.default_rng(0)
    order = random.permutation(len(truth))  # so that ties favour nobody
    distinct, rows = np.unique(windows[order], axis=0, return_inverse=True)  # equal windows tie exactly
    similarity = (distinct / np.linalg.norm(distinct, axis=1, keepdims=True) @ texts.T)[rows.ravel()]
    truth, asked = truth[order], np.ones(len(truth), bool) if asked is None else asked[order]

    own = similarity[np.arange(len(truth)), truth]
    wins = []
    for _ in range(DRAWS):
        others = random.random((len(truth), len(texts) - 1)).argpartition(RIVALS - 1, axis=1)[:, :RIVALS]
        rivals = np.take_along_axis(similarity, others + (others >= truth[:, None]), axis=1)
        wins.append((own > rivals.max(1))[asked])

    precisions = []
    for text in np.unique(truth[asked]):
        ranks = np.flatnonzero(truth[np.argsort(-similarity[:, text], kind="stable")] == text) + 1
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return Retrieval(float(np.mean(wins)), float(np.mean(precisions)))

"""The encoder as a source of features: vectors that describe each window of a robot's motion."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.captions import EMBEDDING_SIZE, window_ending
from g1_inertial_encoder.core.encoder.model import SUMMARY_TOKENS
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.errors import ModelError
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.samples import Samples


@dataclass
class Embeddings(Block):
    """One row for each window."""

    start: np.ndarray  # (n,) s, on the samples' stamps
    end: np.ndarray
    features: np.ndarray  # (n, 12, width) the trunk's for each site, averaged over the window
    language: np.ndarray  # (n, 384) unit vectors in the space of all-MiniLM-L6-v2


class WindowCollector:
    def __init__(self) -> None:
        self._features: deque[np.ndarray] = deque(maxlen=SUMMARY_TOKENS)
        self._rows: list[tuple] = []

    def add(self, read: ReadToken) -> None:
        reading = read.reading
        if reading.features is None:
            raise ModelError("this model file does not give the trunk's features; use the shipped one, or train again")
        if read.number == 1:  # the encoder has started afresh
            self._features.clear()
        self._features.append(reading.features)
        if span := window_ending(read.number, read.window.stamp[-1]):
            self._rows.append((*span, np.mean(self._features, axis=0, dtype="f4"), reading.embedding.astype("f4")))

    def take(self) -> Embeddings:
        """The windows that have ended since the last call."""
        rows, self._rows = self._rows, []
        if rows:
            return Embeddings(*map(np.array, zip(*rows)))
        width = self._features[-1].shape[-1] if self._features else 0
        return Embeddings(*(np.empty((0, *shape)) for shape in ((), (), (len(SITES), width), (EMBEDDING_SIZE,))))


class Embedder:
    """The whole estimator runs, since the encoder reads joints that the filter has calibrated."""

    def __init__(self, body: Body, model: str | Path | None = None) -> None:
        self._windows = WindowCollector()
        self._estimator = Estimator(body, model, rate=1.0, on_token=self._windows.add)
        self._estimator.prompt_contacts = False

    def update(self, samples: Samples) -> Embeddings:
        """The windows that end in these samples, which may be none."""
        self._estimator.update(samples)
        return self._windows.take()

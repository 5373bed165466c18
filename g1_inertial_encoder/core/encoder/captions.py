"""Words for motion: a vocabulary of embedded phrases, and the phrase that fits a stretch of motion best."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from g1_inertial_encoder.core.encoder.model import SUMMARY_TOKENS
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN
from g1_inertial_encoder.core.errors import ModelError

VOCABULARY_FORMAT = 1
EMBEDDING_SIZE = 384
_TOKENS_PER_CAPTION = 8
_REMEDY = "make one with `g1-inertial phrases PHRASES.txt --out PHRASES.json`"


@dataclass(frozen=True, eq=False)
class Caption:
    start: float
    end: float
    text: str
    score: float  # the cosine between the motion's embedding and the text's
    embedding: np.ndarray  # of the motion, with length 1


@dataclass(frozen=True, eq=False)
class Vocabulary:
    phrases: tuple[str, ...]
    embeddings: np.ndarray  # (phrases, 384), each row of length 1

    def caption(self, start: float, end: float, embedding: np.ndarray) -> Caption:
        """The phrase nearest to a motion's embedding, which may have any length."""
        embedding = embedding / max(float(np.linalg.norm(embedding)), 1e-12)
        scores = self.embeddings @ embedding
        best = int(scores.argmax())
        return Caption(float(start), float(end), self.phrases[best], float(scores[best]), embedding)

    def to_json(self) -> str:
        packed = base64.b64encode(self.embeddings.astype("<f2").tobytes()).decode()
        return json.dumps({"format": VOCABULARY_FORMAT, "phrases": self.phrases, "embeddings": packed})

    @classmethod
    def from_json(cls, text: str | bytes, origin: str = "the model's vocabulary") -> Vocabulary:
        try:
            entries = json.loads(text)
            if entries["format"] != VOCABULARY_FORMAT:
                raise ModelError(f"{origin} has format {entries['format']}, not {VOCABULARY_FORMAT}; {_REMEDY}")
            phrases = tuple(map(str, entries["phrases"]))
            packed = np.frombuffer(base64.b64decode(entries["embeddings"]), "<f2")
            embeddings = packed.reshape(len(phrases), EMBEDDING_SIZE).astype(np.float32)
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{origin} is not a file of embedded phrases; {_REMEDY}") from error
        lengths = np.linalg.norm(embeddings, axis=1, keepdims=True)
        if not phrases or not np.allclose(lengths, 1, atol=0.01):
            raise ModelError(f"{origin} is empty or damaged; {_REMEDY}")
        return cls(phrases, embeddings / lengths)


def read_vocabulary(path: str | Path) -> Vocabulary:
    try:
        return Vocabulary.from_json(Path(path).expanduser().read_bytes(), str(path))
    except OSError as error:
        raise ModelError(f"cannot read the phrases {path}: {error.strerror}; {_REMEDY}") from error


class Captioner:
    """One caption a second, in the user's phrases or else in the model's own."""

    def __init__(self, model_metadata: dict[str, str], phrases: str | Path | None) -> None:
        stored = model_metadata.get("vocabulary")
        self._vocabulary = read_vocabulary(phrases) if phrases else Vocabulary.from_json(stored) if stored else None

    def caption(self, window: tuple[float, float], embedding: np.ndarray) -> Caption | None:
        """None from a model that was trained without captions."""
        return self._vocabulary.caption(*window, embedding) if self._vocabulary else None


def window_ending(number: int, stamp: float) -> tuple[float, float] | None:
    """The stamps of the window that ends with the token of this number, if any. There is one a second, of 2 to 4 s."""
    if number % _TOKENS_PER_CAPTION or number == _TOKENS_PER_CAPTION:
        return None
    return float(stamp) - TOKEN_SPAN * min(number, SUMMARY_TOKENS), float(stamp)

"""Phrases as vectors, from the frozen text encoder with which the model's captions are aligned."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any, Sequence

import numpy as np
import onnxruntime

from g1_inertial_encoder.core.encoder.captions import EMBEDDING_SIZE, Vocabulary
from g1_inertial_encoder.core.errors import InputError, ModelError
from g1_inertial_encoder.core.share import share_path

TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2 as ONNX, which needs no torch
LONGEST_PHRASE = 300  # characters; the text model reads no more than 128 word pieces
_BATCH = 64


def embed(phrases: Sequence[str]) -> np.ndarray:
    """(phrases, 384) rows of length 1. The first use downloads the text model, 90 MB."""
    distinct = sorted(set(phrases), key=lambda phrase: (len(phrase), phrase))  # like lengths need little padding
    if distinct and len(distinct[-1]) > LONGEST_PHRASE:
        raise InputError(f"the phrase '{distinct[-1][:40]}...' is too long; keep it to {LONGEST_PHRASE} characters")
    vectors: dict[str, np.ndarray] = {}
    for start in range(0, len(distinct), _BATCH):
        batch = distinct[start : start + _BATCH]
        vectors.update(zip(batch, _embed_batch(batch)))
    return np.array([vectors[phrase] for phrase in phrases], np.float32).reshape(-1, EMBEDDING_SIZE)


def read_phrases(path: str | Path | None = None) -> tuple[str, ...]:
    """The distinct lines of a text file, without # comments. By default, the shipped vocabulary."""
    path = Path(path).expanduser() if path else share_path("config", "vocabulary.txt")
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if "\0" in text or "\ufffd" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8, one phrase a line")
    lines = (" ".join(line.split()) for line in text.splitlines())
    phrases = tuple(dict.fromkeys(line for line in lines if line and not line.startswith("#")))
    if not phrases:
        raise InputError(f"{path} has no phrases; write one on each line")
    return phrases


def make_vocabulary(path: str | Path | None = None) -> Vocabulary:
    phrases = read_phrases(path)
    return Vocabulary(phrases, embed(phrases))


def _embed_batch(phrases: list[str]) -> np.ndarray:
    tokenizer, session = _text_model()
    tokens = [[token for token in tokenizer.encode(phrase).ids if token] for phrase in phrases]  # 0 is padding
    ids = np.array([row + [0] * (max(map(len, tokens)) - len(row)) for row in tokens], np.int64)
    mask = (ids != 0).astype(np.int64)
    states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
    pooled = (states * mask[..., None]).sum(1)
    return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)


@lru_cache(maxsize=1)
def _text_model() -> tuple[Any, onnxruntime.InferenceSession]:
    try:
        from tokenizers import Tokenizer

        tokenizer_file, model_file = _download("tokenizer.json"), _download("onnx/model.onnx")
    except ImportError as error:
        raise ModelError(f"the text model needs {error.name}; run `pip install tokenizers huggingface_hub`") from error
    session = onnxruntime.InferenceSession(model_file, providers=["CPUExecutionProvider"])
    tokenizer: Any = Tokenizer.from_file(tokenizer_file)
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer, session  # needed from version 1.0


def _download(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(TEXT_MODEL, name)
    try:
        return cached if isinstance(cached, str) else hf_hub_download(TEXT_MODEL, name)
    except OSError as error:
        raise ModelError(f"cannot download {TEXT_MODEL} from the model hub; it needs a network once") from error

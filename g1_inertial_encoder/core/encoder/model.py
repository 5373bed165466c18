"""The trained encoder on onnxruntime, one step per token."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import onnxruntime

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.tokenizer import KNOTS, TOKEN_SPAN, Token
from g1_inertial_encoder.core.encoder.transport import CHANNELS
from g1_inertial_encoder.core.errors import ModelError
from g1_inertial_encoder.core.share import share_path

MODEL_CONTRACT = {"format": 1, "sites": SITES, "channels": CHANNELS, "token_span": TOKEN_SPAN, "knots": KNOTS}
TOKEN_INPUTS = ("token", "level", "present", "known", "history")
SUMMARY_TOKENS = 32
SLOW_ERROR_SECONDS = (3.0, 3.0, 3.0, 10.0)  # how long each of a reading's slow errors lasts


@dataclass
class Reading:
    """What the encoder makes of one token, on the token's level axes."""

    measured: np.ndarray  # (4,) the IMU's velocity, then the rate at which the gyro frame drifts about the vertical
    noise: np.ndarray  # (4,) standard deviation of the error that is new in each token
    slow_error: np.ndarray  # (4,) standard deviation of the error that lasts
    knot_shares: np.ndarray  # (knots,) the velocity is a mean over the knots with these weights
    resting: np.ndarray  # (knots, 12) how much of the velocity comes from each site being at rest
    points: np.ndarray  # (knots, 3, 12) the resting points, from the IMU, times those shares
    velocity: np.ndarray  # (3,) of the IMU at the last knot: the encoder's own estimate, with no filter
    embedding: np.ndarray  # of the last SUMMARY_TOKENS tokens, a unit vector in the text encoder's space


READING_OUTPUTS = tuple(field.name for field in fields(Reading))


def shipped_model() -> Path:
    return share_path("models", "encoder.onnx")


class Encoder:
    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path).expanduser() if path else shipped_model()
        options = onnxruntime.SessionOptions()
        # A step is too small to share, and the default pins threads to cores that a Jetson may have switched off.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(str(self.path), options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no base class of their own
            raise ModelError(
                f"cannot load the model {self.path} ({str(error).splitlines()[0]}); "
                "give an ONNX file from `g1-inertial train`"
            ) from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        for key, value in MODEL_CONTRACT.items():
            if self.metadata.get(key) != json.dumps(value):
                raise ModelError(
                    f"the model {self.path} has {key} {self.metadata.get(key)}, but this release reads "
                    f"{json.dumps(value)}; give an ONNX file from `g1-inertial train`"
                )
        self.reset()

    def reset(self) -> None:
        self._history = 0
        caches = self._session.get_inputs()[len(TOKEN_INPUTS) :]
        self._caches = {cache.name: np.zeros(cache.shape, np.float32) for cache in caches}

    def step(self, token: Token, present: np.ndarray, kinematic: bool, has_torque: bool) -> Reading:
        """`present` marks the sites that the body has. Worn IMUs are not `kinematic`: they know no positions.

        With torques the joints' flex is already taken out of the token. Without, the network allows for it.
        """
        values = token.values, token.level, present, (kinematic, has_torque), self._history
        inputs = {name: np.asarray(value, np.float32)[None, None] for name, value in zip(TOKEN_INPUTS, values)}
        outputs = self._session.run(None, {**inputs, **self._caches})
        self._caches = dict(zip(self._caches, outputs[len(READING_OUTPUTS) :]))
        self._history += 1
        return Reading(*[output[0, 0].astype(float) for output in outputs[: len(READING_OUTPUTS)]])

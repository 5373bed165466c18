"""The trained encoder on onnxruntime, one step per token."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.onnx_file import OnnxNetwork
from g1_inertial_encoder.core.encoder.tokenizer import KNOTS, TOKEN_SPAN, Token
from g1_inertial_encoder.core.encoder.transport import CHANNELS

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
    features: np.ndarray | None = None  # (12, width) of the trunk, for this token; a file may lack them


READING_OUTPUTS = tuple(field.name for field in fields(Reading))


class Encoder(OnnxNetwork):
    name, contract, inputs = "encoder", MODEL_CONTRACT, TOKEN_INPUTS

    def reset(self) -> None:
        super().reset()
        self._history = 0

    def step(self, token: Token, present: np.ndarray, kinematic: bool, has_torque: bool) -> Reading:
        """`present` marks the sites that the body has. Worn IMUs are not `kinematic`: they know no positions.

        With torques the joints' flex is already taken out of the token. Without, the network allows for it.
        """
        values = token.values, token.level, present, (kinematic, has_torque), self._history
        outputs = self._run(*[np.asarray(value, np.float32)[None, None] for value in values])
        self._history += 1
        return Reading(*[output[0, 0].astype(float) for output in outputs])

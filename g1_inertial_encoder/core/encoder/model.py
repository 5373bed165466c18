"""The trained encoder on onnxruntime, for one token or several."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Sequence

import numpy as np
import onnxruntime

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.onnx_file import OnnxNetwork
from g1_inertial_encoder.core.encoder.tokenizer import KNOTS, TOKEN_SPAN, Token
from g1_inertial_encoder.core.encoder.transport import CHANNELS

MODEL_CONTRACT = {"format": 1, "sites": SITES, "channels": CHANNELS, "token_span": TOKEN_SPAN, "knots": KNOTS}
TOKEN_INPUTS = ("token", "level", "present", "known", "history")
TOKEN_AXIS = "tokens"  # the name of the inputs' second axis, in a file that takes several at once
_WORTH_A_SESSION = 8  # tokens at once, which a live stream never brings; opening one takes time and memory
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
    name, contract, inputs, usual_sizes = "encoder", MODEL_CONTRACT, TOKEN_INPUTS, {TOKEN_AXIS: 1}
    _session_for_several: onnxruntime.InferenceSession | None = None

    def reset(self) -> None:
        super().reset()
        self._history = 0

    def read(
        self, tokens: Sequence[Token], present: np.ndarray, kinematic: bool, has_torque: Sequence[bool]
    ) -> list[Reading]:
        """The next tokens. `present` marks the sites that the body has. Worn IMUs are not `kinematic`: no joints.

        With torques the joints' flex is already taken out of a token. Without, the network allows for it.
        """
        count = len(tokens)
        # A step's time goes into starting each operation, so eight tokens cost little more than two.
        if count >= _WORTH_A_SESSION and not self._session_for_several and "token_axis" in self.metadata:
            self._session_for_several = self._open({})
        if count > 1 and not self._session_for_several:
            return [self.read([token], present, kinematic, [has])[0] for token, has in zip(tokens, has_torque)]
        values = (
            [token.values for token in tokens],
            [token.level for token in tokens],
            [present] * count,
            [(kinematic, has) for has in has_torque],
            range(self._history, self._history + count),
        )
        inputs = [np.array(value, np.float32)[None] for value in values]
        outputs = self._run(*inputs, session=self._session_for_several if count > 1 else None)
        self._history += count
        return [Reading(*row) for row in zip(*(output[0].astype(float) for output in outputs))]

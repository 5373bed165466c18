"""The trained stance network on onnxruntime. For each frame it says what rests, and what deserves how much trust."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.encoder.frames import VECTORS
from g1_inertial_encoder.core.encoder.onnx_file import OnnxNetwork


class Stance:
    """The columns of the network's output, for the step from the frame before. Vectors are in the gyro frame."""

    SUPPORT = slice(0, 8)  # times the feet's poses, this is the point that rests
    SUPPORT_SHIFT = slice(8, 11)  # m by which the joints' poor timing has misplaced that point
    SLIP = slice(11, 14)  # m by which it moved all the same
    FORCE_SHARE = 14  # of the accelerometer's integral that is believed; the rest is taken as no acceleration
    FORCE_SHIFT = slice(15, 18)  # m/s to add to that integral, where one of two samples is the better one
    # Each on the axes of odom, the same in x and y
    VELOCITY_VARIANCE = slice(18, 21)  # of what the accelerometer then gives
    SLIP_VARIANCE = slice(21, 24)
    SUPPORT_VARIANCE = slice(24, 27)  # of the point's place in this one frame
    COLUMNS = 27


class StanceModel(OnnxNetwork):
    name = "stance"
    contract = {"format": 1, "kind": name, "vectors": VECTORS}
    inputs = ("vectors", "changes", "context")

    def read(self, vectors: np.ndarray, changes: np.ndarray, context: np.ndarray) -> np.ndarray:
        """(n, Stance.COLUMNS) for the next frames, from their vectors and how those differ from the frame before."""
        (stance,) = self._run(*[value.astype(np.float32)[None] for value in (vectors, changes, context)])
        return stance[0].astype(float)

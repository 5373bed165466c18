"""The trained contact network. It is small enough to run at every frame, and needs nothing from the filter."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from g1_inertial_encoder.core.encoder.onnx_file import OnnxNetwork
from g1_inertial_encoder.core.samples import Samples

# The columns of its input. The vectors are 3 rows of [left foot's pose | right foot's pose | gyro | accelerometer].
SENSED_VECTORS, SENSED_STEP, SENSED_TORQUES = slice(0, 30), 30, slice(31, 43)


def sensed_table(
    frames: Samples, feet: np.ndarray, upright_axes: np.ndarray, steps: np.ndarray, leg_torques: ArrayLike
) -> np.ndarray:
    """One row for each frame. `feet` (n, 3, 8) and `upright_axes` (3, 3) are in the IMU's frame."""
    vectors = upright_axes.T @ np.concatenate([feet, frames.gyro[:, :, None], frames.accel[:, :, None]], axis=2)
    table = np.empty((len(feet), SENSED_TORQUES.stop), np.float32)
    table[:, SENSED_VECTORS] = vectors.reshape(len(feet), -1)
    table[:, SENSED_STEP] = steps
    table[:, SENSED_TORQUES] = leg_torques
    return table


class ContactModel(OnnxNetwork):
    name = "contacts"
    contract = {"format": 1, "kind": name}
    inputs = ("sensed",)

    def read(self, sensed: np.ndarray) -> np.ndarray:
        """(n, 2) the probability that the left foot, and the right, touches the ground."""
        return self._run(sensed[None])[0][0].astype(float)

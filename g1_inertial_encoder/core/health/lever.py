"""Notices an IMU that sits at the base's origin, as in Unitree's simulator, and not where the body has it.

The legs then read the velocity of another point than the IMU's, which differs by rate x lever. The filter absorbs
some of that, so the share that is left in its innovations stays well under 1.
"""

from __future__ import annotations

import math

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.encoder.transport import AXES, RATE
from g1_inertial_encoder.core.health.mistakes import TORSO_IMU, TORSO_IMU_LINK, imu_at_origin_reason
from g1_inertial_encoder.core.rotations import skew

_MEMORY, _FEWEST_TO_DOUBT, _FEWEST_TO_CONVICT = 400, 16, 64  # tokens; a few slips can mimic the fault
_MEAN_TOKENS = 4  # over which the filter absorbs a steady difference
_LEAST_VARIANCE = 1e-4  # (m/s)²
_DOUBTED_SHARE, _CONVICTING_SHARE = 0.1, 0.2  # beyond two standard errors; beyond three. Flex gives up to 0.17.
_TORSO_SHARE = 2.0  # a G1's other IMU lies the same way as the origin, but three times as far


class Lever:
    def __init__(self, body: Body) -> None:
        self._lever = body.imu_in_base[:3, 3] @ body.imu_in_base[:3, :3] @ body.upright_axes
        self._reason = imu_at_origin_reason(body)
        self._has_torso_imu = body.link_poses(TORSO_IMU_LINK, np.zeros((1, len(body.joint_names)))) is not None
        self._mean_swing, self._sums, self._tokens = np.zeros(3), np.zeros(5), 0
        self.finding, self.is_doubted = "", False

    def look(self, read: ReadToken, innovation: np.ndarray) -> None:
        """`innovation` is that of the token's velocity."""
        pelvis = (read.reading.knot_shares @ read.token.values[..., 0].reshape(len(read.token.values), -1)).reshape(
            3, -1
        )
        swing = skew(pelvis[:, RATE]) @ pelvis[:, AXES] @ self._lever
        self._mean_swing += (swing - self._mean_swing) / _MEAN_TOKENS
        swing -= self._mean_swing

        # A weighted regression of the innovations on the swing, with a standard error from its residuals.
        weight = 1 / (read.reading.noise[0] ** 2 + _LEAST_VARIANCE)
        product, square = weight * (innovation @ swing), weight * (swing @ swing)
        self._sums += np.array([product, square, product**2, product * square, square**2]) - self._sums / _MEMORY
        products, squares, *second = self._sums.tolist()
        self._tokens += bool(square > _LEAST_VARIANCE * weight)
        if self._tokens >= _FEWEST_TO_DOUBT:
            share = products / squares
            error = math.sqrt(max(second[0] - 2 * share * second[1] + share**2 * second[2], 0.0)) / squares
            self.is_doubted = share - 2 * error > _DOUBTED_SHARE
            is_convicted = self._tokens >= _FEWEST_TO_CONVICT and share - 3 * error > _CONVICTING_SHARE
            if is_convicted or not self.is_doubted:
                reason = TORSO_IMU if self._has_torso_imu and share > _TORSO_SHARE else self._reason
                self.finding = reason * self.is_doubted

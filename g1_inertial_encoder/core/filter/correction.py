"""What one step of the filter hands to the output."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.filter.base import Base
from g1_inertial_encoder.core.filter.state import State
from g1_inertial_encoder.core.states import Status


class Correction(NamedTuple):
    predicted: State  # before the step's measurements
    state: State
    base: Base
    covariance: np.ndarray  # (12, 12) of the base's pose and twist
    plant_shift: np.ndarray | None  # (4,) how the step moved the planted feet's place and heading, if they are planted
    status: Status
    reason: str
    token: ReadToken | None

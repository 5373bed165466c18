"""Learns how much of the footfalls' ringing aliases into a slow stream's accelerometer.

That depends on how near a robot's modes lie to the sample rate. A mode at that very rate looks like a smooth push, so
nothing in the samples shows it. The legs do: they have to take it out of the velocity again.
"""

from __future__ import annotations

import math

from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.health.consistency import Corrections


class Aliasing:
    """Covariance matching. What the corrections are expected to be grows in proportion with `inflation`."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self.roughness = tuning.first_aliasing  # the inflation that would match the corrections
        self.inflation = self.roughness  # of the accelerometer's noise, as the stance network states it
        self._stated = tuning.aliasing_prior**2  # (m/s)² over the recent tokens, without the inflation
        self._seen = self._stated * (self.inflation / tuning.aliasing_margin) ** 2

    def learn(self, token: Corrections, has_torques: bool) -> None:
        tuning = self._tuning
        if token.is_finding_its_feet:
            return
        self._seen += token.squared - self._seen / tuning.aliasing_memory
        self._stated += token.expected / self.inflation**2 - self._stated / tuning.aliasing_memory
        matching = tuning.aliasing_margin * math.sqrt(self._seen / self._stated)
        self.roughness = min(max(matching, tuning.least_aliasing), tuning.most_aliasing)
        self.inflation = self.roughness if has_torques else min(self.roughness, tuning.most_aliasing_without_torques)

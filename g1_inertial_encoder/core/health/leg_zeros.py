"""Compares how the two soles lie on the floor, which shows a wrong zero in one leg."""

from __future__ import annotations

import math

import numpy as np

from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.health.running_mean import RunningMean

# A few tokens count from each footfall, so that uneven ground averages out.
_MEMORY, _FEWEST_TOKENS, _TOKENS_PER_FOOTFALL = 32, 12, 2
_APART, _ALIKE = math.radians(7), math.radians(4.5)
_LEVEL_SOLE = math.radians(3)  # within which the other leg vouches for the floor and the gait
_MOST_SCATTER = math.radians(2)  # of a sole's tilts. Some gaits stand on an edge, but not alike at each step.
# A wrong zero tilts the sole by its whole angle, and the body by less the lower the joint is.
SOUND_LEAN = math.radians(2)  # forwards
_HIP_SHARE, _KNEE_SHARE = 0.68, 0.27


class LegZeros:
    """Tilts are (2, 2) rad, forwards and to the left: of a loaded sole, and of the body above it."""

    def __init__(self) -> None:
        self._tilts = [RunningMean(_MEMORY, np.zeros((2, 2))) for _ in FEET]
        self._scatters = [RunningMean(_MEMORY, 0.0) for _ in FEET]  # rad
        self._footfall_tokens = [0 for _ in FEET]
        self._differ = False

    def lift(self, leg: int) -> None:
        self._footfall_tokens[leg] = 0

    def wants(self, leg: int) -> bool:
        return self._footfall_tokens[leg] < _TOKENS_PER_FOOTFALL

    def add(self, leg: int, tilts: np.ndarray) -> None:
        mean = self._tilts[leg]
        self._footfall_tokens[leg] += 1
        self._scatters[leg].add(math.hypot(*(tilts - mean.value)[0]) if mean.count else 0.0)
        mean.add(tilts)

    def judge(self, borne_lean: float, both_lean: bool) -> str:
        """`borne_lean` is the forward lean that the torques account for. `both_lean` says that their mean is wrong."""
        soles = [mean.value[0] for mean in self._tilts]
        fewest = min(mean.count for mean in self._tilts)
        apart = math.hypot(*(soles[0] - soles[1])) if fewest else 0.0
        leg = int(math.hypot(*soles[1]) > math.hypot(*soles[0]))  # whose sole is further from level
        (pitch, roll), (lean, _) = self._tilts[leg].value.tolist()
        joint = pitch_joint(pitch, lean - borne_lean) if abs(pitch) > abs(roll) else "hip roll"
        if self._differ:
            self._differ = apart > _ALIKE
        else:
            is_steady = fewest >= _FEWEST_TOKENS and max(mean.value for mean in self._scatters) < _MOST_SCATTER
            # A sole that stands on its edge or its toe looks just like a wrong zero of a roll joint or an ankle.
            is_alone = abs(pitch) > _APART and math.hypot(*soles[1 - leg]) < _LEVEL_SOLE
            self._differ = is_steady and is_alone and apart > _APART and joint in ("hip pitch", "knee")
        if self._differ or (both_lean and apart > _ALIKE):
            side = ("left", "right")[leg]
            return f"the {side} sole is tilted against the other; check that leg's zeros, first the {joint} joint's"
        return ""


def pitch_joint(tilt: float, lean: float) -> str:
    """The one whose wrong zero would tilt the sole and lean the body by these angles."""
    share = (lean - SOUND_LEAN) / tilt
    return "hip pitch" if share > _HIP_SHARE else "knee" if share > _KNEE_SHARE else "ankle pitch"

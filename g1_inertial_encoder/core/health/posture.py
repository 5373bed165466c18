"""Postures that a robot cannot hold. They show a wrong sign, order, zero or mounting before it has moved at all."""

from __future__ import annotations

import math

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.encoder.frames import FEET_POSES
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.tokenizer import Token
from g1_inertial_encoder.core.encoder.transport import RELATIVE_POSITION
from g1_inertial_encoder.core.health.mistakes import beyond_limits, joint_words
from g1_inertial_encoder.core.rotations import level_axes

_MASSES = {
    "pelvis": 9.0,
    "head": 3.0,
    "upper_arm": 1.5,
    "forearm": 2.0,
    "upper_leg": 3.5,
    "lower_leg": 3.0,
    "foot": 0.7,
}
_LOWEST_BODY = 0.4  # m of the centre of mass above the soles, below which more than the feet may bear it
_SOLE_AHEAD = 0.025  # m from the ankle to where a foot bears on average
_NORMAL = 2  # among a foot's axes
_STILL_RATE, _FLAT_FRAMES = 0.2, 3  # rad/s of a sole that lies flat; frames of a token
_LEAST_TILT, _MOST_TILT = math.radians(6.5), math.radians(50)  # of the soles; ordinary zeros and flex give up to 5°
_USUAL_LEAN, _LEAST_LEAN, _LEAST_SHARE = math.radians(3), math.radians(4.5), 0.45  # of the body; of the soles' tilt
_MEMORY, _FEWEST_TOKENS = 16, 3  # tokens
_OVERHEAD, _OVERHEAD_TOKENS = 0.35, 4  # m of both feet above the IMU, for that many tokens
_UPSIDE_DOWN = "the IMU reads upside down; check its mounting, and that the accelerometer gives +9.81 m/s² upwards"


class Posture:
    def __init__(self, body: Body) -> None:
        self._body = body
        masses = body.present * [_MASSES[site.replace("left_", "").replace("right_", "")] for site in SITES]
        self._mass_shares = masses / masses.sum()
        self._tilts = np.zeros((2, 2))  # rad forwards and to the left: of the loaded soles, and of the body above them
        self._tokens = self._overhead_tokens = 0
        self._leans = False
        self.restless_tokens = 0  # in a row, in which no foot has lain flat
        self._bearing_point = np.array([_SOLE_AHEAD, 0, -body.profile.sole_depth, 1])
        self.doubted_angle = 0.0  # rad by which the legs may be turned against the IMU, short of a finding

    def look(self, token: Token, frames: Frames, up: np.ndarray) -> str:
        """`up` is in the gyro frame. Gives what is wrong, or ""."""
        beyond = beyond_limits(self._body, frames.joints)
        if beyond:
            return f"{joint_words(self._body, beyond[:1])} reads beyond its limits; check the joints' order and signs"
        sites = token.values[:, :, RELATIVE_POSITION].sum(axis=0) / len(token.values)
        is_overhead = min(sites[2, foot] for foot in FEET) > _OVERHEAD
        self._overhead_tokens = is_overhead * (self._overhead_tokens + 1)
        if self._overhead_tokens >= _OVERHEAD_TOKENS:
            return _UPSIDE_DOWN
        self._follow_lean(level_axes(token.level.T, up), sites @ self._mass_shares @ token.level, frames)
        return self._lean()

    def _follow_lean(self, level: np.ndarray, centre_of_mass: np.ndarray, frames: Frames) -> None:
        """Vectors are in the gyro frame, which `level` takes to level axes."""
        feet = frames.vectors[:, :, FEET_POSES].reshape(-1, 3, len(FEET), 4)
        turns = abs(feet[1:, :, :, _NORMAL] - feet[:-1, :, :, _NORMAL]).max(axis=1)
        lies_flat = (turns < _STILL_RATE * (frames.time[1:] - frames.time[:-1])[:, None]) & (frames.contact[1:] > 0.5)
        self.restless_tokens = 0 if np.count_nonzero(lies_flat) >= _FLAT_FRAMES else self.restless_tokens + 1
        if 2 * np.count_nonzero(lies_flat.any(axis=1)) > len(frames):  # and does not roll on its heel or its toe
            axes = np.einsum("nifc,nf->ic", feet[1:], lies_flat / np.count_nonzero(lies_flat))
            support = np.einsum("nifc,nf->ic", feet, frames.contact / frames.contact.sum()) @ self._bearing_point
            pair = np.array([axes[:, _NORMAL], centre_of_mass - support]) @ level.T
            if pair[1, 2] < _LOWEST_BODY:
                return
            self._tokens = min(self._tokens + 1, _MEMORY)
            self._tilts += (np.arctan2(pair[:, :2], pair[:, 2:]) - self._tilts) / self._tokens

    def _lean(self) -> str:
        """A slope tilts the soles, and a load shifts the body. Only a wrong reading turns both the same way."""
        soles, body = self._tilts
        tilt = math.hypot(*soles)
        lean = float(soles @ body) / (tilt or 1.0)
        is_shared = self._tokens >= _FEWEST_TOKENS and tilt < _MOST_TILT and lean > _LEAST_SHARE * tilt
        self.doubted_angle = is_shared * max(min(tilt, lean) - _USUAL_LEAN, 0.0)
        if self._leans:
            self._leans = tilt > 0.7 * _LEAST_TILT and lean > 0
        else:
            self._leans = is_shared and tilt > _LEAST_TILT and lean > _LEAST_LEAN
        if not self._leans:
            return ""
        axis = "pitch" if abs(soles[0]) > abs(soles[1]) else "roll"
        return (
            f"the legs are turned in {axis} against the IMU; check the hip {axis} joints' zeros, or the IMU's mounting"
        )

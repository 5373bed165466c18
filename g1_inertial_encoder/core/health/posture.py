"""Postures that a robot cannot hold. They show a wrong sign, order, zero or mounting before it has moved at all."""

from __future__ import annotations

import math

import numpy as np

from g1_inertial_encoder.core.body.g1 import G1_MASS, g1_leg_columns
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.encoder.frames import BASE_AXES, FEET_POSES
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.tokenizer import Token
from g1_inertial_encoder.core.encoder.transport import RELATIVE_POSITION
from g1_inertial_encoder.core.health.leg_zeros import SOUND_LEAN, LegZeros, pitch_joint
from g1_inertial_encoder.core.health.mistakes import beyond_limits, joint_words
from g1_inertial_encoder.core.health.running_mean import RunningMean
from g1_inertial_encoder.core.rotations import level_axes
from g1_inertial_encoder.core.strapdown import GRAVITY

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
_LEAST_LATER_LEAN = math.radians(6.5)  # once the posture has been sound, as the ground changes more often than a zero
_MEMORY, _FEWEST_TOKENS, _FEWEST_ON_ONE_FOOT = 16, 3, 8  # tokens
# A fall or a shove can force a joint beyond its limits.
_FALLEN, _FORCED_TOKENS = math.cos(math.radians(45)), 2  # of the pelvis's tilt; among recent tokens
_ANKLE_PITCHES = slice(4, None, 6)  # among a G1's leg joints
_LEAST_UNBORNE = 0.38  # of the soles' tilt: the lean that is left when the ankles' torques tell where the soles bear
_LEAST_CONTRADICTED_TILT, _CONTRADICTING_LEAN = math.radians(5.5), math.radians(6.5)  # a slope leaves up to 4° unborne
_SINKING = 0.3  # of the lean that the torques account for: a soft floor gives under the heel or toe that bears
_ONE_SIDED = 0.52  # the mean of the left foot's share less the right one's; the body leans inwards from a lone foot
# A rope still bears a robot that is being lowered, and may hold it at any lean.
_HANGING_TOKENS, _LOWERING_TOKENS = 16, 24  # with no contact; with contact after that
_OVERHEAD, _OVERHEAD_TOKENS = 0.35, 4  # m of both feet above the IMU, for that many tokens
_UPSIDE_DOWN = "the IMU reads upside down; check its mounting, and that the accelerometer gives +9.81 m/s² upwards"


class Posture:
    def __init__(self, body: Body) -> None:
        self._body = body
        masses = body.present * [_MASSES[site.replace("left_", "").replace("right_", "")] for site in SITES]
        self._mass_shares = masses / masses.sum()
        # rad forwards and to the left: of the loaded soles, and of the body above them
        self._tilts = RunningMean(_MEMORY, np.zeros((2, 2)))
        self._borne_lean = RunningMean(_MEMORY, 0.0)  # rad forwards, that the ankles' torques account for
        self._sidedness = RunningMean(_MEMORY, 0.0)
        self._overhead_tokens, self._beyond_tokens = 0, 0.0
        self._airborne_tokens = self._lowering_tokens = 0
        self._ankles = g1_leg_columns(body.joint_names)[_ANKLE_PITCHES]
        self._leg_zeros, self._leans, self._least_lean = LegZeros(), False, _LEAST_LEAN
        self.restless_tokens = 0  # in a row, in which no foot has lain flat
        self._bearing_point = np.array([_SOLE_AHEAD, 0, -body.profile.sole_depth, 1])
        self.doubted_angle = 0.0  # rad by which the legs may be turned against the IMU, short of a finding

    def look(self, token: Token, frames: Frames, up: np.ndarray, up_is_sure: bool) -> str:
        """`up` is in the gyro frame. Gives what is wrong, or ""."""
        beyond = beyond_limits(self._body, frames.joints)
        is_beyond = bool(beyond) and abs(up @ frames.vectors[-1, :, BASE_AXES][:, _NORMAL]) > _FALLEN
        self._beyond_tokens += is_beyond - self._beyond_tokens / _MEMORY
        if is_beyond and self._beyond_tokens > _FORCED_TOKENS:
            joint = joint_words(self._body, beyond[:1])
            return f"{joint} reads beyond its limits; check the joints' order, signs and zeros"
        sites = token.values[:, :, RELATIVE_POSITION].sum(axis=0) / len(token.values)
        is_overhead = min(sites[2, foot] for foot in FEET) > _OVERHEAD
        self._overhead_tokens = is_overhead * (self._overhead_tokens + 1)
        if self._overhead_tokens >= _OVERHEAD_TOKENS:
            return _UPSIDE_DOWN
        feet = frames.vectors[:, :, FEET_POSES].reshape(-1, 3, len(FEET), 4)
        turns = abs(feet[1:, :, :, _NORMAL] - feet[:-1, :, :, _NORMAL]).max(axis=1)
        lies_flat = (turns < _STILL_RATE * (frames.time[1:] - frames.time[:-1])[:, None]) & (frames.contact[1:] > 0.5)
        self.restless_tokens = 0 if np.count_nonzero(lies_flat) >= _FLAT_FRAMES else self.restless_tokens + 1
        self._follow_lowering(frames)
        if up_is_sure and not self._lowering_tokens:
            level, centre_of_mass = level_axes(token.level.T, up), sites @ self._mass_shares @ token.level
            self._follow_lean(level, centre_of_mass, feet, lies_flat, frames)
            self._follow_legs(level, centre_of_mass, feet[1:], lies_flat, frames.contact.min(axis=0).tolist())
        return self._lean()

    def _follow_lowering(self, frames: Frames) -> None:
        self._airborne_tokens = 0 if frames.contact.max() > 0.5 else self._airborne_tokens + 1
        hangs = self._airborne_tokens >= _HANGING_TOKENS
        self._lowering_tokens = _LOWERING_TOKENS if hangs else max(self._lowering_tokens - 1, 0)

    def _follow_lean(
        self, level: np.ndarray, centre_of_mass: np.ndarray, feet: np.ndarray, lies_flat: np.ndarray, frames: Frames
    ) -> None:
        """Vectors are in the gyro frame, which `level` takes to level axes."""
        if 2 * np.count_nonzero(lies_flat.any(axis=1)) > len(frames):  # and does not roll on its heel or its toe
            axes = np.einsum("nifc,nf->ic", feet[1:], lies_flat / np.count_nonzero(lies_flat))
            support = np.einsum("nifc,nf->ic", feet, frames.contact / frames.contact.sum()) @ self._bearing_point
            pair = np.array([axes[:, _NORMAL], centre_of_mass - support]) @ level.T
            if pair[1, 2] < _LOWEST_BODY:
                return
            self._tilts.add(np.arctan2(pair[:, :2], pair[:, 2:]))
            left, right = lies_flat.sum(axis=0).tolist()
            self._sidedness.add((left - right) / (left + right))
            torque = float(frames.torque[:, self._ankles].sum()) / len(frames)
            self._borne_lean.add((torque / (G1_MASS * GRAVITY) - _SOLE_AHEAD) / pair[1, 2] if torque else 0.0)

    def _follow_legs(
        self, level: np.ndarray, centre_of_mass: np.ndarray, feet: np.ndarray, flat: np.ndarray, contacts: list[float]
    ) -> None:
        """`flat` (n, 2) marks where `feet` (n, 3, 2, 4) lie flat. `contacts` are each foot's least."""
        for leg, count in enumerate(flat.sum(axis=0).tolist()):
            if contacts[leg] < 0.5:
                self._leg_zeros.lift(leg)
            if 2 * count > len(flat) and self._leg_zeros.wants(leg):
                pose = feet[flat[:, leg], :, leg].sum(axis=0) / count
                pair = np.array([pose[:, _NORMAL], centre_of_mass - pose @ self._bearing_point]) @ level.T
                if pair[1, 2] > _LOWEST_BODY:
                    self._leg_zeros.add(leg, np.arctan2(pair[:, :2], pair[:, 2:]))

    def _contradicts_torques(self) -> bool:
        """A gait that leans the other way hides a wrong zero from the lean, but not from the ankles' torques."""
        (sole, _), (body, _) = self._tilts.value.tolist()
        unborne = math.copysign(1, sole) * (body - self._borne_lean.value - SOUND_LEAN)
        is_known = self._tilts.count >= _MEMORY and self._borne_lean.value != 0
        return is_known and _LEAST_CONTRADICTED_TILT < abs(sole) < _MOST_TILT and unborne > _CONTRADICTING_LEAN

    def _lean(self) -> str:
        """A slope tilts the soles, and a load shifts the body. Only a wrong reading turns both the same way."""
        is_two_footed = abs(self._sidedness.value) < _ONE_SIDED
        soles, body = self._tilts.value * [1, is_two_footed]
        tilt, borne_lean = math.hypot(*soles), self._borne_lean.value
        lean = float(soles @ body) / (tilt or 1.0)
        is_shared = self._tilts.count >= _FEWEST_TOKENS and tilt < _MOST_TILT and lean > _LEAST_SHARE * tilt
        self.doubted_angle = is_shared * max(min(tilt, lean) - _USUAL_LEAN, 0.0)
        if self._tilts.count >= _MEMORY and not is_shared:
            self._least_lean = _LEAST_LATER_LEAN
        if self._leans:
            self._leans = tilt > 0.7 * _LEAST_TILT and lean > 0
        elif is_two_footed or self._tilts.count >= _FEWEST_ON_ONE_FOOT:
            is_unborne = lean * tilt - (borne_lean + SOUND_LEAN) * soles[0] > _LEAST_UNBORNE * tilt**2
            sunk = _SINKING * borne_lean * (borne_lean * soles[0] > 0)
            is_tilted = abs(soles - [sunk, 0]).max() > _LEAST_TILT  # about one axis, as a soft floor gives about both
            self._leans = is_shared and lean > self._least_lean and bool(is_tilted and is_unborne)
            self._leans |= lean > 0 and self._contradicts_torques()
        of_one_leg = self._leg_zeros.judge(borne_lean, self._leans)
        if of_one_leg or not self._leans:
            return of_one_leg
        if abs(soles[0]) < abs(soles[1]):
            return (
                "the legs are turned in roll against the IMU; check the hip roll joints' zeros, or the IMU's mounting"
            )
        if pitch_joint(soles[0], body[0] - borne_lean) != "hip pitch":
            return "the shins are turned in pitch against the IMU; check the knee joints' zeros"
        return "the legs are turned in pitch against the IMU; check the hip pitch joints' zeros, or the IMU's mounting"

"""Postures that a robot cannot hold. They show a wrong sign, order, zero or mounting before it has moved at all."""

from __future__ import annotations

import math

import numpy as np

from g1_inertial_encoder.core.body.g1 import g1_leg_columns
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.encoder.frames import BASE_AXES, FEET_POSES
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.tokenizer import Token
from g1_inertial_encoder.core.encoder.transport import RELATIVE_POSITION
from g1_inertial_encoder.core.health.bearing import G1_MASS
from g1_inertial_encoder.core.health.mistakes import beyond_limits, joint_words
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
_MEMORY, _FEWEST_TOKENS = 16, 3  # tokens
# A fall or a shove can force a joint beyond its limits.
_FALLEN, _FORCED_TOKENS = math.cos(math.radians(45)), 2  # of the pelvis's tilt; among recent tokens
_ANKLE_PITCHES = slice(4, None, 6)  # among a G1's leg joints
_LEAST_UNBORNE = 0.3  # of the soles' tilt: the lean that is left when the ankles' torques tell where the soles bear
# Of one leg against the other. A few tokens count from each footfall, so that uneven ground averages out.
_LEG_MEMORY, _FEWEST_LEG_TOKENS, _TOKENS_PER_FOOTFALL = 32, 12, 2
_LEGS_APART, _LEGS_ALIKE = math.radians(7), math.radians(4.5)
_LEVEL_SOLE = math.radians(3)  # within which the other leg vouches for the floor and the gait
_MOST_SCATTER = math.radians(2)  # of a sole's tilts. Some gaits stand on an edge, but not alike at each step.
# A wrong zero tilts the sole by its whole angle, and the body by less the lower the joint is.
_SOUND_LEAN = math.radians(2)  # forwards
_HIP_SHARE, _KNEE_SHARE = 0.68, 0.27
_OVERHEAD, _OVERHEAD_TOKENS = 0.35, 4  # m of both feet above the IMU, for that many tokens
_UPSIDE_DOWN = "the IMU reads upside down; check its mounting, and that the accelerometer gives +9.81 m/s² upwards"


class Posture:
    def __init__(self, body: Body) -> None:
        self._body = body
        masses = body.present * [_MASSES[site.replace("left_", "").replace("right_", "")] for site in SITES]
        self._mass_shares = masses / masses.sum()
        self._tilts = np.zeros((2, 2))  # rad forwards and to the left: of the loaded soles, and of the body above them
        self._tokens = self._overhead_tokens = 0
        self._beyond_tokens = 0.0
        self._ankles = g1_leg_columns(body.joint_names)[_ANKLE_PITCHES]
        self._borne_lean = 0.0  # rad forwards, that the ankles' torques account for
        self._leg_tilts = np.zeros((len(FEET), 2, 2))  # as `_tilts`, for each leg
        self._scatters = [0.0, 0.0]  # rad
        self._leg_tokens, self._footfall_tokens = [0, 0], [0, 0]
        self._leans = self._legs_differ = False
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
        if up_is_sure:
            level, centre_of_mass = level_axes(token.level.T, up), sites @ self._mass_shares @ token.level
            self._follow_lean(level, centre_of_mass, feet, lies_flat, frames)
            self._follow_legs(level, centre_of_mass, feet[1:], lies_flat, frames.contact.min(axis=0).tolist())
        return self._lean()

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
            self._tokens = min(self._tokens + 1, _MEMORY)
            self._tilts += (np.arctan2(pair[:, :2], pair[:, 2:]) - self._tilts) / self._tokens
            torque = float(frames.torque[:, self._ankles].sum()) / len(frames)
            borne = (torque / (G1_MASS * GRAVITY) - _SOLE_AHEAD) / pair[1, 2] if torque else 0.0
            self._borne_lean += (borne - self._borne_lean) / self._tokens

    def _follow_legs(
        self, level: np.ndarray, centre_of_mass: np.ndarray, feet: np.ndarray, flat: np.ndarray, contacts: list[float]
    ) -> None:
        """`flat` (n, 2) marks where `feet` (n, 3, 2, 4) lie flat. `contacts` are each foot's least."""
        for leg, count in enumerate(flat.sum(axis=0).tolist()):
            if contacts[leg] < 0.5:
                self._footfall_tokens[leg] = 0
            if 2 * count > len(flat) and self._footfall_tokens[leg] < _TOKENS_PER_FOOTFALL:
                pose = feet[flat[:, leg], :, leg].sum(axis=0) / count
                pair = np.array([pose[:, _NORMAL], centre_of_mass - pose @ self._bearing_point]) @ level.T
                if pair[1, 2] > _LOWEST_BODY:
                    self._footfall_tokens[leg] += 1
                    tokens = self._leg_tokens[leg] = min(self._leg_tokens[leg] + 1, _LEG_MEMORY)
                    change = np.arctan2(pair[:, :2], pair[:, 2:]) - self._leg_tilts[leg]
                    self._leg_tilts[leg] += change / tokens
                    self._scatters[leg] += ((tokens > 1) * math.hypot(*change[0]) - self._scatters[leg]) / tokens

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
            is_unborne = lean * tilt - self._borne_lean * soles[0] > _LEAST_UNBORNE * tilt**2
            self._leans = is_shared and tilt > _LEAST_TILT and lean > _LEAST_LEAN and bool(is_unborne)
        apart = math.hypot(*(self._leg_tilts[0, 0] - self._leg_tilts[1, 0])) * all(self._leg_tokens)
        leg = int(np.linalg.norm(self._leg_tilts[:, 0], axis=1).argmax())  # whose sole is further from level
        (pitch, roll), (leg_lean, _) = self._leg_tilts[leg].tolist()
        joint = _pitch_joint(pitch, leg_lean - self._borne_lean) if abs(pitch) > abs(roll) else "hip roll"
        if self._legs_differ:
            self._legs_differ = apart > _LEGS_ALIKE
        else:
            is_steady = min(self._leg_tokens) >= _FEWEST_LEG_TOKENS and max(self._scatters) < _MOST_SCATTER
            # A sole that stands on its edge or its toe looks just like a wrong zero of a roll joint or an ankle.
            is_alone = abs(pitch) > _LEGS_APART and math.hypot(*self._leg_tilts[1 - leg, 0]) < _LEVEL_SOLE
            self._legs_differ = is_steady and is_alone and apart > _LEGS_APART and joint in ("hip pitch", "knee")
        if self._legs_differ or (self._leans and apart > _LEGS_ALIKE):
            side = ("left", "right")[leg]
            return f"the {side} sole is tilted against the other; check that leg's zeros, first the {joint} joint's"
        if not self._leans:
            return ""
        if abs(soles[0]) < abs(soles[1]):
            return (
                "the legs are turned in roll against the IMU; check the hip roll joints' zeros, or the IMU's mounting"
            )
        if _pitch_joint(soles[0], body[0] - self._borne_lean) != "hip pitch":
            return "the shins are turned in pitch against the IMU; check the knee joints' zeros"
        return "the legs are turned in pitch against the IMU; check the hip pitch joints' zeros, or the IMU's mounting"


def _pitch_joint(tilt: float, lean: float) -> str:
    """The one whose wrong zero would tilt the sole and lean the body by these angles."""
    share = (lean - _SOUND_LEAN) / tilt
    return "hip pitch" if share > _HIP_SHARE else "knee" if share > _KNEE_SHARE else "ankle pitch"

"""Collects samples, and finds for their frames where the feet are and which of them touch the ground."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.body.g1 import g1_leg_columns
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.contact_model import ContactModel, sensed_table
from g1_inertial_encoder.core.encoder.frames import frame_rows, mean_forces
from g1_inertial_encoder.core.strapdown import InertialTrack

_UNKNOWN_CONTACT = 0.5


@dataclass
class LegFrames(InertialTrack):
    earlier_time: np.ndarray  # (n,) of the sample before
    force: np.ndarray  # (n, 3) the mean specific force since the frame before, in the gyro frame
    feet: np.ndarray  # (n, 3, 8) their poses in the IMU's frame, from the joints as they are read
    contact: np.ndarray  # (n, 2) the probability that the left foot, and the right, touches the ground

    @property
    def sample_step(self) -> np.ndarray:
        return self.time - self.earlier_time


class LegReader:
    """Reads one stream, which may have short gaps. After a long one, a new reader starts."""

    def __init__(self, body: Body, model: ContactModel, first: InertialTrack) -> None:
        """`first` is one sample, and is the first frame."""
        self._body, self._model, self._g1_legs = body, model, np.array(g1_leg_columns(body.joint_names), int)
        force, feet = first.rotation @ first.accel[0], body.feet_poses(first.joints)
        self.newest = LegFrames.extending(first, first.time, force, feet, np.full((1, 2), _UNKNOWN_CONTACT))
        self._unread = [first]  # from the newest frame on
        model.reset()

    def add(self, track: InertialTrack) -> None:
        self._unread.append(track)

    def read(self) -> LegFrames | None:
        """The frames that have come since the last call. When it is called changes no result."""
        track = InertialTrack.join(self._unread)
        rows = frame_rows(track.time)
        self._unread = [track[rows[-1] :]]
        if len(rows) == 1:
            return None
        times, frames = track.time[rows], track.take(rows[1:])
        force = mean_forces(times, track.integrals[rows])

        feet = self._body.feet_poses(frames.joints)
        leg_torques = frames.torque.take(self._g1_legs, axis=1) if len(self._g1_legs) else 0.0
        sensed = sensed_table(frames, feet, self._body.upright_axes, times[1:] - times[:-1], leg_torques)
        self.newest = LegFrames.extending(frames, track.time[rows[1:] - 1], force, feet, self._model.read(sensed))
        return self.newest

"""One stretch of samples without a break, and the three networks that read it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.contact_model import ContactModel
from g1_inertial_encoder.core.encoder.frames import is_frame
from g1_inertial_encoder.core.encoder.legs import LegReader
from g1_inertial_encoder.core.encoder.model import Encoder
from g1_inertial_encoder.core.encoder.reader import ReadToken, TokenReader
from g1_inertial_encoder.core.encoder.stance import Frames, StanceReader
from g1_inertial_encoder.core.encoder.stance_model import StanceModel
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.levelling import Level
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.schedule import Schedule, Step
from g1_inertial_encoder.core.stages import Staged
from g1_inertial_encoder.core.strapdown import InertialTrack, integrate


class Networks:
    def __init__(self, model: str | Path | None) -> None:
        self.encoder, self.stance, self.contacts = Encoder(model), StanceModel(model), ContactModel(model)


class Stretch(NamedTuple):
    """One block of samples, with what is known of it at once."""

    track: InertialTrack
    times: np.ndarray  # the track's, after that of the sample before
    frame_rows: list[int]  # in the track
    steps: list[Step]


class Stream:
    def __init__(
        self,
        body: Body,
        networks: Networks,
        first: InertialTrack,
        level: Level,
        calibration: Calibration,
        tuning: Tuning,
    ) -> None:
        """`first` is one sample, and `level.up` is in the gyro frame."""
        self._up, self._calibration, self._newest = level.up, calibration, first
        self._earlier: InertialTrack | None = None
        self._since_frame: list[InertialTrack] = []
        self._legs = LegReader(body, networks.contacts, first)
        self._stance = StanceReader(body, networks.stance, self._legs.newest)
        self._tokens = TokenReader(body, networks.encoder, first, level.up if level.by_quaternion else None)
        self._schedule = Schedule(first, self._tokens.end_of, tuning)
        self.first_frame, self.newest_frame_time = self._stance.first, float(first.time[0])

    def integrate(self, samples: Samples) -> InertialTrack:
        return integrate(samples, self._newest, self._earlier)

    def add(self, samples: Samples) -> Stretch:
        track = self.integrate(samples)
        times = np.concatenate([self._newest.time[-1:], track.time])
        self._newest, self._earlier = track, self._newest
        self._since_frame.append(track)
        rows = is_frame(times).nonzero()[0].tolist()
        if not rows:
            return Stretch(track, times, rows, [])
        joined, self._since_frame = InertialTrack.join(self._since_frame), []  # now, or a step would have to
        self._tokens.add(joined)
        self._legs.add(joined)
        self.newest_frame_time = float(track.time[rows[-1]])
        return Stretch(track, times, rows, self._schedule.steps(track, times, rows))

    def read_contacts(self) -> np.ndarray | None:
        """(n, 2) of the frames that have come since the last call, or since the filter's last step."""
        frames = self._legs.read()
        if frames is None:
            return None
        self._stance.add(frames)
        return frames.contact

    def read_token(self, more_follow: bool, in_background: bool) -> Staged[ReadToken]:
        return self._tokens.read(self._calibration, more_follow, in_background)

    def read_frames(self, until: float) -> Frames:
        """The last frame that was read, and the later ones up to a time."""
        self.read_contacts()
        return self._stance.read(until, self._up)

    def end_epoch(self, token: ReadToken, calibration: Calibration) -> None:
        """Only now do the networks learn of what the tokens and the filter have found."""
        self._up, self._calibration = token.token.level[2], calibration

"""At which frames the filter steps. A step is costly, and between two tokens a good IMU can do without it."""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

import numpy as np

from g1_inertial_encoder.core.encoder.frames import LONE_STEP
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.health.clipping import LEAST_RANGE
from g1_inertial_encoder.core.strapdown import LONG_STEP, InertialTrack

_EPOCH_TOKENS, _FIRST_TOKENS = 8, 16  # an epoch has that many tokens, but each of the first is one of its own


class Step(NamedTuple):
    time: float  # of the frame that the filter goes to
    due_frame: int  # from which its correction shows: that one, or else the next, which leaves time to work
    token: int = 0  # the count of the token that it takes there, or 0
    is_slow: bool = False  # whether the stream is, at that frame

    @property
    def ends_epoch(self) -> bool:
        """Within an epoch the networks get nothing new from elsewhere, so all of it can be read at once."""
        return self.token > 0 and (self.token <= _FIRST_TOKENS or self.token % _EPOCH_TOKENS == 0)


class Schedule:
    """The filter steps with each token, and when a rough stretch of the IMU has died down.

    It steps at every frame, and at once, in a slow stream, after a gap, and while the gyro may be clipping.
    A stream is slow under 180 Hz, and under 290 Hz while its footfalls ring.
    """

    def __init__(self, first: InertialTrack, token_end: Callable[[int], float], tuning: Tuning) -> None:
        """`token_end` gives the time that the token of some count reaches to."""
        self._token_end, self._tuning, self._tokens = token_end, tuning, 0
        self._gap_ended_at = float(first.time[0])
        self._roughness = self._paid_roughness = float(first.roughness[0])
        self._rings_until = -math.inf
        self._settled_at = math.inf  # when the rough stretch that is waiting for a step will have died down

    def steps(self, track: InertialTrack, times: np.ndarray, frame_rows: list[int]) -> list[Step]:
        """For the frames of a stretch, which follows that of the last call."""
        tuning, steps, next_end = self._tuning, [], self._token_end(self._tokens + 1)
        for frame, row in enumerate(frame_rows):
            earlier, time = times[row : row + 2].tolist()
            roughness, gyro = track.roughness.item(row), track.gyro[row].tolist()
            if time - earlier > LONG_STEP:
                self._gap_ended_at = time
            is_recovering = time <= self._gap_ended_at + tuning.recovery_time
            if roughness - self._roughness > tuning.ringing**2:
                self._rings_until = time + tuning.ringing_memory
            self._roughness = roughness
            is_slow = time - earlier > (tuning.fast_step if time < self._rings_until else LONE_STEP)
            is_urgent = is_slow or is_recovering or max(map(abs, gyro)) >= LEAST_RANGE
            due_frame = frame if is_urgent else frame + 1

            if roughness - self._paid_roughness > tuning.roughness_to_step**2:
                self._settled_at = min(self._settled_at, time + tuning.settling_time)
            if is_urgent or time >= self._settled_at:
                self._paid_roughness, self._settled_at = roughness, math.inf
                if earlier <= next_end:
                    steps.append(Step(time, due_frame, is_slow=is_slow))

            while earlier > next_end:  # a token needs two samples past its end
                self._tokens += 1
                steps.append(Step(time, due_frame, self._tokens, is_slow))
                next_end = self._token_end(self._tokens + 1)
        return steps

"""From samples to states. Each sample is published at once, and the filter's corrections follow as they fall due."""

from __future__ import annotations

from typing import Callable, Iterator

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.filter.correction import Correction
from g1_inertial_encoder.core.filter.fusion import Fusion
from g1_inertial_encoder.core.filter.instants import Instants, Timetable
from g1_inertial_encoder.core.filter.learned import Learned
from g1_inertial_encoder.core.filter.origin import Origin
from g1_inertial_encoder.core.filter.output import Output
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.levelling import Level
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.schedule import Step
from g1_inertial_encoder.core.stages import Backlog
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.core.strapdown import begin, quaternion_is_live
from g1_inertial_encoder.core.stream import Networks, Stream, Stretch

_STAGES_PER_SECOND = 1000  # so that a step's stages fit into the 10 ms before its correction is due
_STAGES_OF_A_LOOP = 4  # in each call, at most, of a caller who passes on single samples


class Pipeline:
    def __init__(
        self,
        body: Body,
        networks: Networks,
        samples: Samples,
        level: Level,
        saved: Learned | None,
        rate: float,
        tuning: Tuning,
        on_token: Callable[[ReadToken], None],
    ) -> None:
        """It begins at the sample that `level` names."""
        self._body, self._networks, self._rate, self._tuning, self._on_token = body, networks, rate, tuning, on_token
        calibration = saved.calibration if saved else Calibration.ideal(body)
        self._stream = Stream(body, networks, begin(samples[level.row :]), level, calibration, tuning)
        self.fusion = Fusion(body, self._stream.first_frame, level, saved, tuning)
        self._timetable = Timetable(self._stream.first_frame, rate)
        self._output = Output(self.fusion.correction(), tuning)
        self._backlog: Backlog[Correction] = Backlog()
        self._contact = self._stream.first_frame.contact
        self._is_paced = False  # whether the work is being done a stage or two at a time
        self._owed = 0  # corrections that fall due at the next frame

    def follow(self, samples: Samples, prompt_contacts: bool) -> list[States]:
        """The states that fall due in these samples, which follow on from the last."""
        stretch = self._stream.add(samples)
        for steps in _by_epoch(stretch.steps):
            self._backlog.add(self._correct(steps))
        contact = self._contact[-1:]
        if prompt_contacts and stretch.frame_rows:
            fresh = self._stream.read_contacts()
            assert fresh is not None
            contact = self._contact = np.concatenate([contact, fresh[-len(stretch.frame_rows) :]])
        instants = self._timetable.instants(stretch.track, stretch.times, stretch.frame_rows, contact)
        states = [] if instants is None else self._publish(instants, self._due_times(stretch))
        self._use_spare_time(stretch)
        return states

    def work_ahead(self) -> None:
        self._backlog.work()

    def resume(self, samples: Samples, cause: str) -> States:
        """Go on at the first of these samples, after a break in which nothing is known. Gives its state."""
        self._catch_up()
        first = self._stream.integrate(samples[:1])
        state = self.fusion.state
        level = Level(0, state.odom_from_gyro[2], quaternion_is_live(state.now.orientation, first.orientation[0]))
        self._stream = Stream(self._body, self._networks, first, level, state.calibration, self._tuning)
        self._timetable, self._contact = (
            Timetable(self._stream.first_frame, self._rate),
            self._stream.first_frame.contact,
        )
        self._output.correct(self.fusion.resume(self._stream.first_frame, cause))
        return self._output.states(self._timetable.first)

    def move_origin(self, origin: Origin) -> None:
        self._catch_up()
        self.fusion.move_origin(origin)
        self._output = Output(self.fusion.correction(), self._tuning)

    def _correct(self, steps: list[Step]) -> Iterator[Correction | None]:
        """The filter's steps, from one epoch at most. Gives the correction of each, with pauses between."""
        stream, tokens = self._stream, {}
        counts = [step.token for step in steps if step.token]
        for count in counts:
            tokens[count] = yield from stream.read_token(more_follow=count < counts[-1], in_background=self._is_paced)
        frames = stream.read_frames(steps[-1].time)
        yield None
        yield from self.fusion.follow(frames, [(step, tokens.get(step.token)) for step in steps])
        if steps[-1].ends_epoch:
            stream.end_epoch(tokens[steps[-1].token], self.fusion.state.calibration)

    def _use_spare_time(self, stretch: Stretch) -> None:
        """A little of what is waiting, in a call that had little else to do."""
        stages = round(_STAGES_PER_SECOND * float(stretch.times[-1] - stretch.times[0]))
        if self._owed:
            self._is_paced = stages <= _STAGES_OF_A_LOOP
            self._backlog.work(0 if stretch.frame_rows else stages)
            self._is_paced = False
        elif not stretch.frame_rows or stages > 1:
            self._backlog.work()  # which only closes the last job
            self.fusion.inspector.diagnosis.backlog.work(stages)

    def _due_times(self, stretch: Stretch) -> list[float]:
        """Of the corrections that fall due in this stretch."""
        rows = stretch.frame_rows
        frames = [0] * self._owed + [step.due_frame for step in stretch.steps]
        times = [stretch.track.time[rows[frame]] for frame in frames if frame < len(rows)]
        self._owed = len(frames) - len(times)
        return times

    def _publish(self, instants: Instants, due_times: list[float]) -> list[States]:
        states, shown = [], 0
        for time in due_times:
            row = int(instants.time.searchsorted(time))
            if row > shown:
                states.append(self._output.states(instants[shown:row]))
            self._apply(self._backlog.next_result())
            shown = row
        return [*states, self._output.states(instants[shown:] if shown else instants)]

    def _apply(self, correction: Correction) -> None:
        self._output.correct(correction)
        if correction.token is not None:
            self._on_token(correction.token)

    def _catch_up(self) -> None:
        """Bring the filter to the newest frame."""
        self._backlog.add(self._correct([Step(self._stream.newest_frame_time, due_frame=0)]))
        for _ in range(self._owed + 1):
            self._apply(self._backlog.next_result())
        self._backlog.work()
        self._owed = 0


def _by_epoch(steps: list[Step]) -> Iterator[list[Step]]:
    start = 0
    for stop, step in enumerate(steps, start=1):
        if step.ends_epoch or stop == len(steps):
            yield steps[start:stop]
            start = stop

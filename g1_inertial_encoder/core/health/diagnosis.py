"""Names a mistake when undoing it makes the feet rest much better, in one window of motion after another.

A slippery floor or a rope leaves the feet restless too, but no mistake explains that.
"""

from __future__ import annotations

from typing import Iterator, NamedTuple

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.health.evidence import Evidence
from g1_inertial_encoder.core.health.mistakes import Suspicion, beyond_limits, suspicions
from g1_inertial_encoder.core.stages import Backlog, Staged

_WINDOW_SECONDS, _LONGEST_WINDOW = 1.75, 5.0  # s of motion without gaps; s with them
_FEWEST_ROWS = 30
_TOKENS_TO_THINK = 2  # until a window's result is due
_ROUTINE_SEARCHES = (1, 4)  # the windows in which every suspicion is tried though nothing is amiss
# A joint's sign shows only as far as the joint moves. So it is tried again whenever it goes further than it has yet.
_LEAST_TRAVEL, _FURTHER = 0.12, 1.2  # rad in a window; times
_LEAST_ANKLE_TRAVEL = 0.3  # rad of a leg's last joint, as a sole that rolls onto its edge looks like a wrong sign
_LONGEST_PATIENCE = 32  # windows between two searches that something amiss calls for

# A suspicion's score sums its gains: the misfit that it saves, less what chance saves among restless feet.
_BY_CHANCE, _BY_CHANCE_PER_MISFIT, _BY_CHANCE_OFF_THE_GROUND = 0.1, 0.015, 0.1
_BY_CHANCE_IN_YAW = 0.005  # per misfit. Restless feet rock, but hardly spin.
# Under a hard gait, flex imitates some mistakes. But the filter has learned the flex, and is calm.
_BY_FLEX_PER_MISFIT, _FLEXING_MISFIT = 0.5, 3.5  # while nothing is amiss; the misfit from which that counts
_UPRIGHT_AXIS = 0.8  # the cosine between a yaw joint's axis and the body's
_LARGEST_GAIN = 2.0
_LOWEST_SCORE, _WATCHED, _DOUBTED, _CONVICTED, _HIGHEST_SCORE = -4.0, -0.3, 0.3, 1.6, 3.0
_OFF_THE_GROUND = 1.3  # Evidence.unexplained, beyond which nothing is gained
_ON_AN_EDGE = 0.3  # likewise for the sign of a leg's last joint


class Trial(NamedTuple):
    """Of one suspicion in one window."""

    gain: float
    reason: str


class Diagnosis:
    def __init__(self, body: Body) -> None:
        self._body, self._suspicions = body, suspicions(body)
        self._scores = np.zeros(len(self._suspicions))
        self._next_travels = np.full(len(body.joint_names), _LEAST_TRAVEL)
        self._next_travels[body.joint_kinds[-1]] = _LEAST_ANKLE_TRAVEL
        axes = body.joint_screws(np.zeros((1, len(body.joint_names))))[0, 1]
        self._yaw_joints = {*np.flatnonzero(abs(body.upright_axes[:, 2] @ axes) > _UPRIGHT_AXIS).tolist()}
        self.finding = ""
        self.windows = 0  # of motion so far
        self.has_searched = False
        self.is_clear = False  # whether a search has been made, and nothing is in doubt
        self.backlog: Backlog[dict[int, Trial]] = Backlog()
        self._pieces: list[Frames] = []
        self._seconds, self._due_in = 0.0, 0
        self._searched_at, self._patience = 0, 1

    def look(self, frames: Frames, is_moving: bool, is_amiss: bool, gyro_bias: np.ndarray, pace: float | None) -> None:
        """At the frames of one token. `pace` is the ratio of the quaternion's turns to the gyro's, if that is known."""
        self._due_in -= 1
        if not self._due_in:
            self._score(self.backlog.next_result())
        if not is_moving or (self._pieces and frames.time[-1] - self._pieces[0].time[0] > _LONGEST_WINDOW):
            self._pieces, self._seconds = [], 0.0
            return
        self._pieces.append(frames)
        self._seconds += Evidence.usable_seconds(frames)
        if self._seconds >= _WINDOW_SECONDS:
            self.windows += 1
            chosen = self._choose(is_puzzling=is_amiss and not self.finding)
            if chosen:
                self.backlog.add(self._examine(self._pieces, chosen, gyro_bias, pace, is_amiss))
                self._due_in = _TOKENS_TO_THINK
            self._pieces, self._seconds = [], 0.0

    def _choose(self, is_puzzling: bool) -> list[int]:
        """A search tries every suspicion. It is costly, so most windows try only those that have not been refuted."""
        travels = np.ptp(np.concatenate([piece.joints for piece in self._pieces]), axis=0)
        if is_puzzling and self.windows >= self._searched_at + self._patience:
            self._patience = min(2 * self._patience, _LONGEST_PATIENCE)
            self._scores = np.maximum(self._scores, 0.25 * self._scores)  # the wiring may have changed since
        elif self.windows not in _ROUTINE_SEARCHES:
            self._patience = self._patience if is_puzzling else max(self._patience - 1, 2)
            self._reopen_signs(travels)
            return np.flatnonzero(self._scores > _WATCHED).tolist()  # type: ignore[no-any-return]
        self._searched_at = self.windows
        self._next_travels = np.maximum(self._next_travels, _FURTHER * travels)
        return list(range(len(self._scores)))

    def _reopen_signs(self, travels: np.ndarray) -> None:
        """Those of the joints that go further in this window than in those which cleared them."""
        further = {*np.flatnonzero(travels > self._next_travels).tolist()} & {*self._body.leg_joints}
        self._next_travels[list(further)] *= _FURTHER
        for index, suspicion in enumerate(self._suspicions):
            if not further.isdisjoint(suspicion.flipped):
                self._scores[index] = max(self._scores[index], 0.0)

    def _examine(
        self, pieces: list[Frames], chosen: list[int], gyro_bias: np.ndarray, pace: float | None, is_amiss: bool
    ) -> Iterator[dict[int, Trial] | None]:
        evidence, trials = Evidence.of(Frames.join(pieces), gyro_bias, pace), {}
        yield None
        if len(evidence.rows) >= _FEWEST_ROWS:
            misfit = yield from evidence.misfit_in_stages()
            for index in chosen:
                trials[index] = yield from self._try(self._suspicions[index], evidence, misfit, is_amiss)
        yield trials

    def _try(self, suspicion: Suspicion, evidence: Evidence, misfit: float, is_amiss: bool) -> Staged[Trial]:
        yield
        mistake = suspicion.undo(evidence)
        if not mistake or beyond_limits(self._body, mistake.undone.joints):
            return Trial(2 * _WATCHED, "")
        yield
        undone = mistake.undone
        saving = misfit - (yield from undone.misfit_in_stages())
        is_of_yaw = suspicion.flipped and self._yaw_joints.issuperset(suspicion.flipped)
        is_telling = is_of_yaw and np.ptp(evidence.joints[:, suspicion.flipped], axis=0).min() > _LEAST_TRAVEL
        by_chance = _BY_CHANCE + (_BY_CHANCE_IN_YAW if is_telling else _BY_CHANCE_PER_MISFIT) * undone.resting_cost**2
        if suspicion.is_like_flex and not is_amiss and not is_telling:
            by_chance += _BY_FLEX_PER_MISFIT * max(undone.resting_cost - _FLEXING_MISFIT, 0.0)
        gain = saving - by_chance - _BY_CHANCE_OFF_THE_GROUND * undone.unexplained**2
        is_of_ankle = suspicion.flipped and {*self._body.joint_kinds[-1]}.issuperset(suspicion.flipped)
        if undone.unexplained >= (_ON_AN_EDGE if is_of_ankle else _OFF_THE_GROUND):
            gain = min(gain, -_BY_CHANCE)
        return Trial(max(gain, saving - suspicion.most_by_chance), mistake.reason)

    def _score(self, trials: dict[int, Trial]) -> None:
        if not trials:
            return
        self.has_searched = True
        tried, gains = list(trials), np.array([trial.gain for trial in trials.values()])
        earlier_leader = int(self._scores.argmax())
        # Undoing half of a mistake helps too, so each is also measured against the best.
        behind = (gains.max() - gains) * (gains.max() > 0)
        scores = np.minimum(self._scores[tried] + np.minimum(gains, _LARGEST_GAIN), _HIGHEST_SCORE) - 0.5 * behind
        self._scores[tried] = scores.clip(min=_LOWEST_SCORE)
        leader = int(self._scores.argmax())
        self.is_clear = bool(self._scores[leader] < _DOUBTED)
        if self.is_clear:
            self.finding = ""
        elif self._scores[leader] >= _CONVICTED and (leader != earlier_leader or not self.finding):
            self.finding = trials[leader].reason or self.finding

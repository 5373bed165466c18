"""One pass of the estimator over a bag."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Generic

import numpy as np
from tqdm import tqdm

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.recording import no_samples
from g1_inertial_encoder.bags.reference import Reference, read_tum
from g1_inertial_encoder.bags.reference_topics import ReferenceTopic, find_reference
from g1_inertial_encoder.bags.topics import choose_inputs, feed
from g1_inertial_encoder.core.block import B, Block
from g1_inertial_encoder.core.encoder.captions import Caption
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.evaluation.track import Track
from g1_inertial_encoder.odometry import Odometry


@dataclass
class Postures(Block):
    """The joints at about the states' stamps, for a reference of another link."""

    stamp: np.ndarray
    joints: np.ndarray


class Pile(Generic[B]):
    """Blocks joined as they come. Joining an hour's at the end would need their memory twice."""

    def __init__(self) -> None:
        self.first: B | None = None
        self._columns: defaultdict[str, bytearray] = defaultdict(bytearray)

    def add(self, block: B) -> None:
        self.first = self.first or block
        for name, column in vars(block).items():
            self._columns[name] += column.tobytes()

    def whole(self) -> B:
        assert self.first
        like = vars(self.first).items()
        return type(self.first)(
            *(np.frombuffer(self._columns[name], a.dtype).reshape(-1, *a.shape[1:]) for name, a in like)
        )


class Run:
    """Streams a bag through the estimator, hands each block of states to `write`, and keeps what the report needs."""

    def __init__(self, path: Path, settings: ReplaySettings, write: Callable[[Track, np.ndarray], None]) -> None:
        started = time.perf_counter()
        self.path, self.settings, self._write = path, settings, write
        self.captions: list[Caption] = []
        self.own_velocities: list[tuple[float, ...]] = []  # stamp and velocity, from the encoder alone
        self.reasons: Counter[str] = Counter()  # rows for each reason why the status was not OK
        self.sample_counts: Counter[int] = Counter()  # in each second since the first sample
        self.start = np.nan  # the first sample's stamp
        self._tracks: Pile[Track] = Pile()
        self._postures: Pile[Postures] = Pile()
        self.odometry = Odometry(
            settings.body,
            settings.model,
            settings.rate,
            settings.stamp_offset,
            settings.phrases,
            lambda caption: self.captions.append(replace(caption, embedding=np.empty(0))),
            settings.imu_frame,
            self._note_token,
            settings.calibration,
        )
        with Bag(path) as bag:
            self.inputs = choose_inputs(bag, settings.lowstate, settings.imu, settings.joint_states)
            self.reference = self._find_reference(bag)
            self._stream(bag)
        if not self._tracks.first:
            raise no_samples(bag, self.odometry)
        self.track, self.postures = self._tracks.whole(), self._postures.whole()
        self.health = self.odometry.health()
        self.warnings = bag.warnings + self.health.warnings
        self.seconds = time.perf_counter() - started

    def _find_reference(self, bag: Bag) -> Reference | ReferenceTopic | None:
        named = self.settings.reference
        if named == "none":
            return None
        if named and named not in bag.topics and (Path(named).suffix or Path(named).expanduser().is_file()):
            return read_tum(Path(named).expanduser())
        return find_reference(bag, self.odometry.likeliest_body.profile.base_frame, named)

    def _stream(self, bag: Bag) -> None:
        others = {self.reference.topic: self.reference.add} if isinstance(self.reference, ReferenceTopic) else {}
        total = sum(bag.topics[topic].count for topic in (*self.inputs.values(), *others))
        with tqdm(desc=self.path.name, total=total, unit=" messages", delay=2, leave=False, disable=None) as progress:
            for count in feed(bag, self.inputs, self.odometry, others):
                self._advance()
                progress.update(count)

    def _advance(self) -> None:
        states, samples = self.odometry.update(), self.odometry.samples
        if not samples:
            return
        if np.isnan(self.start):
            self.start = float(samples.stamp[0])
        seconds, counts = np.unique((samples.stamp - self.start).astype(int), return_counts=True)
        self.sample_counts.update(dict(zip(seconds.tolist(), counts.tolist())))
        if not states:
            return
        track = Track.of(states)
        self._write(track, states.reason)
        self._tracks.add(track)
        self.reasons.update(states.reason[states.reason != ""])
        if not self._postures.first or self._may_be_another_link():
            nearest = samples.stamp.searchsorted(states.stamp).clip(max=len(samples) - 1)
            self._postures.add(Postures(samples.stamp[nearest], samples.joints[nearest].astype(np.float32)))

    def _note_token(self, token: ReadToken) -> None:
        if self.reference is not None:
            stamp, velocity = token.own_velocity(self.odometry.estimator.body)
            self.own_velocities.append((stamp, *velocity.tolist()))

    def _may_be_another_link(self) -> bool:
        base = self.odometry.likeliest_body.profile.base_frame
        link = self.reference.link if isinstance(self.reference, ReferenceTopic) else base
        return (self.settings.reference_link or link) != base

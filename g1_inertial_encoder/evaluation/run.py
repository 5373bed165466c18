"""One pass of the estimator over a bag."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

import numpy as np
from tqdm import tqdm

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.recording import no_samples
from g1_inertial_encoder.bags.reference import Reference, read_tum
from g1_inertial_encoder.bags.reference_topics import ReferenceTopic, find_reference
from g1_inertial_encoder.bags.topics import choose_inputs, feed
from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.captions import Caption
from g1_inertial_encoder.evaluation.settings import Settings
from g1_inertial_encoder.evaluation.track import Track
from g1_inertial_encoder.inputs.odometry import Odometry


@dataclass
class Postures(Block):
    """The joints at about the states' stamps, for a reference of another link."""

    stamp: np.ndarray
    joints: np.ndarray


class Run:
    """Streams a bag through the estimator, hands each block of states to `write`, and keeps what the report needs."""

    def __init__(self, path: Path, settings: Settings, write: Callable[[Track, np.ndarray], None]) -> None:
        started = time.perf_counter()
        self.path, self.settings, self._write = path, settings, write
        self.captions: list[Caption] = []
        self.own_velocities: list[tuple[float, ...]] = []  # stamp and velocity, from the encoder alone
        self.reasons: Counter[str] = Counter()  # rows for each reason why the status was not OK
        self.sample_counts: Counter[int] = Counter()  # in each second since the first sample
        self.start = np.nan  # the first sample's stamp
        self._tracks: list[Track] = []
        self._postures: list[Postures] = []
        self.odometry = Odometry(
            settings.body,
            settings.model,
            settings.rate,
            settings.stamp_offset,
            settings.phrases,
            lambda caption: self.captions.append(replace(caption, embedding=np.empty(0))),
            settings.imu_frame,
            lambda stamp, velocity: self.own_velocities.append((stamp, *velocity.tolist())),
        )
        with Bag(path) as bag:
            self.inputs = choose_inputs(bag, settings.lowstate, settings.imu, settings.joint_states)
            self.reference = self._find_reference(bag)
            self._stream(bag)
        if not self._tracks:
            raise no_samples(bag, self.odometry)
        self.track, self._tracks = Track.join(self._tracks), []
        self.postures, self._postures = Postures.join(self._postures), []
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
        self._tracks.append(track)
        self.reasons.update(states.reason[states.reason != ""])
        nearest = samples.stamp.searchsorted(states.stamp).clip(max=len(samples) - 1)
        self._postures.append(Postures(samples.stamp[nearest], samples.joints[nearest].astype(np.float32)))

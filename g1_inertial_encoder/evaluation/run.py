"""One pass of the estimator over a bag."""

from __future__ import annotations

import time
from array import array
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Callable, Generic

import numpy as np
from tqdm import tqdm

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.references.finding import find_reference
from g1_inertial_encoder.bags.references.sensed import Sensed, Sensing
from g1_inertial_encoder.bags.topics import choose_inputs, feed, no_samples
from g1_inertial_encoder.core.block import B
from g1_inertial_encoder.core.encoder.captions import Caption
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.evaluation.timeline import Timeline
from g1_inertial_encoder.evaluation.track import Track
from g1_inertial_encoder.odometry import Odometry

_LASTING_FAULT = 16  # tokens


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

    def __init__(
        self,
        path: Path,
        settings: ReplaySettings,
        write: Callable[[Track, np.ndarray], None] | None = None,
        on_caption: Callable[[Caption], None] | None = None,
        on_token: Callable[[ReadToken], None] | None = None,
    ) -> None:
        started = time.perf_counter()
        self.path, self.settings = path, settings
        self._write, self._on_caption, self._on_token = write, on_caption, on_token
        self.captions: list[Caption] = []  # without their embeddings
        self.own_velocities: list[tuple[float, ...]] = []  # stamp and velocity, from the encoder's readings
        self.sample_counts: Counter[int] = Counter()  # in each second since the first sample
        self.start = np.nan  # the first sample's stamp
        self._tracks: Pile[Track] = Pile()
        self._sensed: Pile[Sensed] = Pile()
        self._sensing = Sensing()
        self._reasons: dict[str, int] = {}  # the code of each
        self._reason_codes = array("i")
        self._faults: list[str] = []  # one for each token that had one
        self.odometry = Odometry(
            settings.body,
            settings.model,
            settings.rate,
            settings.stamp_offset,
            settings.phrases,
            self._note_caption,
            settings.imu_frame,
            self._note_token,
            settings.calibration,
        )
        with Bag(path) as bag:
            self.inputs = choose_inputs(bag, settings.lowstate, settings.imu, settings.joint_states)
            self.reference = find_reference(bag, self.odometry.likeliest_body.profile.base_frame, settings.reference)
            self._stream(bag)
        if not self._tracks.first:
            raise no_samples(bag, self.odometry)
        self.track, self.health = self._tracks.whole(), self.odometry.health()
        self.timeline = Timeline(self.track, np.array(self._reason_codes), [*self._reasons], self.start, settings.rate)
        self.warnings = bag.warnings + self.health.warnings
        self.seconds = time.perf_counter() - started

    @property
    def fault(self) -> str:
        """Of the sensors or their wiring, or "". The last that was found names the cause best."""
        return self.odometry.estimator.fault or (self._faults[-1] if len(self._faults) >= _LASTING_FAULT else "")

    @property
    def sensed(self) -> Sensed:
        """Kept only if there is a reference."""
        return self._sensed.whole()

    def _stream(self, bag: Bag) -> None:
        others = self.reference.takers if self.reference else {}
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
        if self.reference:
            self._sensed.add(self._sensing.read(samples))
        if not states:
            return
        track = Track.of(states)
        self._tracks.add(track)
        self._reason_codes.extend(self._reasons.setdefault(reason, len(self._reasons)) for reason in states.reason)
        if self._write:
            self._write(track, states.reason)

    def _note_caption(self, caption: Caption) -> None:
        self.captions.append(replace(caption, embedding=np.empty(0)))
        if self._on_caption:
            self._on_caption(caption)

    def _note_token(self, token: ReadToken) -> None:
        estimator = self.odometry.estimator
        if estimator.fault:
            self._faults.append(estimator.fault)
        if self.reference:
            stamp, velocity = token.own_velocity(estimator.body)
            self.own_velocities.append((stamp, *velocity.tolist()))
        if self._on_token:
            self._on_token(token)

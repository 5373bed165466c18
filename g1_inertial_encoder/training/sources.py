"""Finds the motion files and bags under the paths that a user gives, and reads them as takes."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np
from tqdm import tqdm

from g1_inertial_encoder.bags.recording import Recording, read_recording
from g1_inertial_encoder.bags.references.options import ReferenceOptions
from g1_inertial_encoder.core.body.kinematics import Body, load_body
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.training.descriptions import tidy
from g1_inertial_encoder.training.motion.cleaning import clean, read_clean
from g1_inertial_encoder.training.motion.clips import HumanMotion, RobotMotion
from g1_inertial_encoder.training.motion.folder import Clip, list_clips
from g1_inertial_encoder.training.motion.looping import long_runs
from g1_inertial_encoder.training.motion.off_feet import HANGING, LYING, hung, laid_down
from g1_inertial_encoder.training.takes import HumanTake, RecordedTake, RobotTake, Take

_SHORTEST_TAKE = 1.0  # s
_LONGEST_STEP = 0.08  # s between two samples of one take
_LONGEST_MEAN = 0.06  # s over which a reference's velocity may be a mean
_OFF_FEET_SHARE = 0.15  # of the G1's walks are also hung, and as many laid down
_BAG_SUFFIXES = (".mcap", ".db3", ".bag")
# A take is to keep the least of its own joints' errors, so its calibration need not suit other gaits.
_CLOSEST_FIT = Tuning(ringing=np.inf, calibration_evidence=np.inf)


def read_takes(
    paths: Sequence[Path],
    synthetic: bool = True,
    subjects: Sequence[str] | None = None,
    options: ReferenceOptions | None = None,
    kept_back: float = 0.0,
) -> list[Take]:
    """`synthetic` adds long runs and robots off their feet, made from other takes for training and not for scoring.

    With `subjects`, only theirs are read. A bag's subject is its name. `kept_back` is a share of each bag, at its end.
    """
    found: list[Path | Clip] = []
    for path in paths:
        here = find_bags(path) or list_clips(path)
        if not here:
            raise InputError(f"{path} holds nothing to learn from; give BVH files, Unitree CSV files or bags")
        found += [source for source in here if subjects is None or _subject(source) in subjects]
    g1, takes = load_body(), []
    for source in tqdm(found, "reading", unit="file", disable=None):
        read = (
            _clip_takes(source, g1, synthetic) if isinstance(source, Clip) else _bag_takes(source, options, kept_back)
        )
        takes += [take for take in read if take.duration >= _SHORTEST_TAKE]
    return takes


def kept_back_from(recording: Recording, share: float) -> float:
    """The stamp at which the last share of a recording's reference begins."""
    assert recording.reference
    return float(np.quantile(recording.reference.stamp, 1 - share))


def _subject(source: Path | Clip) -> str:
    return source.subject if isinstance(source, Clip) else source.stem


def find_bags(path: Path) -> list[Path]:
    """A folder with a metadata.yaml is one bag, however many files it is split into."""
    files = [file for file in (path, *path.rglob("*")) if file.suffix in _BAG_SUFFIXES and file.is_file()]
    folders = {file.parent for file in path.rglob("metadata.yaml")}
    return sorted(folders | {file for file in files if file.parent not in folders})


def _clip_takes(clip: Clip, g1: Body, synthetic: bool) -> Iterator[Take]:
    if clip.kind == "human" and synthetic:
        raw = clip.read()
        assert isinstance(raw, HumanMotion)
        motions = [*clean(raw), *long_runs(raw)]
    else:
        motions = [*read_clean(clip)]
    for motion in motions:
        take = HumanTake(motion) if isinstance(motion, HumanMotion) else RobotTake(motion, g1)
        take.subject, take.description = clip.subject, clip.description
        take.caption = tidy(clip.description, clip.subject_description)
        yield take
        if synthetic and isinstance(motion, RobotMotion) and "walk" in take.caption:
            rng = np.random.default_rng(len(motion))
            for caption, make in ((HANGING, hung), (LYING, laid_down)):
                if rng.random() < _OFF_FEET_SHARE:
                    take = RobotTake(make(motion, rng), g1)
                    take.subject, take.caption = clip.subject, caption
                    yield take


def _bag_takes(path: Path, options: ReferenceOptions | None, kept_back: float) -> Iterator[Take]:
    """One take for each stretch in which neither the sensors nor the reference have a gap."""
    recording = read_recording(path, options=options)
    if not (recording.reference and recording.alignment):
        raise InputError(f"{path} has no reference to learn from; record the true pose as Odometry, PoseStamped or TF")
    if recording.alignment.span > _LONGEST_MEAN:
        raise InputError(
            f"the reference of {path} is too slow to teach a gait's velocity; give 35 poses a second or more"
        )
    if recording.alignment.found:
        tqdm.write(f"The reference of {path} was aligned: {'; '.join(recording.alignment.found)}.")
    reference = recording.reference[recording.reference.stamp <= kept_back_from(recording, kept_back)]
    recording.reference, samples = reference, recording.samples[reference.covers(recording.samples.stamp)]
    estimator = Estimator(recording.body, rate=1, tuning=_CLOSEST_FIT)
    estimator.update(recording.samples)
    for rows in np.split(np.arange(len(samples)), np.flatnonzero(np.diff(samples.time) > _LONGEST_STEP) + 1):
        if len(rows) and np.ptp(samples.time[rows]) >= _SHORTEST_TAKE:
            take = RecordedTake(replace(recording, samples=samples[rows]), estimator.calibration)
            take.subject = _subject(path)
            yield take

"""Retargeting a folder of BVH files into a folder of Unitree CSV files, doing no file twice."""

from __future__ import annotations

import csv
import hashlib
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Iterable

from tqdm import tqdm

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.motion.folder import INDEX, Clip, list_clips
from g1_inertial_encoder.training.motion.glitches import cut_at_glitches
from g1_inertial_encoder.training.motion.human import read_human
from g1_inertial_encoder.training.motion.retargeting import FPS, retarget
from g1_inertial_encoder.training.motion.unitree_csv import write_g1

REPORT = "report.tsv"
_CACHE = ".cache"
_METHOD = b"1"  # change it with the retargeting, so that cached results are made again


@dataclass(frozen=True)
class Outcome:
    source_seconds: float
    kept_seconds: float  # on the G1's quicker clock
    files: list[str]
    rejection: str  # why nothing was kept


def retarget_folder(source: Path, out: Path, jobs: int) -> list[Outcome]:
    """Write the clips, an index.csv of them and a report on every source file."""
    clips = [clip for clip in list_clips(source) if clip.kind == "human"]
    if not clips:
        raise InputError(f"{source} has no BVH file; give one, or a folder of them")
    try:
        if out.is_dir() and any(out.iterdir()) and not (out / _CACHE).is_dir():
            raise InputError(f"{out} holds other files; give --out a new folder, or one that retarget made")
        (out / _CACHE).mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(jobs) as pool:
            results = pool.map(partial(_cached, out), [clip.path for clip in clips])
            outcomes = list(tqdm(results, total=len(clips), unit="clip", disable=None))
        _write_lists(out, clips, outcomes)
    except OSError as error:
        raise InputError(f"cannot use {error.filename or out}: {error.strerror}") from error
    return outcomes


def _cached(out: Path, source: Path) -> Outcome:
    name = f"{source.stem}-{hashlib.sha256(_METHOD + source.read_bytes()).hexdigest()[:8]}"
    record = out / _CACHE / f"{name}.json"
    try:
        outcome = Outcome(**json.loads(record.read_bytes()))
        if all((out / file).is_file() for file in outcome.files):
            return outcome
    except (FileNotFoundError, ValueError):
        pass  # never done, or interrupted
    outcome = _convert(source, out, name)
    record.write_text(json.dumps(asdict(outcome)))
    return outcome


def _convert(source: Path, out: Path, name: str) -> Outcome:
    try:
        human = read_human(source)
    except InputError as error:
        return Outcome(0.0, 0.0, [], str(error))
    parts = retarget(human)
    files = [f"{name}-{number}.csv" for number in range(len(parts))]
    for file, part in zip(files, parts):
        write_g1(out / file, part)
    rejection = ""
    if not parts:
        cause = "that the G1 can follow" if cut_at_glitches(human) else "without a tracking glitch"
        rejection = f"{source} has no whole second {cause}"
    return Outcome(len(human) / human.fps, sum(map(len, parts)) / FPS, files, rejection)


def _write_lists(out: Path, clips: list[Clip], outcomes: list[Outcome]) -> None:
    index = [
        (file, FPS, clip.subject, clip.source, clip.description, clip.subject_description)
        for clip, outcome in zip(clips, outcomes)
        for file in outcome.files
    ]
    _write_table(out / INDEX, ",", "file fps subject source_clip description subject_description", index)
    report = [
        (clip.path.name, f"{done.source_seconds:.1f}", f"{done.kept_seconds:.1f}", len(done.files), done.rejection)
        for clip, done in zip(clips, outcomes)
    ]
    _write_table(out / REPORT, "\t", "file source_seconds kept_seconds parts rejection", report)


def _write_table(path: Path, delimiter: str, columns: str, rows: Iterable[tuple]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([columns.split(), *rows])

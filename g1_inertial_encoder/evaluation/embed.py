"""The embed command."""

from __future__ import annotations

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from g1_inertial_encoder.core.embedder import WindowCollector
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.files import write_whole
from g1_inertial_encoder.evaluation.outputs import require_new_file
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.settings import ReplaySettings


def embed(bag: Path, out: Path, settings: ReplaySettings, overwrite: bool) -> None:
    require_new_file(out, overwrite)
    collector, file = WindowCollector(), io.BytesIO()
    run = Run(bag, replace(settings, reference="none", rate=1.0), on_token=collector.add)
    windows = collector.take()
    if run.fault:
        raise InputError(f"{bag} is not embedded: {run.fault}")
    if not len(windows):
        raise InputError(f"{bag} gave no window; one needs 2 s of unbroken data")
    np.savez(file, **vars(windows))
    write_whole(out, file.getvalue())
    print(f"Wrote {len(windows)} windows to {out}, as the arrays {', '.join(vars(windows))}.")

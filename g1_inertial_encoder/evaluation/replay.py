"""From one bag to its results."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from g1_inertial_encoder.core.files import staged
from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.evaluation.comparison import Comparison, compare
from g1_inertial_encoder.evaluation.outputs import RESULTS, PoseFiles, require_room, write_captions
from g1_inertial_encoder.evaluation.report import render_report
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.settings import ReplaySettings


def replay(bag: Path, out: Path, settings: ReplaySettings | None = None, overwrite: bool = False) -> dict[str, Any]:
    """Writes the results into `out`, all or none, and returns the summary."""
    require_room(out, RESULTS, overwrite)
    with staged(out) as folder:
        with PoseFiles(folder) as files:
            run = Run(bag, settings or ReplaySettings(), files.write)
        comparison = compare(run)
        summary = summarise(run, comparison)
        write_captions(folder / "captions.csv", run.captions)
        (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n")
        (folder / "report.html").write_text(render_report(run, comparison, summary), "utf-8")
    return summary


def summarise(run: Run, comparison: Comparison | None) -> dict[str, Any]:
    rows, duration = len(run.track), float(np.diff(run.track.stamp, prepend=run.start).clip(0).sum())
    health = asdict(run.health)
    del health["warnings"]
    health["rate"] = run.health.samples / duration
    reference = comparison and {
        "source": comparison.source,
        "link": comparison.link,
        "offset": comparison.offset,
        "share": len(comparison.track) / rows,
    }
    return {
        "bag": str(run.path),
        **(comparison.figures if comparison else {}),
        "reference": reference,
        "warnings": run.warnings,
        "status": {status.name.lower(): float((run.track.status == status).mean()) for status in Status},
        "reasons": {reason: count / rows for reason, count in run.reasons.most_common()},
        "settings": {**asdict(run.settings), **run.inputs, "model": str(run.odometry.estimator.model_path)},
        "health": health,
        "timing": {"start": run.start, "duration": duration, "seconds": run.seconds, "speed": duration / run.seconds},
    }

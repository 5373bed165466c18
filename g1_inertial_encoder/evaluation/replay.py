"""From one bag to its results."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from g1_inertial_encoder.core.files import staged
from g1_inertial_encoder.evaluation.comparison import compare
from g1_inertial_encoder.evaluation.outputs import RESULTS, PoseFiles, require_room, write_captions
from g1_inertial_encoder.evaluation.report import render_report
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.evaluation.summary import summarise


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
        require_room(out, RESULTS, overwrite)  # another run may have finished meanwhile
    return summary

"""What goes into summary.json."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.evaluation.comparison import Comparison
from g1_inertial_encoder.evaluation.motion import seconds_of_motion
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.travel import travel_of
from g1_inertial_encoder.evaluation.verdict import verdict_of


def summarise(run: Run, comparison: Comparison | None) -> dict[str, Any]:
    timeline, duration = run.timeline, run.timeline.duration
    health = asdict(run.health)
    del health["warnings"]
    health["rate"] = run.health.samples / duration
    summary = {
        "bag": str(run.path),
        "verdict": {},
        "fault": run.fault,
        "travel": travel_of(run.track, timeline, np.array(run.odometry.estimator.body.profile.forward))._asdict(),
        "motion": seconds_of_motion(run),
        **(comparison.figures if comparison else {}),
        "reference": comparison and _reference(comparison, duration),
        "warnings": run.warnings,
        "status": {status.name.lower(): timeline.share(status) for status in Status},
        "reasons": timeline.reason_shares(),
        "spans": [
            {**span._asdict(), "status": span.status.name.lower()}
            for span in timeline.spans
            if span.status != Status.OK
        ],
        "settings": {**asdict(run.settings), **run.inputs, "model": str(run.odometry.estimator.model_path)},
        "health": health,
        "timing": {"start": run.start, "duration": duration, "seconds": run.seconds, "speed": duration / run.seconds},
    }
    return {**summary, "verdict": verdict_of(summary)._asdict()}


def _reference(comparison: Comparison, duration: float) -> dict[str, Any]:
    alignment = comparison.alignment
    return {
        **vars(alignment),
        "up": alignment.up.tolist(),
        "rotation": alignment.rotation.as_quat().tolist(),
        "lever": alignment.lever.tolist(),
        "share": comparison.seconds / duration,
    }

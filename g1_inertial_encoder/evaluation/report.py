"""report.html: one page with everything in it, which opens offline."""

from __future__ import annotations

from html import escape
from typing import Any, Iterable, Sequence

from g1_inertial_encoder.evaluation.comparison import Comparison
from g1_inertial_encoder.evaluation.metrics import FIGURES, distance_along, in_frame_of
from g1_inertial_encoder.evaluation.plots import path_figure, time_figure
from g1_inertial_encoder.evaluation.run import Run

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2024; max-width: 1100px; margin: 2em auto; padding: 0 1em }
h1, p, td { overflow-wrap: anywhere }
h1 { margin-bottom: 0 }
h2 { margin: 1.4em 0 0.3em }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: 0.25em 1em 0.25em 0; border-top: 1px solid #e3e5e8 }
th { font-weight: 600; width: 12em }
td:nth-child(2):not(:last-child) { white-space: nowrap; font-variant-numeric: tabular-nums }
td:nth-child(3), .note { color: #5b6169 }
.warning { background: #fff4d6; border-left: 4px solid #e0a100; padding: 0.5em 0.8em }
"""
_BUTTONS = [["zoom2d", "pan2d", "resetScale2d", "toImage"]]  # without the one that uploads the chart
_PLOT_OPTIONS = {"full_html": False, "config": {"displaylogo": False, "modeBarButtons": _BUTTONS}}


def render_report(run: Run, comparison: Comparison | None, summary: dict[str, Any]) -> str:
    truth = in_frame_of(comparison.truth, comparison.track) if comparison else None
    title, health = escape(run.path.resolve().name), summary["health"]
    overview = (
        f"{summary['timing']['duration']:.1f} s and {distance_along(run.track)[-1]:.1f} m of {health['variant']}, "
        f"from {' and '.join(run.inputs.values())}."
    )
    body = [
        f"<h1>{title}</h1><p class=note>{escape(overview)}</p>",
        *(f"<p class=warning>{escape(warning)}</p>" for warning in summary["warnings"]),
        "<h2>Path from above</h2>",
        path_figure(run.track, truth).to_html(include_plotlyjs=True, **_PLOT_OPTIONS),
        "<h2>Accuracy</h2>",
        _accuracy(comparison, summary),
        "<h2>Over time</h2><p class=note>Velocity is in the base's frame. Drag to zoom; double-click to go back.</p>",
        time_figure(run, truth).to_html(include_plotlyjs=False, **_PLOT_OPTIONS),
        "<h2>Input health</h2>",
        _table(_health(summary)),
        "<h2>Settings</h2>",
        _table((name, str(value)) for name, value in summary["settings"].items() if value is not None),
    ]
    head = f'<meta charset=utf-8><meta name=viewport content="width=device-width"><title>{title}: odometry</title>'
    return "\n".join([f"<!doctype html><html lang=en>{head}<style>{_STYLE}</style>", *body, "</html>\n"])


def _accuracy(comparison: Comparison | None, summary: dict[str, Any]) -> str:
    if not comparison:
        return "<p class=note>There is no reference to score against. Name one with <code>--reference</code>.</p>"
    note = (
        f"Against {comparison.source} (the pose of {comparison.link}, stamps {comparison.offset:+.3f} s), "
        f"over {summary['reference']['share']:.0%} of the run."
    )
    rows = [
        (FIGURES[key][0], f"{value:.3f} {FIGURES[key][1]}", FIGURES[key][2])
        for key, value in comparison.figures.items()
    ]
    return f"<p class=note>{escape(note)}</p>{_table(rows)}"


def _health(summary: dict[str, Any]) -> list[tuple[str, str]]:
    health = summary["health"]
    shares = {**summary["status"], **summary["reasons"]}
    return [
        ("Status", "; ".join(f"{name} {share:.1%}" for name, share in shares.items() if share)),
        ("Samples", "{samples} fresh ones at {rate:.0f} Hz; about {lost} were lost".format(**health)),
        ("Messages", "{messages}, of which {repeated} repeated, {late} late and {damaged} damaged".format(**health)),
        ("Gaps", "{gaps}; the longest interval is {longest_gap:.3f} s".format(**health)),
        ("Clock", "{clock}, with {clock_jumps} jumps and {restarts} restarts".format(**health)),
        ("Gyro bias", "{:+.4f}, {:+.4f}, {:+.4f} rad/s at the end".format(*health["gyro_bias"])),
        ("Accelerometer bias", "{:+.3f}, {:+.3f}, {:+.3f} m/s² at the end".format(*health["accel_bias"])),
    ]


def _table(rows: Iterable[Sequence[str]]) -> str:
    lines = (f"<tr><th>{escape(name)}" + "".join(f"<td>{escape(cell)}" for cell in cells) for name, *cells in rows)
    return f"<table>{''.join(lines)}</table>"

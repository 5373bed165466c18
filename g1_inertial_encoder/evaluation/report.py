"""report.html: one page with everything in it, which opens offline."""

from __future__ import annotations

from html import escape
from typing import Any, Iterable, Sequence

from g1_inertial_encoder.evaluation.comparison import Comparison
from g1_inertial_encoder.evaluation.metrics import FIGURES
from g1_inertial_encoder.evaluation.plots import path_figure, thinning, time_figure
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.verdict import headlines, troubles

_MOST_SPANS = 50
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2024; max-width: 1100px; margin: 1.5em auto; padding: 0 1em }
h1, p, td { overflow-wrap: break-word }
h1 { margin-bottom: 0; font-size: 1.6em }
h2 { margin: 1.4em 0 0.3em }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
th, td { text-align: left; vertical-align: top; padding: 0.25em 1em 0.25em 0; border-top: 1px solid #e3e5e8 }
th { font-weight: 600; width: 12em }
td:nth-child(2):not(:last-child) { width: 8em; font-variant-numeric: tabular-nums }
.figures td:nth-child(3), .note { color: #5b6169 }
.verdict, .warning { border-left: 4px solid; padding: 0.5em 0.8em }
.verdict { font-size: 1.2em; font-weight: 600 }
.good { background: #e3f5ea; border-color: #2e9e5b }
.fair, .warning { background: #fff4d6; border-color: #e0a100 }
.bad { background: #fde5e5; border-color: #d33 }
.headlines { display: grid; grid-template-columns: repeat(auto-fit, minmax(10em, 1fr)); gap: 0 1em }
.headlines p { margin: 0.4em 0 }
.headlines b { display: block; font-size: 1.6em }
@media (max-width: 600px) {
  table, tbody, tr, td:last-child { display: block }
  tr { border-top: 1px solid #e3e5e8; padding: 0.3em 0 }
  th, td { display: inline; border: 0; padding: 0 1em 0 0 }
}
"""
_BUTTONS = [["zoom2d", "pan2d", "resetScale2d", "toImage"]]  # without the one that uploads the chart
_PLOT_OPTIONS = {"full_html": False, "config": {"displaylogo": False, "modeBarButtons": _BUTTONS}}
# A finger scrolls the page until the zoom button is chosen.
_LET_SWIPES_SCROLL = """
if (matchMedia("(pointer: coarse), (max-width: 600px)").matches) Plotly.relayout("{plot_id}", {dragmode: false});
"""
# Each row that has lines marked for it takes the range of what is in view.
_FOLLOW_ZOOM = """
const plot = document.getElementById("{plot_id}");
function fitRows() {
  const [start, stop] = plot.layout.xaxis.range, rows = {}, ranges = {};
  for (const line of plot._fullData.filter(line => line.meta && line.meta.margin)) {
    const row = rows[line.yaxis] ??= {low: Infinity, high: -Infinity, margin: line.meta.margin};
    line.y.forEach((y, i) => {
      if (line.x[i] >= start && line.x[i] <= stop && !isNaN(y)) {
        row.low = Math.min(row.low, y);
        row.high = Math.max(row.high, y);
      }
    });
  }
  for (const [axis, {low, high, margin}] of Object.entries(rows)) {
    const room = margin + 0.1 * (high - low);
    if (low <= high) ranges[axis.replace("y", "yaxis") + ".range"] = [low - room, high + room];
  }
  Plotly.relayout(plot, ranges);
}
plot.on("plotly_relayout", change => Object.keys(change).some(key => key.startsWith("xaxis")) && fitRows());
fitRows();
"""


def render_report(run: Run, comparison: Comparison | None, summary: dict[str, Any]) -> str:
    title, verdict = escape(run.path.resolve().name), summary["verdict"]
    overview = f"{summary['health']['variant']}, from {' and '.join(run.inputs.values())}"
    figures = "".join(f"<p><b>{figure}</b> {words}</p>" for figure, words in headlines(summary))
    path, over_time = path_figure(run, comparison), time_figure(run, comparison)
    body = [
        f"<h1>{title}</h1><p class=note>{escape(overview)}</p>",
        f'<p class="verdict {verdict["grade"]}">{escape(verdict["text"])}</p><div class=headlines>{figures}</div>',
        *(f"<p class=warning>{escape(warning)}</p>" for warning in (*troubles(summary), *summary["warnings"])),
        "<h2>Path from above</h2>",
        path.to_html(include_plotlyjs=True, post_script=_LET_SWIPES_SCROLL, div_id="path", **_PLOT_OPTIONS),
        "<h2>When it was not ok</h2>",
        _spans(summary["spans"]),
        "<h2>Accuracy</h2>",
        _accuracy(comparison, summary),
        f"<h2>Over time</h2><p class=note>{_plot_note(run)}</p>",
        over_time.to_html(
            include_plotlyjs=False, post_script=[_LET_SWIPES_SCROLL, _FOLLOW_ZOOM], div_id="time", **_PLOT_OPTIONS
        ),
        "<h2>Input health</h2>",
        _table(_health(summary)),
        "<h2>Settings</h2>",
        _table((name, str(value)) for name, value in summary["settings"].items() if value is not None),
    ]
    head = f'<meta charset=utf-8><meta name=viewport content="width=device-width"><title>{title}: odometry</title>'
    return "\n".join([f"<!doctype html><html lang=en>{head}<style>{_STYLE}</style>", *body, "</html>\n"])


def _spans(spans: list[dict[str, Any]]) -> str:
    longest = sorted(spans, key=lambda span: span["start"] - span["end"])[:_MOST_SPANS]
    shown = sorted(longest, key=lambda span: span["start"])
    rows = [("{start:.2f} to {end:.2f} s".format(**span), span["status"], span["reason"]) for span in shown]
    note = f"<p class=note>These are the {len(shown)} longest of {len(spans)}; summary.json has all.</p>"
    return _table(rows) + note * (len(shown) < len(spans))


def _accuracy(comparison: Comparison | None, summary: dict[str, Any]) -> str:
    if not comparison:
        return "<p class=note>There is no reference to score against. Name one with <code>--reference</code>.</p>"
    alignment = comparison.alignment
    notes = [f"Against {alignment.source}, on {alignment.link}, over {summary['reference']['share']:.0%} of the run."]
    if alignment.span:
        notes.append(f"Its velocity comes from its positions, so both are means over {alignment.span:.2f} s.")
    if alignment.undetermined:
        notes.append(f"The motion leaves these undetermined: {', '.join(alignment.undetermined)}.")
    rows = [
        (FIGURES[key][0], f"{value:.3f} {FIGURES[key][1]}", FIGURES[key][2])
        for key, value in comparison.figures.items()
    ]
    return f"<p class=note>{escape(' '.join(notes))}</p><div class=figures>{_table(rows)}</div>"


def _plot_note(run: Run) -> str:
    note = "Velocity is in the base's frame, and bands are 95 % intervals. Drag to zoom; double-click to go back."
    every = thinning(len(run.track))
    return note + f" The plots are thinned to one state in {every}; odometry.csv has all." * (every > 1)


def _health(summary: dict[str, Any]) -> list[tuple[str, str]]:
    health = summary["health"]
    return [
        ("Status", "; ".join(f"{name} {share:.1%}" for name, share in summary["status"].items() if share)),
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

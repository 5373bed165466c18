"""The report's two figures."""

from __future__ import annotations

import html
from itertools import groupby
from typing import Any

import numpy as np
from plotly import graph_objects as go
from plotly.subplots import make_subplots

from g1_inertial_encoder.bags.reference import Reference
from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.evaluation.run import Run
from g1_inertial_encoder.evaluation.track import Track

MOST_POINTS = 15_000  # of a line; a long run is thinned, so that the page stays quick
MOST_CAPTIONS = 12  # rows; rarer captions share the last
_BLUE, _BAND, _ORANGE = "#1668c1", "rgba(22, 104, 193, 0.2)", "#d9730d"
_STATUS_COLOURS = {
    Status.INITIALISING: "#8a8f98",
    Status.OK: "#2e9e5b",
    Status.DEGRADED: "#e0a100",
    Status.LOST: "#d33",
}
_LAYOUT: dict[str, Any] = {
    "template": "none",
    "font": {"family": "system-ui, sans-serif", "size": 13},
    "margin": {"l": 60, "r": 10, "t": 40, "b": 45},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
}


def path_figure(track: Track, truth: Reference | None) -> go.Figure:
    figure = go.Figure(layout={**_LAYOUT, "height": 480})
    for name, colour, path in _paths(track, truth):
        figure.add_trace(_line(path.position[:, 0], path.position[:, 1], name, colour))
    x, y, _ = track.position[0]
    figure.add_scatter(x=[x], y=[y], name="start", mode="markers", marker={"color": "black", "size": 9})
    figure.update_xaxes(title="x, m", zeroline=False)
    return figure.update_yaxes(title="y, m", scaleanchor="x", zeroline=False)


def time_figure(run: Run, truth: Reference | None) -> go.Figure:
    """Everything along one time axis, so that zooming into one row zooms all."""
    titles = ["height, m", "vx, m/s", "vy, m/s", "vz, m/s", "", "samples/s", ""]
    kinds = len({caption.text for caption in run.captions})
    heights = [140, 170, 170, 140, 30 + 20 * min(kinds, MOST_CAPTIONS), 100, 70]
    figure = make_subplots(len(titles), 1, shared_xaxes=True, vertical_spacing=0.02, row_heights=heights)
    figure.update_layout(**_LAYOUT, height=sum(heights) + 180)

    track = _thinned(run.track)
    time, spread = track.stamp - run.start, 1.96 * np.sqrt(track.velocity_variance)
    for axis in range(3):
        low, high = (track.velocity[:, axis] + side * spread[:, axis] for side in (-1, 1))
        band = _line(np.r_[time, time[::-1]], np.r_[low, high[::-1]], "95 % interval", _BAND)
        figure.add_trace(band.update(fill="toself", fillcolor=_BAND, line_width=0, showlegend=not axis), axis + 2, 1)
        shown = np.concatenate([path.velocity[:, axis] for _, _, path in _paths(track, truth)])
        figure.update_yaxes(range=[shown.min() - 0.15, shown.max() + 0.15], row=axis + 2)
    for name, colour, path in _paths(track, truth):
        for row, values in enumerate([path.position[:, 2], *path.velocity.T], 1):
            figure.add_trace(_line(path.stamp - run.start, values, name, colour).update(showlegend=row == 1), row, 1)

    _add_captions(figure, run, row=5)
    seconds = np.array(sorted({second + step for second in run.sample_counts for step in (-1, 0, 1)})[1:-2])
    counts = np.array([run.sample_counts[second] for second in seconds])
    figure.add_trace(_line(seconds + 0.5, counts, "fresh samples", "#555").update(showlegend=False), 6, 1)
    figure.update_yaxes(range=[0, 1.2 * max(run.sample_counts.values())], row=6)
    _add_status(figure, run, row=7)

    for row, title in enumerate(titles, 1):
        figure.update_yaxes(title=title, automargin=True, zeroline=False, row=row)
    return figure.update_xaxes(zeroline=False).update_xaxes(title="seconds from the first sample", row=len(titles))


def _add_captions(figure: go.Figure, run: Run, row: int) -> None:
    texts = [caption.text for caption in run.captions]
    commonest = sorted(dict.fromkeys(texts), key=texts.count, reverse=True)
    lanes = commonest if len(commonest) <= MOST_CAPTIONS else [*commonest[: MOST_CAPTIONS - 1], "other"]
    figure.add_scatter(
        x=[(caption.start + caption.end) / 2 - run.start for caption in run.captions],
        y=[lanes.index(text) if text in lanes else len(lanes) - 1 for text in texts],
        text=[f"{html.escape(caption.text, False)} ({caption.score:.2f})" for caption in run.captions],
        mode="markers",
        marker={"symbol": "square", "size": 9, "color": "#7a4fc4"},
        hoverinfo="text+x",
        showlegend=False,
        row=row,
        col=1,
    )
    labels = [html.escape(text if len(text) <= 32 else text[:31] + "…", False) for text in lanes] or ["no captions"]
    figure.update_yaxes(tickvals=list(range(len(labels))), ticktext=labels, range=[len(labels) - 0.5, -0.5], row=row)


def _add_status(figure: go.Figure, run: Run, row: int) -> None:
    time, status = run.track.stamp - run.start, run.track.status
    edges = np.r_[0, np.flatnonzero(np.diff(status)) + 1, len(status)]
    spans = sorted((status[start], time[start], time[stop - 1]) for start, stop in zip(edges, edges[1:]))
    for level, alike in groupby(spans, lambda span: Status(span[0])):
        ends = np.array([(start, stop, np.nan) for _, start, stop in alike]).ravel()
        line = _line(ends, np.full(len(ends), level), level.name.lower(), _STATUS_COLOURS[level])
        marker = {"symbol": "square", "size": 7}
        figure.add_trace(line.update(mode="lines+markers", line_width=7, marker=marker, showlegend=False), row, 1)
    names = [level.name.lower() for level in Status]
    figure.update_yaxes(tickvals=list(map(int, Status)), ticktext=names, range=[len(names) - 0.5, -0.5], row=row)


def _paths(track: Track, truth: Reference | None) -> list[tuple[str, str, Any]]:
    return [*([("reference", _ORANGE, _thinned(truth))] if truth else []), ("estimate", _BLUE, _thinned(track))]


def _thinned(path: Any) -> Any:
    return path[:: -(-len(path) // MOST_POINTS)]


def _line(x: np.ndarray, y: np.ndarray, name: str, colour: str) -> go.Scatter:
    line = {"color": colour, "width": 1.5}
    return go.Scatter(x=x.astype("f4"), y=y.astype("f4"), name=name, legendgroup=name, mode="lines", line=line)

"""The report's two figures."""

from __future__ import annotations

import html
from collections import Counter
from typing import Any, NamedTuple, Sequence

import numpy as np
from plotly import graph_objects as go
from plotly.subplots import make_subplots

from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.evaluation.comparison import Comparison
from g1_inertial_encoder.evaluation.metrics import SIGMAS_OF_95, in_frame_of, pose_errors
from g1_inertial_encoder.evaluation.run import Run

_MOST_POINTS = 15_000  # of a line; a long run is thinned, so that the page stays quick
_MOST_CAPTIONS, _LONGEST_LABEL = 12, 32  # lanes, of which rarer captions share the last; letters
_BLUE, _BAND, _ORANGE, _PURPLE, _GREY = "#1668c1", "rgba(22, 104, 193, 0.2)", "#d9730d", "#7a4fc4", "#555"
_STATUS_COLOURS = dict(zip(Status, ["#8a8f98", "#2e9e5b", "#e0a100", "#d33"]))
_LAYOUT: dict[str, Any] = {
    "template": "none",
    "font": {"family": "system-ui, sans-serif", "size": 13},
    "margin": {"l": 60, "r": 10, "t": 90, "b": 45},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
}


class _Series(NamedTuple):
    """The rows of some arrays that are drawn, with a hole at each break."""

    time: np.ndarray
    is_break: np.ndarray  # for each step

    def of(self, values: np.ndarray) -> np.ndarray:
        pieces = self.pieces(values)
        return np.concatenate([part for piece in pieces for part in (piece, [np.nan])][:-1]).astype("f4")

    def pieces(self, values: np.ndarray) -> list[np.ndarray]:
        every = thinning(len(values))
        return [np.r_[piece[:-1:every], piece[-1]] for piece in np.split(values, np.flatnonzero(self.is_break) + 1)]

    def line(self, values: np.ndarray, name: str, colour: str, margin: float = 0.0) -> go.Scatter:
        """With a `margin`, the row's scale follows this line when the page is zoomed."""
        style = {"color": colour, "width": 1.5}
        trace = go.Scatter(x=self.of(self.time), y=self.of(values), mode="lines", line=style, meta={"margin": margin})
        return trace.update(name=name, legendgroup=name, showlegend=False)

    def band(self, middle: np.ndarray, variance: np.ndarray) -> go.Scatter:
        spread = SIGMAS_OF_95 * np.sqrt(variance)
        edges = zip(self.pieces(self.time), self.pieces(middle - spread), self.pieces(middle + spread))
        x, y = np.hstack(
            [[np.r_[time, time[::-1], np.nan], np.r_[low, high[::-1], np.nan]] for time, low, high in edges]
        )
        trace = go.Scatter(x=x.astype("f4"), y=y.astype("f4"), mode="none", fill="toself", fillcolor=_BAND)
        return trace.update(name="95 % interval", legendgroup="band", showlegend=False, hoverinfo="skip")


class _Row(NamedTuple):
    title: str
    height: int  # px
    traces: Sequence[Any]
    axis: dict[str, Any] = {}


def thinning(rows: int) -> int:
    """One row in so many is drawn."""
    return -(-rows // _MOST_POINTS)


def path_figure(run: Run, comparison: Comparison | None) -> go.Figure:
    figure = go.Figure(layout={**_LAYOUT, "height": 480})
    for name, colour, series, path in _paths(run, comparison):
        over_x = series._replace(time=path.position[:, 0])
        figure.add_trace(over_x.line(path.position[:, 1], name, colour).update(showlegend=True))
    x, y, _ = run.track.position[0]
    figure.add_scatter(x=[x], y=[y], name="start", mode="markers", marker={"color": "black", "size": 9})
    figure.update_xaxes(title="x, m", zeroline=False)
    return figure.update_yaxes(title="y, m", scaleanchor="x", zeroline=False)


def time_figure(run: Run, comparison: Comparison | None) -> go.Figure:
    """Everything along one time axis, so that zooming into one row zooms all."""
    lanes = _caption_lanes(run)
    rows = [
        _status_row(run),
        *_motion_rows(run, comparison),
        *(_error_rows(run, comparison) if comparison else []),
        *_contact_rows(run),
        _rate_row(run),
        _caption_row(run, lanes),
    ]
    heights = [row.height for row in rows]
    figure = make_subplots(len(rows), 1, shared_xaxes=True, vertical_spacing=0.012, row_heights=heights)
    figure.update_layout(**_LAYOUT, height=round(1.15 * sum(heights)) + 115, barmode="overlay")
    for number, row in enumerate(rows, 1):
        figure.add_traces(list(row.traces), number, 1)
        figure.update_yaxes(title=row.title, zeroline=False, fixedrange=True, row=number, **row.axis)
    for lane, text in enumerate(lanes):
        label = html.escape(text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…", False)
        place = {"x": 0, "xref": "paper", "xanchor": "left", "y": lane - 0.45, "yref": f"y{len(rows)}"}
        figure.add_annotation(text=label, showarrow=False, **place)
    figure.update_xaxes(zeroline=False, range=[0, run.timeline.duration])
    return figure.update_xaxes(title="seconds from the first sample", row=len(rows))


def _estimate_series(run: Run) -> _Series:
    return _Series(run.timeline.elapsed, run.timeline.is_gap | run.timeline.is_restart)


def _paths(run: Run, comparison: Comparison | None) -> list[tuple[str, str, _Series, Any]]:
    estimate = "estimate", _BLUE, _estimate_series(run), run.track
    if not comparison:
        return [estimate]
    pair = comparison.pair
    series = _Series(pair.truth.stamp - run.start, pair.is_hole)
    return [("reference", _ORANGE, series, in_frame_of(pair.truth, pair.track)), estimate]


def _motion_rows(run: Run, comparison: Comparison | None) -> list[_Row]:
    paths, track, rows = _paths(run, comparison), run.track, []
    for axis, letter in enumerate("xyz"):
        band = _estimate_series(run).band(track.velocity[:, axis], track.velocity_variance[:, axis])
        lines = [series.line(path.velocity[:, axis], name, colour, 0.02) for name, colour, series, path in paths]
        rows.append(_Row(f"v{letter}, m/s", 150, [trace.update(showlegend=not axis) for trace in (band, *lines)]))
    heights = [series.line(path.position[:, 2], name, colour, 0.005) for name, colour, series, path in paths]
    return [*rows, _Row("height, m", 130, heights)]


def _error_rows(run: Run, comparison: Comparison) -> list[_Row]:
    pair = comparison.pair
    series, (shifts, turns) = _Series(pair.truth.stamp - run.start, pair.is_hole), pose_errors(pair)
    variances = pair.track.pose_variance
    errors = {
        "x error, m": (shifts[:, 0], variances[:, 0]),
        "y error, m": (shifts[:, 1], variances[:, 1]),
        "z error, m": (shifts[:, 2], variances[:, 2]),
        "heading error, °": (np.degrees(turns), np.degrees(1) ** 2 * variances[:, 5]),
    }
    rows = []
    for title, (error, variance) in errors.items():
        band = series.band(0 * error, variance).update(meta={"margin": 0.001})
        rows.append(_Row(title, 120, [band, series.line(error, "estimate", _BLUE, 0.001)]))
    return rows


def _contact_rows(run: Run) -> list[_Row]:
    series, axis = _estimate_series(run), {"range": [-0.15, 1.15], "tickvals": [0, 1], "ticktext": ["up", "down"]}
    return [
        _Row(f"{side} foot", 75, [series.line(contact, f"{side} contact", _GREY)], axis)
        for side, contact in zip(("left", "right"), run.track.contact.T)
    ]


def _rate_row(run: Run) -> _Row:
    seconds = np.array(sorted({second + step for second in run.sample_counts for step in (-1, 0, 1)})[1:-2])
    counts = np.array([run.sample_counts[second] for second in seconds.tolist()])
    line = go.Scatter(x=seconds + 0.5, y=counts, mode="lines", line_color=_GREY, name="samples", showlegend=False)
    return _Row("samples/s", 90, [line], {"range": [0, 1.2 * max(run.sample_counts.values())]})


def _status_row(run: Run) -> _Row:
    spans = run.timeline.spans
    texts = [": ".join(filter(None, [span.status.name.lower(), span.reason])) for span in spans]
    bars = _bars([span[:2] for span in spans], [0] * len(spans), texts)
    bars.update(marker_color=[_STATUS_COLOURS[span.status] for span in spans], width=0.6)
    return _Row("status", 50, [bars], {"tickvals": []})


def _caption_lanes(run: Run) -> list[str]:
    texts = [text for text, _ in Counter(caption.text for caption in run.captions).most_common()]
    return (texts if len(texts) <= _MOST_CAPTIONS else [*texts[: _MOST_CAPTIONS - 1], "other"]) or ["no captions"]


def _caption_row(run: Run, lanes: list[str]) -> _Row:
    spans: list[tuple[float, float]] = []
    texts: list[str] = []
    for caption in run.captions:
        start, end = caption.start - run.start, caption.end - run.start
        if texts and texts[-1] == caption.text and spans[-1][0] <= start <= spans[-1][1]:
            spans[-1] = spans[-1][0], end
        else:
            spans.append((start, end))
            texts.append(caption.text)
    places = [lanes.index(text) if text in lanes else len(lanes) - 1 for text in texts]
    bars = _bars(spans, places, texts).update(marker_color=_PURPLE, width=0.3)
    return _Row("", 10 + 34 * len(lanes), [bars], {"tickvals": [], "range": [len(lanes) - 0.7, -0.8]})


def _bars(spans: Sequence[tuple[float, float]], lanes: Sequence[int], texts: Sequence[str]) -> go.Bar:
    starts, ends = np.reshape(spans, (-1, 2)).T
    hover = [html.escape(text, False) for text in texts]
    bars = go.Bar(base=starts.tolist(), x=ends - starts, y=lanes, orientation="h", hovertext=hover, hoverinfo="text")
    return bars.update(showlegend=False, marker_line_width=0)

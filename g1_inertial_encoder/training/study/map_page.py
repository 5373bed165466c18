"""The representation map as one page that opens offline."""

from __future__ import annotations

import base64
import json
from itertools import cycle

import numpy as np
from plotly import colors
from plotly import graph_objects as go

from g1_inertial_encoder.training.study.representation import BONES, ENCLOSED, FIGURE_FPS, Windows, lay_out, outlines
from g1_inertial_encoder.training.study.trials import PLOT_CONFIG

_COLOURS = [*colors.qualitative.D3, "black", "gold", "deeppink", "navy", "lime", "darkred", "teal", "lightsalmon"]
_PAGE = """<!doctype html><html lang=en><meta charset=utf-8><title>Representation map</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; color: #1c2024; margin: 0; display: flex; height: 100vh }}
main {{ flex: 1; min-width: 0 }}
aside {{ width: 300px; padding: 1em; overflow-wrap: anywhere }}
canvas {{ background: #f4f5f7 }}
</style>
<main>{plot}</main>
<aside><canvas id=figure width=300 height=360></canvas><p><b id=title>Point at a dot to play its motion</b><br>
<span id=words></span><p>A t-SNE of {count} windows of up to 4 s. Circles are people, and crosses are the G1. Outlines
enclose {enclosed:.0%} of each category. Categories are model-labelled, by rules on the true motion.</aside>
<script>const data = {data};{script}</script></html>
"""
_SCRIPT = """
const centimetres = new Int16Array(Uint8Array.from(atob(data.figures), c => c.charCodeAt(0)).buffer);
const [, frames, points] = data.shape, pen = document.getElementById("figure").getContext("2d");
let shown = null, began = 0;

function draw() {
  if (shown === null) return;
  const frame = shown * frames + Math.floor((performance.now() - began) / 1000 * data.fps) % frames;
  const point = index => centimetres.subarray(3 * (frame * points + index), 3 * (frame * points + index + 1));
  const [x0, y0] = point(0), lift = Math.max(point(0)[2] - 110, 0);
  const line = (corners, colour, width) => {
    Object.assign(pen, {strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round"});
    pen.beginPath();
    for (const [x, y, z] of corners) {
      const right = 0.8 * (x - x0) + 0.6 * (y - y0), away = 0.8 * (y - y0) - 0.6 * (x - x0);
      pen.lineTo(150 + 1.6 * right, 310 - 1.6 * (z - lift + 0.2 * away));
    }
    pen.stroke();
  };
  pen.clearRect(0, 0, 300, 360);
  for (let step = -150; step <= 150; step += 50) {
    const x = x0 - x0 % 50 + step, y = y0 - y0 % 50 + step;
    line([[x, y0 - 150, 0], [x, y0 + 150, 0]], "#d3d6db", 1);
    line([[x0 - 150, y, 0], [x0 + 150, y, 0]], "#d3d6db", 1);
  }
  for (const bone of data.bones) line(bone.map(point), "#1c2024", 4);
  line([point(1), point(1).map(value => value + 1)], "#1c2024", 24);
}

document.getElementById("map").on("plotly_hover", event => {
  [shown, began] = [event.points[0].customdata, performance.now()];
  document.getElementById("title").textContent = data.titles[shown];
  document.getElementById("words").textContent = data.descriptions[shown];
  draw();
});
setInterval(draw, 500 / data.fps);
"""


def render_map(windows: Windows, views: dict[str, np.ndarray]) -> str:
    """`views` names each kind of vector that the windows have."""
    data = {
        "figures": base64.b64encode(np.rint(100 * windows.figure).astype("<i2").tobytes()).decode(),
        "shape": windows.figure.shape,
        "fps": FIGURE_FPS,
        "bones": BONES,
        "titles": [f"{'Person' if human else 'G1'}: {name}" for human, name in zip(windows.is_human, windows.category)],
        "descriptions": windows.description.tolist(),
    }
    plot = _figure(windows, views).to_html(full_html=False, div_id="map", config=PLOT_CONFIG)
    in_script = json.dumps(data).replace("<", r"\u003c")
    return _PAGE.format(plot=plot, count=len(windows), enclosed=ENCLOSED, data=in_script, script=_SCRIPT)


def _figure(windows: Windows, views: dict[str, np.ndarray]) -> go.Figure:
    figure = go.Figure(layout={"template": "none", "hovermode": "closest", "margin": dict.fromkeys("lrb", 10)})
    for view, vectors in views.items():
        places = lay_out(vectors)
        for category, colour in zip(np.unique(windows.category), cycle(_COLOURS)):
            rows = np.flatnonzero(windows.category == category)
            shared = {"name": category, "legendgroup": category, "meta": view, "visible": view == next(iter(views))}
            symbols = np.where(windows.is_human[rows], "circle-open", "x-thin-open")
            dots = {"mode": "markers", "marker": {"color": colour, "symbol": symbols, "size": 7}, "hoverinfo": "none"}
            figure.add_scatter(
                x=places[rows, 0], y=places[rows, 1], customdata=rows.tolist(), showlegend=False, **dots, **shared
            )
            x, y = np.concatenate([[*line, [np.nan, np.nan]] for line in outlines(places[rows])]).T
            figure.add_scatter(x=x, y=y, mode="lines", line={"color": colour, "width": 2}, hoverinfo="skip", **shared)
    buttons = [
        {"label": view, "method": "restyle", "args": [{"visible": [trace.meta == view for trace in figure.data]}]}
        for view in views
    ]
    switch = {
        "type": "buttons",
        "direction": "right",
        "buttons": buttons,
        "x": 0,
        "xanchor": "left",
        "yanchor": "bottom",
    }
    figure.update_layout(updatemenus=[switch], margin_t=50)
    return figure.update_xaxes(visible=False).update_yaxes(visible=False, scaleanchor="x")

"""The representation map as one page that opens offline."""

from __future__ import annotations

import base64
import json
from html import escape
from itertools import cycle

import numpy as np
from plotly import colors
from plotly import graph_objects as go

from g1_inertial_encoder.training.study.representation import (
    BONES,
    ENCLOSED,
    FEWEST_OF_A_CATEGORY,
    FIGURE_FPS,
    Windows,
    lay_out,
    outlines,
)
from g1_inertial_encoder.training.study.trials import PLOT_CONFIG
from g1_inertial_encoder.training.text import read_phrases

_BODIES = "people", "G1"
_COLOURS = [*colors.qualitative.D3, "black", "gold", "deeppink", "navy", "lime", "darkred", "teal", "lightsalmon"]
_PAGE = """<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content="width=device-width">
<title>Representation map</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; color: #1c2024; margin: 0; display: flex; height: 100vh }}
main {{ flex: 1; min-width: 0; display: flex; flex-direction: column }}
main > div {{ flex: 1; min-height: 0 }}
nav {{ padding: 0.6em 1em; display: flex; flex-wrap: wrap; gap: 0.4em 1em }}
select {{ font: inherit }}
aside {{ width: 300px; padding: 1em; overflow-wrap: break-word }}
canvas {{ background: #f4f5f7 }}
@media (max-width: 700px) {{
  body {{ display: block; height: auto }}
  main {{ height: 62vh }}
  aside {{ width: auto; padding-top: 0 }}
  canvas {{ height: 30vh }}
}}
</style>
<main><nav>{choices}</nav>{plot}</main>
<aside><canvas id=figure width=300 height=360></canvas><p><b id=title>Point at a dot, or tap it, to play its motion</b>
<br><span id=words></span><p>A t-SNE of {count} windows of up to 4 s. Circles are people, and crosses are the G1.
The G1's motion is retargeted from these people's takes. Outlines enclose {enclosed:.0%} of each category.
Categories are model-labelled, by rules on the true motion.<p>{missing}</aside>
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

const map = document.getElementById("map"), chosen = name => document.getElementById(name).value;

function play({points: [dot]}) {
  if (dot.customdata === shown) return;
  [shown, began] = [dot.customdata, performance.now()];
  document.getElementById("title").textContent = data.titles[shown];
  document.getElementById("words").textContent = data.descriptions[shown];
  choose();
  draw();
}

function choose() {
  const visible = map.data.map(({meta}) => meta.view === chosen("view") &&
    ["body", "category"].every(name => !meta[name] || ["all", meta[name]].includes(chosen(name))));
  const place = shown === null ? null : data.places[chosen("view")][shown];
  const ring = place && {x: place[0], y: place[1], text: "◯", showarrow: false, font: {size: 26}};
  Plotly.update(map, {visible}, {annotations: ring ? [ring] : []});
}

map.on("plotly_hover", play);
map.on("plotly_click", play);
for (const name of ["view", "body", "category"]) document.getElementById(name).onchange = choose;
document.getElementById("view").addEventListener("change", () =>
  Plotly.relayout(map, {"xaxis.autorange": true, "yaxis.autorange": true}));
if (matchMedia("(max-width: 700px)").matches) Plotly.relayout(map, {showlegend: false, dragmode: false});
setInterval(draw, 500 / data.fps);
"""


def render_map(windows: Windows, views: dict[str, np.ndarray]) -> str:
    """`views` names each kind of vector that the windows have."""
    places = {view: lay_out(vectors) for view, vectors in views.items()}
    categories = np.unique(windows.category).tolist()
    data = {
        "places": {view: points.tolist() for view, points in places.items()},
        "figures": base64.b64encode(np.rint(100 * windows.figure).astype("<i2").tobytes()).decode(),
        "shape": windows.figure.shape,
        "fps": FIGURE_FPS,
        "bones": BONES,
        "titles": [f"{'Person' if human else 'G1'}: {name}" for human, name in zip(windows.is_human, windows.category)],
        "descriptions": windows.description.tolist(),
    }
    choices = {"view": [*views], "body": ["all", *_BODIES], "category": ["all", *categories]}
    missing = [phrase for phrase in read_phrases() if phrase not in categories]
    return _PAGE.format(
        choices="".join(_select(name, options) for name, options in choices.items()),
        plot=_figure(windows, places).to_html(full_html=False, div_id="map", config=PLOT_CONFIG),
        count=len(windows),
        enclosed=ENCLOSED,
        missing=f"Left out, with under {FEWEST_OF_A_CATEGORY} windows: {escape('; '.join(missing))}." * bool(missing),
        data=json.dumps(data).replace("<", r"\u003c"),
        script=_SCRIPT,
    )


def _select(name: str, options: list[str]) -> str:
    listed = "".join(f"<option>{escape(option)}" for option in options)
    return f"<label>{name.title()} <select id={name}>{listed}</select></label>"


def _figure(windows: Windows, views: dict[str, np.ndarray]) -> go.Figure:
    """`views` has the windows' places in each."""
    legend = {"itemclick": False, "itemdoubleclick": False}  # the lists above the map choose
    layout = {"template": "none", "hovermode": "closest", "margin": dict.fromkeys("lrbt", 10), "legend": legend}
    figure = go.Figure(layout=layout)
    for view, places in views.items():
        for category, colour in zip(np.unique(windows.category), cycle(_COLOURS)):
            is_in, meta = windows.category == category, {"view": view, "category": category}
            shared = {"name": category, "visible": view == next(iter(views))}
            for body, is_human, symbol in zip(_BODIES, (True, False), ("circle-open", "x-thin-open")):
                rows = np.flatnonzero(is_in & (windows.is_human == is_human))
                dots = {
                    "mode": "markers",
                    "marker": {"color": colour, "symbol": symbol, "size": 7},
                    "hoverinfo": "none",
                }
                (x, y), tags = places[rows].T, {"customdata": rows.tolist(), "meta": {**meta, "body": body}}
                figure.add_scatter(x=x, y=y, showlegend=False, **tags, **dots, **shared)
            x, y = np.concatenate([[*line, [np.nan, np.nan]] for line in outlines(places[is_in])]).T
            style = {"color": colour, "width": 2}
            figure.add_scatter(x=x, y=y, mode="lines", line=style, hoverinfo="skip", meta=meta, **shared)
    return figure.update_xaxes(visible=False).update_yaxes(visible=False, scaleanchor="x")

"""Trains several sizes, scores their averaged checkpoints, and fits and draws the scaling law."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Sequence

import numpy as np
from plotly import colors
from plotly import graph_objects as go

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.batches import ROW_TOKENS
from g1_inertial_encoder.training.network.blocks import HEADS
from g1_inertial_encoder.training.network.encoder import Network
from g1_inertial_encoder.training.run import train
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.study.scaling_law import FEWEST_SIZES, Law, fit_law, intervals, is_determined
from g1_inertial_encoder.training.study.trials import ARCHITECTURE, PLOT_CONFIG, Study, write_json
from g1_inertial_encoder.training.trainer import Trainer

PLOT_FILE = "scaling.html"
_CHECKPOINTS = 8
_FIRST_CHECKPOINT = 0.15  # of the steps
_FEWEST_STEPS = 8
_NARROWEST = 16  # below this no weight is a matrix for Muon


def run_scaling(study: Study, widths: Sequence[int]) -> tuple[list[list[str]], str]:
    """A table of the exponents with its header, and a verdict. Also writes the plot."""
    widths, settings = sorted(set(widths)), study.settings
    if len(widths) < FEWEST_SIZES or any(width < _NARROWEST or width % HEADS for width in widths):
        raise InputError(f"give {FEWEST_SIZES} or more different --widths, multiples of {HEADS} from {_NARROWEST} up")
    if settings.steps < _FEWEST_STEPS:
        raise InputError(f"give --steps of {_FEWEST_STEPS} or more, so that there are checkpoints to fit")
    study.check_folder()
    steps = np.unique(np.rint(settings.steps * np.geomspace(_FIRST_CHECKPOINT, 1, _CHECKPOINTS)).astype(int))
    results = [study.result(f"width_{width}", partial(_run, study, width, steps)) for width in widths]

    sizes = np.array([result["parameters"] for result in results], float)
    tokens = steps * float(settings.rows * ROW_TOKENS * len(SITES))  # each site's token passes every weight
    losses = np.array([[result["losses"][str(step)] for step in steps] for result in results])
    law, spans = fit_law(sizes, tokens, losses), intervals(sizes, tokens, losses)
    _figure(sizes, tokens, losses, law).write_html(study.out / PLOT_FILE, config=PLOT_CONFIG)

    rows = [[name, f"{value:.2f}", "{:.2f} to {:.2f}".format(*spans[name])] for name, value in law.exponents.items()]
    verdict = (
        f"L = {law.floor:.4f} + {law.size_scale:.3g} / N^a + {law.data_scale:.3g} / D^b m/s misses the {losses.size} "
        f"checkpoints by {np.std(law(sizes, tokens) / losses):.1%} RMS."
    )
    if not is_determined(law, spans):
        verdict += " This range does not determine the exponents; give more --steps and a wider range of --widths."
    return [["Exponent", "Fit", "90 % interval"], *rows], verdict


def _run(study: Study, width: int, steps: np.ndarray, folder: Path) -> dict:
    """The loss is the mean of the test sets' AVE."""
    file, architecture = folder / "losses.json", replace(ARCHITECTURE, width=width)
    losses = json.loads(file.read_text()) if file.exists() else {}

    def score(trainer: Trainer) -> None:
        if trainer.step in steps:
            losses[str(trainer.step)] = np.mean([*study.errors(trainer.averaged, Variation()).values()])
            write_json(file, losses)

    train(study.training_takes, replace(study.settings, architecture=architecture, steady=True), folder, score)
    return {"parameters": sum(weight.numel() for weight in Network(architecture).stages.parameters()), "losses": losses}


def _figure(sizes: np.ndarray, tokens: np.ndarray, losses: np.ndarray, law: Law) -> go.Figure:
    figure = go.Figure(layout={"template": "none", "title": "Averaged checkpoints (dots) and the fit (lines)"})
    shades = colors.sample_colorscale("Viridis", np.linspace(0, 0.85, len(sizes)))
    for size, found, fitted, shade in zip(sizes, losses, law(sizes, tokens), shades):
        shared = {"x": 6 * size * tokens, "name": f"{size / 1e3:,.0f} k", "legendgroup": shade}
        figure.add_scatter(y=found, mode="markers", marker={"color": shade, "size": 7}, **shared)
        figure.add_scatter(y=fitted, mode="lines", line={"color": shade, "width": 1.5}, showlegend=False, **shared)
    figure.update_xaxes(title="compute C = 6 N D, FLOP", type="log", exponentformat="power", dtick=1)
    return figure.update_yaxes(title="held-out AVE, m/s", type="log").update_layout(legend_title="Parameters N")

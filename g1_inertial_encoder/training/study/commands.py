"""The `study` command."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.tables import markdown_table

if TYPE_CHECKING:
    from g1_inertial_encoder.training.study.trials import Study

_EXAMPLES = """examples (repeat a command to resume it):
  g1-inertial study ablations motion retargeted bags --validation other_bags --out runs/ablations
  g1-inertial study scaling motion retargeted bags --hold-out cmu_13 --steps 4000 --out runs/scaling
  g1-inertial study map motion retargeted --out runs/map"""


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    studies = subparsers.add_parser(
        "study",
        help="repeat the paper's ablations, representation map or scaling fit",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    ).add_subparsers(title="studies", metavar="STUDY", required=True)
    ablations = studies.add_parser("ablations", help="train with one thing changed at a time, at equal budget")
    scaling = studies.add_parser("scaling", help="train several sizes, and fit the error to size and data")
    chart = studies.add_parser("map", help="draw how a model sees people's and the G1's motion")
    for parser, run in (ablations, _ablations), (scaling, _scaling), (chart, _map):
        parser.add_argument("data", type=Path, nargs="+", metavar="DATA", help="a motion file, a bag, or a folder")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.set_defaults(run=run)
    for add, steps in (ablations.add_argument, 350), (scaling.add_argument, 600):
        add("--validation", type=Path, nargs="+", default=[], metavar="BAGS", help="bags with a reference to score on")
        add("--hold-out", nargs="+", default=[], metavar="SUBJECT", help="subjects of an index.csv to score on")
        add("--steps", type=int, default=steps, metavar="N", help="of each run (default: %(default)s)")
        add("--batch", type=int, default=12, metavar="N", help="sequences of 6 s in a step (default: %(default)s)")
    ablations.add_argument("--seeds", type=int, default=3, metavar="N", help="of the full model (default: 3)")
    ablations.add_argument("--only", nargs="+", default=[], metavar="NAME", help="such as full or no_simulation")
    widths = [16, 24, 40, 64, 96]
    scaling.add_argument("--widths", type=int, nargs="+", default=widths, metavar="N", help="default: %(default)s")
    chart.add_argument("--model", help="an encoder other than the shipped one")
    chart.add_argument("--most", type=int, default=40, metavar="N", help="windows of a category and body (default: 40)")


def _study(args: argparse.Namespace) -> Study:
    from g1_inertial_encoder.training.study.trials import Study

    return Study(args.data, args.validation, args.hold_out, args.steps, args.batch, args.out)


def _ablations(args: argparse.Namespace) -> None:
    from g1_inertial_encoder.training.study.ablations import run_ablations

    tables = run_ablations(_study(args), args.only, args.seeds)
    _report(args.out / "ablations.md", *(markdown_table(header, rows) for header, *rows in tables))


def _scaling(args: argparse.Namespace) -> None:
    from g1_inertial_encoder.training.study.scaling import PLOT_FILE, run_scaling

    exponents, verdict = run_scaling(_study(args), args.widths)
    _report(args.out / "scaling.md", markdown_table(exponents[0], exponents[1:]), verdict)
    print(f"Open {args.out / PLOT_FILE}")


def _map(args: argparse.Namespace) -> None:
    from g1_inertial_encoder.core.encoder.model import Encoder
    from g1_inertial_encoder.training import export
    from g1_inertial_encoder.training.sources import read_takes
    from g1_inertial_encoder.training.study.map_page import render_map
    from g1_inertial_encoder.training.study.representation import FEWEST_OF_A_CATEGORY, agreement, collect

    if args.most < FEWEST_OF_A_CATEGORY:
        raise InputError(f"give --most of {FEWEST_OF_A_CATEGORY} or more")
    encoder = Encoder(args.model)
    held_out = read_takes(args.data, False, json.loads(encoder.metadata["training"]).get("hold_out", []))
    windows = collect(export.load(encoder.path)[0], held_out or read_takes(args.data, False), args.most)
    views = {"Trunk": windows.trunk, "Language head": windows.language}
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "map.html").write_text(render_map(windows, views), "utf-8")

    source = "the subjects that the model held out" if held_out else "all the data"
    parts = [f"{len(windows)} windows of {source}; {windows.is_human.mean():.0%} show people."]
    if 0 < windows.is_human.sum() < len(windows):
        header = ["Of a G1 window", "Nearest people in its category", "By chance", "Neighbours that are people"]
        rows = [[view, *(f"{share:.0%}" for share in agreement(vectors, windows))] for view, vectors in views.items()]
        parts.append(markdown_table(header, rows))
    _report(args.out / "map.md", *parts)
    print(f"Open {args.out / 'map.html'}")


def _report(file: Path, *parts: str) -> None:
    file.write_text("\n\n".join(parts) + "\n")
    print(file.read_text(), end="")

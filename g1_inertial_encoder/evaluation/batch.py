"""The replay command: one bag or several, and what it prints."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, Sequence

from g1_inertial_encoder.core.errors import InertialError, InputError
from g1_inertial_encoder.core.files import staged
from g1_inertial_encoder.core.tables import markdown_table
from g1_inertial_encoder.evaluation.metrics import FIGURES
from g1_inertial_encoder.evaluation.outputs import RESULTS, require_room
from g1_inertial_encoder.evaluation.replay import replay
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.evaluation.travel import Travel
from g1_inertial_encoder.evaluation.verdict import troubles

TABLE = "table.md"
_TABLE_FIGURES = [key for key in FIGURES if not key.startswith("encoder")]
_OWN_COLUMNS = ["Verdict", "Duration, s", "Status ok, %", "Walked, m"]


def replay_all(bags: Sequence[Path], out: Path, settings: ReplaySettings, overwrite: bool) -> int:
    """Returns the exit code. Several bags each get a folder, and one that is refused does not stop the rest."""
    if len(bags) == 1:
        _print_summary(replay(bags[0], out, settings, overwrite), out)
        return 0
    named = _named(bags)
    require_room(out, [TABLE, *(f"{name}/{result}" for name in named for result in RESULTS)], overwrite)
    rows, refused = [], False
    for name, bag in named.items():
        try:
            summary = replay(bag, out / name, settings, overwrite)
        except InputError as error:
            summary, refused = {"warnings": [str(error)]}, True
        for warning in summary["warnings"]:
            print(f"g1-inertial: {name}: {warning}", file=sys.stderr)
        figures = [f"{summary[key]:.3f}" if key in summary else "" for key in _TABLE_FIGURES]
        rows.append([name, *_own_cells(summary), *figures])
    table = markdown_table(["Bag", *_OWN_COLUMNS, *(", ".join(FIGURES[key][:2]) for key in _TABLE_FIGURES)], rows, 2)
    with staged(out) as folder:
        (folder / TABLE).write_text(table + "\n", "utf-8")
    print(table)
    return int(refused)


def _own_cells(summary: dict[str, Any]) -> list[str]:
    if "verdict" not in summary:
        return ["refused", "", "", ""]
    numbers = summary["timing"]["duration"], 100 * summary["status"]["ok"], summary["travel"]["distance"]
    return [summary["verdict"]["grade"], *(f"{number:.1f}" for number in numbers)]


def _named(bags: Sequence[Path]) -> dict[str, Path]:
    """Each bag by its path from the folder that they share."""
    paths = [bag.expanduser().absolute() for bag in bags]
    shared = os.path.commonpath([os.path.normpath(path.parent) for path in paths])
    named = {os.path.relpath(path, shared).replace(os.sep, "-"): bag for path, bag in zip(paths, bags)}
    if len(named) < len(bags):
        raise InertialError("a bag is named twice; name each once")
    return named


def _print_summary(summary: dict[str, Any], out: Path) -> None:
    for warning in summary["warnings"]:
        print(f"g1-inertial: warning: {warning}", file=sys.stderr)
    health, settings = summary["health"], summary["settings"]
    topics = " and ".join(settings[role] for role in ("lowstate", "imu", "joint_states") if settings[role])
    print(f"{summary['timing']['duration']:.1f} s of {topics}: {health['variant']} at {health['rate']:.0f} Hz")
    print("Status: " + ", ".join(f"{name} {share:.1%}" for name, share in summary["status"].items() if share))
    print(Travel(**summary["travel"]).in_words())
    if summary["reference"]:
        print(f"Against {summary['reference']['source']}:")
        for key in filter(summary.__contains__, FIGURES):
            print(f"  {FIGURES[key][0]:17}{summary[key]:9.3f} {FIGURES[key][1]}")
        if summary["reference"]["undetermined"]:
            print(f"The motion leaves these undetermined: {', '.join(summary['reference']['undetermined'])}.")
    print(*troubles(summary), summary["verdict"]["text"], sep="\n")
    print(f"Results are in {out}; open {out / 'report.html'}")

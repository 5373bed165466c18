"""The replay command: one bag or several, and what it prints."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Any, Sequence

from g1_inertial_encoder.core.errors import InertialError, InputError
from g1_inertial_encoder.core.files import staged
from g1_inertial_encoder.evaluation.metrics import FIGURES
from g1_inertial_encoder.evaluation.outputs import RESULTS, require_room
from g1_inertial_encoder.evaluation.replay import replay
from g1_inertial_encoder.evaluation.settings import ReplaySettings

TABLE = "table.md"
_TABLE_FIGURES = [key for key in FIGURES if not key.startswith("encoder") and key != "coverage"]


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
        duration = f"{summary['timing']['duration']:.0f}" if "timing" in summary else "refused"
        rows.append([name, duration, *(f"{summary[key]:.3f}" if key in summary else "" for key in _TABLE_FIGURES)])
    table = markdown_table(["Bag", "Duration, s", *(", ".join(FIGURES[key][:2]) for key in _TABLE_FIGURES)], rows)
    with staged(out) as folder:
        (folder / TABLE).write_text(table + "\n", "utf-8")
    print(table)
    return int(refused)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is text, and the others are numbers."""
    cells = [[re.sub(r"([\\|<\[*`])", r"\\\1", cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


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
    if summary["reference"]:
        print(f"Against {summary['reference']['source']}:")
        for key in filter(summary.__contains__, FIGURES):
            print(f"  {FIGURES[key][0]:17}{summary[key]:9.3f} {FIGURES[key][1]}")
    print(f"Results are in {out}; open {out / 'report.html'}")

"""Measure the package's speed, each row beside its peer in the same run, and print a Markdown table.

make speed                      every row, in about 15 minutes, with 8 GB of temporary files
make speed ROWS="lowstate age"  some rows
"""

from __future__ import annotations

import argparse
import os
import platform
from importlib import import_module
from pathlib import Path

ROWS = {
    **dict.fromkeys(["lowstate", "standard", "sdk", "age", "startup"], "speed_live"),
    **dict.fromkeys(["replay", "estimator", "step", "encoder", "usage", "hour"], "speed_offline"),
    "growth": "speed_growth",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    rows = parser.parse_args().rows or list(ROWS)
    if set(rows) - set(ROWS):
        parser.error(f"the rows are {', '.join(ROWS)}")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

    names = [line.partition(": ")[2] for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
    processor = f"{os.cpu_count()} cores of {names[0] if names else platform.machine()}"
    print(f"{processor}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start.\n")
    print("| What | Ours | Peer | Ratio | Target |\n|---|--:|---|--:|---|")
    for row in rows:
        for cells in getattr(import_module(ROWS[row]), row)():
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

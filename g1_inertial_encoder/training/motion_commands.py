"""The `retarget` command."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from g1_inertial_encoder.core.errors import InputError


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "retarget",
        help="turn people's motion capture into G1 motion for training",
        description="Turn BVH files into Unitree CSV files in which the G1's standing feet rest and no joint jumps.",
    )
    parser.add_argument("source", type=Path, metavar="BVH", help="a BVH file or a folder of them")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="files already done there are kept")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N", help="processes (default: one a core)")
    parser.set_defaults(run=_retarget)


def _retarget(args: argparse.Namespace) -> None:
    from g1_inertial_encoder.training.motion.corpus import REPORT, retarget_folder

    if args.jobs < 1:
        raise InputError(f"--jobs is {args.jobs}; give 1 or more")
    outcomes = retarget_folder(args.source, args.out, args.jobs)
    kept = [outcome for outcome in outcomes if outcome.files]
    if not kept:
        raise InputError(f"nothing could be retargeted: {outcomes[0].rejection}")
    before, after = sum(done.source_seconds for done in outcomes), sum(done.kept_seconds for done in kept)
    print(f"Retargeted {len(kept)} of {len(outcomes)} clips: {_duration(before)} became {_duration(after)} on the G1.")
    print(f"{args.out / REPORT} says how much of each was kept, and why any was rejected.")


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.2f} h" if seconds >= 600 else f"{seconds:.1f} s"

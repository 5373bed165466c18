"""The worn command."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Sequence

import numpy as np

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.worn import read_worn_imus
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.files import staged
from g1_inertial_encoder.core.worn.tracking import track_worn
from g1_inertial_encoder.evaluation.outputs import require_new_file, write_captions

_PATH_FILE, _CAPTIONS_FILE = "path.csv", "captions.csv"
_COLUMNS = "t,x,y,z,heading,vx,vy,vz"


def track_bag(
    path: Path, out: Path, pairs: Sequence[str], model: str | None, phrases: str | None, overwrite: bool
) -> None:
    """`pairs` are SITE=TOPIC."""
    for name in (_PATH_FILE, _CAPTIONS_FILE):
        require_new_file(out / name, overwrite)
    named = dict(pair.partition("=")[::2] for pair in pairs)
    if len(named) < len(pairs) or not all(named.values()):
        raise InputError("give each site once, as in --imu pelvis=/imu/data --imu left_foot=/foot/data")
    with Bag(path) as bag:
        imus = read_worn_imus(bag, named)
    for warning in bag.warnings:
        print(f"Warning: {warning}", file=sys.stderr)

    track = track_worn(imus, model, phrases)
    with staged(out) as folder:
        table = np.column_stack([track.stamp, track.position, track.heading, track.velocity])
        np.savetxt(folder / _PATH_FILE, table, "%.4f", ",", header=_COLUMNS, comments="")
        write_captions(folder / _CAPTIONS_FILE, track.captions)
    print(f"Tracked {np.ptp(track.stamp):.1f} s from the IMUs on: {', '.join(track.mountings)}.")
    print(f"Wrote {_PATH_FILE} and {_CAPTIONS_FILE} to {out}.")

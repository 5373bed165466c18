"""The files that replay writes."""

from __future__ import annotations

import csv
from contextlib import ExitStack
from pathlib import Path
from typing import Iterable

import numpy as np

from g1_inertial_encoder.core.encoder.captions import Caption
from g1_inertial_encoder.core.errors import InertialError
from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.evaluation.track import Track

RESULTS = "odometry.csv", "trajectory.tum", "captions.csv", "summary.json", "report.html"
_COLUMNS = (
    "stamp,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,var_vx,var_vy,var_vz,var_x,var_y,var_z,var_roll,var_pitch,var_yaw,"
    "status,reason,contact_left,contact_right"
)
_POSE_FORMAT = " ".join(["%.6f"] * 4 + ["%.8f"] * 4)
_REST_FORMAT = ",".join(["%.5f"] * 6 + ["%.3e"] * 9)
_STATUS_NAMES = [status.name.lower() for status in Status]


def require_room(out: Path, names: Iterable[str], overwrite: bool) -> None:
    if out.exists() and not out.is_dir():
        raise InertialError(f"{out} is a file; give --out a folder")
    taken = [name for name in names if (out / name).exists()]
    if taken and not overwrite:
        raise InertialError(f"{out} already has {taken[0]}; choose another --out, or add --overwrite")


def require_new_file(out: Path, overwrite: bool) -> None:
    if out.is_dir():
        raise InertialError(f"{out} is a folder; give --out a file's name")
    if out.exists() and not overwrite:
        raise InertialError(f"{out} exists; choose another --out, or add --overwrite")


class PoseFiles(ExitStack):
    """odometry.csv and trajectory.tum, written a block at a time."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._table, self._tum = (
            self.enter_context((folder / name).open("w", encoding="utf-8")) for name in RESULTS[:2]
        )
        self._table.write(_COLUMNS + "\n")

    def write(self, track: Track, reasons: np.ndarray) -> None:
        poses = _lines(_POSE_FORMAT, track.stamp, track.position, track.orientation)
        self._tum.write(poses)
        rest = _lines(
            _REST_FORMAT, track.velocity, track.angular_velocity, track.velocity_variance, track.pose_variance
        )
        rows = zip(
            poses.replace(" ", ",").split(),
            rest.split(),
            track.status.tolist(),
            reasons,
            _lines("%.3f,%.3f", track.contact).split(),
        )
        # No field is quoted, so that numpy and awk can read the table too.
        self._table.writelines(
            f"{a},{b},{_STATUS_NAMES[status]},{why.replace(',', ';')},{contact}\n"
            for a, b, status, why, contact in rows
        )


def write_captions(path: Path, captions: Iterable[Caption]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["start", "end", "text", "score"])
        for caption in captions:
            text = "'" * caption.text.startswith(tuple("=+-@")) + caption.text  # or a spreadsheet would run it
            table.writerow([f"{caption.start:.6f}", f"{caption.end:.6f}", text, f"{caption.score:.3f}"])


def _lines(line_format: str, *columns: np.ndarray) -> str:
    table = np.column_stack(columns)
    return (line_format + "\n") * len(table) % tuple(table.ravel().tolist())

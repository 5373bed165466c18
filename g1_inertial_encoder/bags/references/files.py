"""References in text files: TUM's, with spaces or commas, and EuRoC's."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from g1_inertial_encoder.bags.references.poses import Poses
from g1_inertial_encoder.core.errors import InputError

_COLUMNS = 8
_NANOSECONDS, _NOT_SECONDS = 1e17, 1e11  # stamps of today are beyond these
_W_FIRST = re.compile(r"(\bq\w*w|\bw)\b[^a-z]*(\bq\w*x|\bx)\b", re.IGNORECASE)
_W_LAST = re.compile(r"(\bq\w*z|\bz)\b[^a-z]*(\bq\w*w|\bw)\b[^a-z]*$", re.IGNORECASE)
_REMEDY = "give lines of 'stamp x y z qx qy qz qw' with spaces or commas between, or a EuRoC file"


def read_poses(path: Path) -> Poses:
    """A header says whether a quaternion's w comes first. Without one it does so only in EuRoC's nanosecond files."""
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
        rows = [line for line in lines if line.partition("#")[0]]
        rows = rows[1:] if rows and re.match(r"[\"'%A-Za-z_]", rows[0]) else rows
        has_commas = bool(rows) and "," in rows[0].partition("#")[0]
        table = np.loadtxt(rows, ndmin=2, delimiter="," if has_commas else None) if rows else np.empty((0, 0))
    except ValueError as error:
        raise InputError(f"{path} is not a table of poses ({str(error).partition(';')[0]}); {_REMEDY}") from error
    header = lines[: lines.index(rows[0])] if rows else []
    names_w_first, names_w_last = (any(map(order.search, header)) for order in (_W_FIRST, _W_LAST))
    is_in_nanoseconds = len(table) > 0 and np.nanmedian(table[:, 0]) > _NANOSECONDS
    is_euroc = is_in_nanoseconds and has_commas
    if table.shape[1] < _COLUMNS or (table.shape[1] > _COLUMNS and not is_euroc):
        raise InputError(f"{path} has {table.shape[1]} columns, not {_COLUMNS}; {_REMEDY}")
    if is_euroc or (is_in_nanoseconds and (names_w_first or names_w_last)):
        table[:, 0] /= 1e9
    if np.nanmedian(table[:, 0]) > _NOT_SECONDS:
        raise InputError(f"{path} has stamps such as {table[0, 0]:.0f}, which are not seconds; convert them")
    if names_w_first or (is_euroc and not names_w_last):
        table[:, 4:_COLUMNS] = np.roll(table[:, 4:_COLUMNS], -1, axis=1)
    return Poses.of_table(table[:, :_COLUMNS])

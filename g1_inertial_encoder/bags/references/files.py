"""References in text files: TUM's, with any usual separator, and EuRoC's."""

from __future__ import annotations

import csv
import re
from pathlib import Path

import numpy as np

from g1_inertial_encoder.bags.cells import as_numbers, split_cells
from g1_inertial_encoder.bags.references.poses import Poses
from g1_inertial_encoder.core.errors import InputError

_COLUMNS = 8
_W_FIRST = [0, 1, 2, 3, 5, 6, 7, 4]
_NANOSECONDS, _NOT_SECONDS = 1e17, 1e11  # stamps of today are beyond these
# What a header calls the stamp, the position and the quaternion, in lower case and without punctuation
_NAMES = [
    r"(field)?(header)?(t|time|stamp|timestamp)(s|ns)?",
    *(rf"(|t|p|pos|prsr|\w*position){axis}(m|mm)?" for axis in "xyz"),
    *(rf"(q|quat|qrs|\w*orientation){axis}" for axis in "xyzw"),
]
_REMEDY = "give lines of 'stamp x y z qx qy qz qw', or a header with those names, or a EuRoC file"


def read_poses(path: Path) -> Poses:
    """Without a header that names the columns, w comes last, but for EuRoC's files with commas and nanoseconds."""
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
        first = next((row for row, line in enumerate(lines) if re.match(r'"?[-+.\d]', line)), len(lines))
        rows = split_cells(line.partition(" #")[0] for line in lines[first:] if not line.startswith("#"))
        named = _named_columns(lines[:first])
        table = as_numbers([[row[column] for column in named] for row in rows] if named else rows)
    except (ValueError, IndexError, csv.Error) as error:
        raise InputError(f"{path} is not a table of poses ({error}); {_REMEDY}") from error

    is_in_nanoseconds = len(table) > 0 and np.nanmedian(table[:, 0]) > _NANOSECONDS
    is_bare_euroc = is_in_nanoseconds and not named and "," in lines[first] and table.shape[1] >= _COLUMNS
    table = table[:, _W_FIRST] if is_bare_euroc else table
    if table.shape[1] != _COLUMNS:
        raise InputError(f"{path} has {table.shape[1]} columns, not {_COLUMNS}; {_REMEDY}")
    if is_in_nanoseconds and (named or is_bare_euroc):
        table[:, 0] /= 1e9
    if np.nanmedian(table[:, 0]) > _NOT_SECONDS:
        raise InputError(f"{path} has stamps such as {table[0, 0]:.0f}, which are not seconds; convert them")
    return Poses.of_table(table)


def _named_columns(heading: list[str]) -> list[int]:
    """Of the stamp, the position and the quaternion, if one of these lines names them all."""
    for line in heading:
        names = [re.sub(r"[\W_]", "", name.lower()) for row in split_cells([line.lstrip("#% ")]) for name in row]
        found = [[column for column, name in enumerate(names) if re.fullmatch(wanted, name)] for wanted in _NAMES]
        if all(found):
            return [columns[0] for columns in found]
    return []

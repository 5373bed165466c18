"""Tables of numbers, as programs and spreadsheets save them."""

from __future__ import annotations

import csv
from typing import Iterable

import numpy as np


def split_cells(lines: Iterable[str]) -> list[list[str]]:
    """Parted by semicolons, tabs, commas or spaces. Empty rows, and empty cells at a row's end, are dropped."""
    rows = [line.strip().rstrip(",; \t") for line in lines if line.strip(',; \t"')]
    delimiter = next((each for each in ";\t," if rows and each in rows[-1]), " ")
    return [[cell.strip() for cell in row] for row in csv.reader(rows, delimiter=delimiter, skipinitialspace=True)]


def as_numbers(rows: list[list[str]]) -> np.ndarray:
    """A comma inside a cell is a decimal one. Raises ValueError."""
    if len({len(row) for row in rows}) > 1:
        raise ValueError("its rows differ in length")
    numbers = [[float(cell.replace(",", ".")) for cell in row] for row in rows]
    return np.array(numbers) if rows else np.empty((0, 0))

"""Tables for a terminal, which are also Markdown."""

from __future__ import annotations

import re
from typing import Sequence


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """The first columns are text, and the others are numbers."""
    cells = [[re.sub(r"([\\|<\[*`])", r"\\\1", " ".join(cell.split())) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    is_text = [column < text_columns for column in range(len(widths))]
    cells.insert(1, ["-" * (width - 1) + ("-" if text else ":") for width, text in zip(widths, is_text)])
    lines = (
        [cell.ljust(width) if text else cell.rjust(width) for cell, width, text in zip(row, widths, is_text)]
        for row in cells
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)

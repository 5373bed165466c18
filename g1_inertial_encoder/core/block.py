"""Arrays that share their first axis and are cut and joined together."""

from __future__ import annotations

from typing import Any, Sequence, TypeVar

import numpy as np

B = TypeVar("B", bound="Block")


class Block:
    """Base of dataclasses whose fields all have one row per instant."""

    def __len__(self) -> int:
        for column in self.__dict__.values():
            return len(column)
        return 0

    def __getitem__(self: B, rows: Any) -> B:
        return type(self)(*[column[rows] for column in self.__dict__.values()])

    def take(self: B, rows: np.ndarray) -> B:
        """As indexing does. A node has one row at a time, and a slice is much cheaper than a list of rows."""
        return self[rows[0] : rows[0] + 1] if len(rows) == 1 else self[rows]

    @classmethod
    def extending(cls: type[B], block: Block, *more: np.ndarray) -> B:
        """From a block of this class's base, and the fields that it lacks."""
        return cls(*block.__dict__.values(), *more)

    @classmethod
    def join(cls: type[B], blocks: Sequence[B]) -> B:
        if len(blocks) == 1:
            return blocks[0]
        return cls(*map(np.concatenate, zip(*(vars(block).values() for block in blocks))))

"""Arrays that share their first axis and are cut and joined together."""

from __future__ import annotations

from typing import Any, Sequence, TypeVar

import numpy as np

B = TypeVar("B", bound="Block")


class Block:
    """Base of dataclasses whose fields all have one row per instant."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self: B, rows: Any) -> B:
        return type(self)(*[column[rows] for column in vars(self).values()])

    @classmethod
    def join(cls: type[B], blocks: Sequence[B]) -> B:
        if len(blocks) == 1:
            return blocks[0]
        return cls(*map(np.concatenate, zip(*(vars(block).values() for block in blocks))))

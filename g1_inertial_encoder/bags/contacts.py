"""The true foot contacts that a simulator has put in a bag, for training."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.inputs import cdr

TRUE_CONTACTS = "/ground_truth/contacts"
_NAMES = tuple(SITES[foot] for foot in FEET)


def read_contacts(bag: Bag) -> np.ndarray | None:
    """(n, 3) rows of stamp, left and right, or None if the bag has none."""
    layouts, rows = cdr.Layouts(cdr.describe_joint_state), []
    for _, _, data in bag.messages([TRUE_CONTACTS]):
        layout = layouts(data)
        if not layout or layout.names != _NAMES:
            raise InputError(f"{TRUE_CONTACTS} in {bag.path} must be a JointState with the names {', '.join(_NAMES)}")
        rows.append([cdr.stamp_of(data) / 1e6, *np.frombuffer(data[layout.numbers], "<f8")])
    return np.array(rows) if rows else None

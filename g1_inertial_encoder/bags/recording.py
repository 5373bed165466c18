"""A whole bag in memory, for training and for comparisons."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.contacts import read_contacts
from g1_inertial_encoder.bags.references.alignment import Alignment, align
from g1_inertial_encoder.bags.references.finding import find_reference
from g1_inertial_encoder.bags.references.options import ReferenceOptions
from g1_inertial_encoder.bags.references.reference import Reference
from g1_inertial_encoder.bags.references.sensed import Sensing
from g1_inertial_encoder.bags.topics import choose_inputs, feed, no_samples
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.inputs.sensors import Sensors


@dataclass
class Recording:
    samples: Samples
    body: Body
    reference: Reference | None  # of the body's base frame
    contacts: np.ndarray | None = None  # the true ones, as rows of stamp, left and right
    alignment: Alignment | None = None  # of the reference


def read_recording(
    path: str | Path, body: str | Path | Body = "auto", options: ReferenceOptions | None = None
) -> Recording:
    """The samples that the estimator would get from a bag, and its reference if it has one."""
    sensors, options = Sensors(body), options or ReferenceOptions()
    with Bag(path) as bag:
        source = find_reference(bag, sensors.likeliest_body.profile.base_frame, options.reference)
        blocks = feed(bag, choose_inputs(bag), sensors, source.takers if source else {})
        found = [samples for _ in blocks for _, samples in sensors.read()]
        contacts = read_contacts(bag)
    if not found or not sensors.body:
        raise no_samples(bag, sensors)
    samples = Samples.join(found)
    if not source:
        return Recording(samples, sensors.body, None)
    reference, alignment = align(source, Sensing().read(samples), sensors.body, options, sensors.health().stamp_lag)
    return Recording(samples, sensors.body, reference, contacts, alignment)

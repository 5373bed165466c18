"""A whole bag in memory, for training and for comparisons."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.contacts import read_contacts
from g1_inertial_encoder.bags.links import link_of, of_base
from g1_inertial_encoder.bags.reference import Reference
from g1_inertial_encoder.bags.reference_topics import find_reference
from g1_inertial_encoder.bags.topics import choose_inputs, feed
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.inputs.sensors import Sensors


@dataclass
class Recording:
    samples: Samples
    body: Body
    reference: Reference | None  # of the body's base frame
    contacts: np.ndarray | None = None  # the true ones, as rows of stamp, left and right


def read_recording(path: str | Path, body: str | Path | Body = "auto", reference: str | None = None) -> Recording:
    """The samples that the estimator would get from a bag, and its reference if it has one."""
    sensors = Sensors(body)
    with Bag(path) as bag:
        source = find_reference(bag, sensors.likeliest_body.profile.base_frame, reference)
        blocks = feed(bag, choose_inputs(bag), sensors, {source.topic: source.add} if source else {})
        found = [samples for _ in blocks for _, samples in sensors.read()]
        contacts = read_contacts(bag)
    if not found or not sensors.body:
        raise no_samples(bag, sensors)
    samples = Samples.join(found)
    if not source:
        return Recording(samples, sensors.body, None)
    poses, _ = source.result()
    link = link_of(source.link, sensors.body) or sensors.body.profile.base_frame
    of_the_base = of_base(poses, link, sensors.body, samples.stamp, samples.joints)
    return Recording(samples, sensors.body, of_the_base, contacts)


def no_samples(bag: Bag, sensors: Sensors) -> InputError:
    health = sensors.health()
    cause = "; ".join([*bag.warnings, *health.warnings]) or "record at least a second at the full rate"
    return InputError(
        f"the {health.messages} messages of {bag.path} ({health.damaged} damaged) give no estimate: {cause}"
    )

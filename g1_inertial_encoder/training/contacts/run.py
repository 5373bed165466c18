"""One training run of the contact network, from takes to an ONNX file."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional

from g1_inertial_encoder.bags.contacts import TRUE_CONTACTS
from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.body.sites import FEET, sole_points
from g1_inertial_encoder.core.encoder.contact_model import SENSED_TORQUES, SENSED_VECTORS, ContactModel, sensed_table
from g1_inertial_encoder.core.encoder.frames import frame_rows
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training import export
from g1_inertial_encoder.training.contacts.network import ContactNetwork
from g1_inertial_encoder.training.corpus import Corpus
from g1_inertial_encoder.training.frame_batches import MIRROR_SIGNS, OTHER_SIDE, FrameBatches, feet_of, mirrored_torques
from g1_inertial_encoder.training.motion.off_feet import HANGING, LYING
from g1_inertial_encoder.training.run import TrainingSettings, admitted, optimise, random_generator
from g1_inertial_encoder.training.sensing import Sensed, VariedTake
from g1_inertial_encoder.training.takes import RecordedTake, Take
from g1_inertial_encoder.training.trainer import Trainer

_LONGEST_EXAMPLE = 4.0  # s
_SLOW_SHARE = 0.3  # of the examples have a slow link
_KIND_SHARES = {"recorded": 0.7, "g1": 0.3}  # motion capture brings the postures that no recording has
_SOLE = sole_points(depth=0.035)[:, :3]
_RESTING_SPEED, _HIGHEST_STEP = 0.2, 0.12  # m/s; m above the other sole
_SIGNS = np.c_[MIRROR_SIGNS[:, :8], -MIRROR_SIGNS[:, 0], MIRROR_SIGNS[:, 0]]  # a gyro's reading is no true vector


@dataclass
class ContactExample(Block):
    """One row for each frame."""

    sensed: np.ndarray
    contact: np.ndarray  # (2,) the truth
    is_real: np.ndarray  # or padding

    def mirrored(self) -> ContactExample:
        sensed, count = self.sensed.copy(), len(self)
        vectors = sensed[:, SENSED_VECTORS].reshape(count, 3, -1)
        sensed[:, SENSED_VECTORS] = (vectors[..., OTHER_SIDE[:10]] * _SIGNS).reshape(count, -1)
        sensed[:, SENSED_TORQUES] = mirrored_torques(sensed[:, SENSED_TORQUES])
        return ContactExample(sensed, self.contact[:, ::-1], self.is_real)


class _Losses(nn.Module):
    def __init__(self, network: ContactNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        found, weights = self.network(batch["sensed"])[0], batch["is_real"][..., None]
        wrong = (weights * (found - batch["contact"]).abs().round()).mean() / weights.mean()
        return {"loss": functional.binary_cross_entropy(found, batch["contact"], weights), "wrong": wrong}


def _true_contacts(take: Take, time: np.ndarray) -> np.ndarray:
    """(n, 2) as a simulator recorded them. In motion capture, a sole that is low and at rest touches the ground."""
    if isinstance(take, RecordedTake) and take.contacts:
        return take.contacts(time)
    rotations, positions = (values[:, FEET] for values in take.world_poses(time))
    soles = positions[:, :, None] + _SOLE @ rotations.transpose(0, 1, 3, 2)
    speeds = np.linalg.norm(np.gradient(soles, time, axis=0), axis=3).min(axis=2)
    heights = soles[..., 2].min(axis=2)
    is_low = heights < heights.min(axis=1, keepdims=True) + _HIGHEST_STEP
    return (take.caption != HANGING) * is_low * expit((_RESTING_SPEED - speeds) / (0.25 * _RESTING_SPEED))


def train_contacts(takes: list[Take], settings: TrainingSettings, folder: Path) -> None:
    """Go on from the folder's checkpoint if it has one."""
    labelled = [take for take in takes if isinstance(take, RecordedTake) and take.contacts]
    if not labelled:
        raise InputError(f"no bag has true contacts to learn from; record them on {TRUE_CONTACTS}")
    captured = [take for take in takes if take.kind == "g1" and take.caption != LYING]
    torch.manual_seed(settings.seed)
    rng = random_generator(settings, folder)
    corpus = Corpus(admitted([*labelled, *captured], settings), rng, kind_shares=_KIND_SHARES)

    def draw() -> ContactExample:
        take, variation, start = corpus.choose(_SLOW_SHARE)
        variation = variation.uncalibrated(rng)
        sensed = Sensed(VariedTake(take, variation, start), variation, rng, _LONGEST_EXAMPLE)
        rows = frame_rows(sensed.track.time)
        steps, rows = np.diff(sensed.track.time[rows]), rows[1:]
        poses = sensed.site_poses(rows, calibrated=False)
        table = sensed_table(sensed.track[rows], feet_of(poses), poses[0, 0, :, :3], steps, sensed.leg_torques(rows))
        contact = _true_contacts(take, start + variation.speed * sensed.true_time[rows])
        return ContactExample(table, contact, np.ones(len(rows)))

    network = ContactNetwork()
    trainer = Trainer(network, _Losses(network), settings.steps, settings.learning_rate)

    def write_model() -> None:
        inputs = [torch.ones(1, 2, SENSED_TORQUES.stop)]
        export.export_recurrent(trainer.averaged, ContactModel, inputs, folder, asdict(settings))

    optimise(trainer, FrameBatches(draw, settings.rows, rng).next, settings, folder, write_model)

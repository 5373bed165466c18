"""Starts the training of one of the three networks, alone or as one process of several under torchrun."""

from __future__ import annotations

import os
from pathlib import Path

import torch

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.contacts.run import train_contacts
from g1_inertial_encoder.training.run import TrainingSettings, train
from g1_inertial_encoder.training.stance.run import train_stance
from g1_inertial_encoder.training.takes import Take

_RUNS = {"encoder": train, "stance": train_stance, "contacts": train_contacts}


def train_network(network: str, takes: list[Take], settings: TrainingSettings, folder: Path) -> None:
    unknown = set(settings.hold_out) - {take.subject for take in takes}
    if unknown:
        raise InputError(f"the data has no subject {', '.join(sorted(unknown))}; see the subject column of index.csv")
    if "RANK" in os.environ:
        torch.distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    _RUNS[network](takes, settings, folder)
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()

"""The `train` command."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from g1_inertial_encoder.core.errors import InputError

_EXAMPLES = """examples:
  g1-inertial train motion retargeted bags --out runs/new      a new model; repeat the command to resume
  g1-inertial train my_bags --fine-tune --out runs/mine        adapt the shipped model to your robot
  torchrun --nproc-per-node 2 -m g1_inertial_encoder train ... on several devices"""


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "train",
        help="train an encoder, or fine-tune one",
        description="Train on BVH files, Unitree CSV files and bags with a reference, and write DIR/encoder.onnx.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("data", type=Path, nargs="+", metavar="DATA", help="a motion file, a bag, or a folder of either")
    add("--out", type=Path, required=True, metavar="DIR", help="for the model, the checkpoint and the log")
    add("--fine-tune", nargs="?", const="", metavar="MODEL", help="start from this model (default: the shipped one)")
    add("--steps", type=int, metavar="N", help="default: 12000, or 1000 to fine-tune")
    add("--batch", type=int, default=12, metavar="N", help="sequences of 6 s in a step, per process (default: 12)")
    add("--seed", type=int, default=0, metavar="N")
    add("--no-captions", action="store_true", help="train odometry alone, which needs no text model")
    add("--hold-out", nargs="+", default=[], metavar="SUBJECT", help="subjects of an index.csv to keep for scoring")
    add("--people-only", nargs="+", default=[], metavar="WORD", help="leave out G1 clips described with these words")
    parser.set_defaults(run=_train)


def _train(args: argparse.Namespace) -> None:
    import torch

    from g1_inertial_encoder.core.encoder.model import Encoder
    from g1_inertial_encoder.training.run import MODEL_FILE, TrainingSettings, claim_folder, train
    from g1_inertial_encoder.training.sources import read_takes

    fine_tuning = args.fine_tune is not None
    settings = TrainingSettings(
        steps=args.steps if args.steps is not None else 1000 if fine_tuning else 12000,
        rows=args.batch,
        learning_rate=TrainingSettings.learning_rate / (10 if fine_tuning else 1),
        seed=args.seed,
        init=str(Encoder(args.fine_tune).path.resolve()) if fine_tuning else None,
        captions=not args.no_captions,
        hold_out=tuple(args.hold_out),
        people_only=tuple(word.lower() for word in args.people_only),
    )
    if settings.steps < 1 or settings.rows < 1 or settings.seed < 0:
        raise InputError("give --steps and --batch of 1 or more, and a --seed of 0 or more")
    leader = os.environ.get("RANK", "0") == "0"
    if leader:
        claim_folder(args.out, args.data, settings)
    takes = read_takes(args.data)
    unknown = set(settings.hold_out) - {take.subject for take in takes}
    if unknown:
        raise InputError(f"the data has no subject {', '.join(sorted(unknown))}; see the subject column of index.csv")
    if "RANK" in os.environ:
        torch.distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    train(takes, settings, args.out)
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
    if leader:
        print(f"Wrote {args.out / MODEL_FILE}. Try it with: g1-inertial replay BAG --model {args.out / MODEL_FILE}")

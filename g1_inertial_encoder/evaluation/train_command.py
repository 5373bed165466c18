"""The `train` command."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from g1_inertial_encoder.bags.references.options import ReferenceOptions, add_reference_arguments
from g1_inertial_encoder.core.errors import InputError

if TYPE_CHECKING:
    from g1_inertial_encoder.training.run import TrainingSettings

_EXAMPLES = """examples:
  g1-inertial train motion retargeted bags --out runs/new      a new model; repeat the command to resume
  g1-inertial train my_bags --fine-tune --out runs/mine        adapt the shipped model to your robot
  torchrun --nproc-per-node 2 -m g1_inertial_encoder train ... on several devices"""


class _Defaults(NamedTuple):
    steps: int
    batch: int
    learning_rate: float


_DEFAULTS = {
    "encoder": _Defaults(20000, 12, 4e-3),
    "stance": _Defaults(7000, 64, 6e-3),
    "contacts": _Defaults(4000, 32, 6e-3),
}
_FINE_TUNING = _Defaults(300, 12, 4e-4)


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
    add("--network", choices=_DEFAULTS, default="encoder", help="which network to train (default: encoder)")
    steps = ", ".join(f"{defaults.steps} for {name}" for name, defaults in _DEFAULTS.items())
    add("--steps", type=int, metavar="N", help=f"default: {steps}, {_FINE_TUNING.steps} to fine-tune")
    add("--batch", type=int, metavar="N", help="sequences in a step, per process (default: 12 for the encoder)")
    add("--seed", type=int, default=0, metavar="N")
    add("--no-captions", action="store_true", help="train odometry alone, which needs no text model")
    add("--hold-out", nargs="+", default=[], metavar="SUBJECT", help="subjects of an index.csv to keep for scoring")
    add("--people-only", nargs="+", default=[], metavar="WORD", help="leave out G1 clips described with these words")
    add_reference_arguments(parser)
    parser.set_defaults(run=_train)


def _train(args: argparse.Namespace) -> None:
    from g1_inertial_encoder.training.run import claimed

    settings, is_leader = _settings(args), os.environ.get("RANK", "0") == "0"
    if not is_leader:
        _optimise(args, settings)
        return
    with claimed(args.out, args.data, settings):
        _optimise(args, settings)
    if settings.init and not _has_helped(args, Path(settings.init)):
        print(f"{args.out / 'encoder.onnx'} has not proved better. Keep the earlier model, or give more data.")
    else:
        print(f"Wrote {args.out / args.network}.onnx. Try it with: g1-inertial replay BAG --model {args.out}")


def _settings(args: argparse.Namespace) -> TrainingSettings:
    from g1_inertial_encoder.core.encoder.model import Encoder
    from g1_inertial_encoder.training.run import TrainingSettings

    fine_tuning = args.fine_tune is not None
    if fine_tuning and args.network != "encoder":
        raise InputError("only the encoder can be fine-tuned; leave out --fine-tune or --network")
    defaults = _FINE_TUNING if fine_tuning else _DEFAULTS[args.network]
    settings = TrainingSettings(
        steps=defaults.steps if args.steps is None else args.steps,
        rows=defaults.batch if args.batch is None else args.batch,
        learning_rate=defaults.learning_rate,
        seed=args.seed,
        init=str(Encoder(args.fine_tune).path.resolve()) if fine_tuning else None,
        captions=not args.no_captions,
        hold_out=tuple(args.hold_out),
        people_only=tuple(word.lower() for word in args.people_only),
    )
    if settings.steps < 1 or settings.rows < 1 or settings.seed < 0:
        raise InputError("give --steps and --batch of 1 or more, and a --seed of 0 or more")
    return settings


def _optimise(args: argparse.Namespace, settings: TrainingSettings) -> None:
    from g1_inertial_encoder.evaluation.fine_tuning import KEPT_BACK
    from g1_inertial_encoder.training.launching import train_network
    from g1_inertial_encoder.training.sources import read_takes

    takes = read_takes(args.data, options=ReferenceOptions.given_in(args), kept_back=KEPT_BACK * bool(settings.init))
    train_network(args.network, takes, settings, args.out)


def _has_helped(args: argparse.Namespace, first: Path) -> bool:
    from g1_inertial_encoder.bags.recording import read_recording
    from g1_inertial_encoder.evaluation.fine_tuning import compare_models
    from g1_inertial_encoder.training.sources import find_bags

    bags, options = [bag for path in args.data for bag in find_bags(path)], ReferenceOptions.given_in(args)
    return compare_models([read_recording(bag, options=options) for bag in bags], first, args.out / "encoder.onnx")

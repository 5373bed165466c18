"""The arguments of search, phrases, embed and worn."""

from __future__ import annotations

import argparse
from pathlib import Path

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.evaluation.commands import add_input_arguments, settings_of


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    search = subparsers.add_parser(
        "search",
        help="find the moments of a bag that match a description",
        description="List the 4 s windows of a bag whose motion best matches a few English words.",
    )
    search.add_argument("bag", type=Path, metavar="BAG", help="a rosbag's folder or file")
    search.add_argument("words", nargs="+", metavar="TEXT", help='such as "walks backwards"')
    search.add_argument("--top", type=int, default=5, metavar="N", help="how many to list (default: 5)")
    search.add_argument("--phrases", metavar="FILE", help="captions of your own, made by `g1-inertial phrases`")
    add_input_arguments(search)
    search.set_defaults(run=_search)

    phrases = subparsers.add_parser(
        "phrases",
        help="prepare captions of your own, without retraining",
        description="Embed your own phrases, for replay's --phrases and the node's parameter of that name.",
    )
    phrases.add_argument("text", type=Path, metavar="TEXT_FILE", help="English phrases, one a line")
    phrases.add_argument("--out", required=True, type=Path, metavar="JSON_FILE", help="the file to write")
    phrases.set_defaults(run=_phrases)

    embed = subparsers.add_parser(
        "embed",
        help="write the encoder's vectors for each window of a bag",
        description="Once a second, write the trunk's features and the language vector of the last 4 s, with their "
        "times, as the arrays start, end, features and language of a NumPy file.",
    )
    embed.add_argument("bag", type=Path, metavar="BAG", help="a rosbag's folder or file")
    embed.add_argument("--out", required=True, type=Path, metavar="FILE", help="to write, such as walk.npz")
    embed.add_argument("--overwrite", action="store_true", help="replace an earlier FILE")
    add_input_arguments(embed)
    embed.set_defaults(run=_embed)

    worn = subparsers.add_parser(
        "worn",
        help="track a person who wears IMUs",
        description="From a bag of worn IMUs, one of them on the lower back, write path.csv and captions.csv. The "
        "wearer stands still for 3 s and then walks, which shows how each sensor is mounted.",
    )
    worn.add_argument("bag", type=Path, metavar="BAG", help="a rosbag's folder or file")
    worn.add_argument("--out", required=True, type=Path, metavar="DIR", help="where the results go")
    worn.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    worn.add_argument(
        "--imu",
        action="append",
        default=[],
        metavar="SITE=TOPIC",
        help="once for each sensor, as in pelvis=/imu/data (default: the Imu topics that have a site in their name)",
    )
    worn.add_argument("--model", metavar="FILE", help="an encoder other than the shipped one")
    worn.add_argument("--phrases", metavar="FILE", help="captions of your own, made by `g1-inertial phrases`")
    worn.set_defaults(run=_worn)


def _worn(arguments: argparse.Namespace) -> None:
    from g1_inertial_encoder.evaluation.worn import track_bag

    track_bag(arguments.bag, arguments.out, arguments.imu, arguments.model, arguments.phrases, arguments.overwrite)


def _embed(arguments: argparse.Namespace) -> None:
    from g1_inertial_encoder.evaluation.embed import embed

    embed(arguments.bag, arguments.out, settings_of(arguments), arguments.overwrite)


def _search(arguments: argparse.Namespace) -> None:
    from g1_inertial_encoder.evaluation.search import as_table, search

    if arguments.top < 1:
        raise InputError(f"--top is {arguments.top}; give 1 or more")
    print(as_table(search(arguments.bag, " ".join(arguments.words), arguments.top, settings_of(arguments))))


def _phrases(arguments: argparse.Namespace) -> None:
    from g1_inertial_encoder.training.text import make_vocabulary

    if arguments.out.suffix.lower() != ".json":
        raise InputError(f"--out is {arguments.out}; give a name that ends in .json")
    vocabulary = make_vocabulary(arguments.text)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    arguments.out.write_text(vocabulary.to_json())
    print(f"Wrote {len(vocabulary.phrases)} phrases to {arguments.out}.")

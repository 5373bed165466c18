"""What a launch must know of the node's parameter file before it starts any node."""

from __future__ import annotations

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Iterator, Mapping

import yaml

from g1_inertial_encoder.ros.settings import NODE_NAME


def plays_bag(arguments: Mapping[str, str]) -> bool:
    """Whether these launch arguments give the node a bag, by themselves or in their parameter file."""
    if arguments.get("bag") or not arguments.get("params_file"):
        return bool(arguments.get("bag"))
    node = _absolute(arguments.get("namespace", ""), NODE_NAME)
    with Path(arguments["params_file"]).open("rb") as file:
        sections = _sections(yaml.safe_load(file), "")
    return any(parameters.get("bag") for pattern, parameters in sections if _matches(pattern, node))


def _sections(tree: Any, pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each set of parameters, with the pattern of the nodes that it is for. Namespaces may be nested keys."""
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters" and isinstance(branch, dict):
            yield pattern, branch
        else:
            yield from _sections(branch, _absolute(pattern, str(key)))


def _matches(pattern: str, node: str) -> bool:
    return fnmatchcase(node, pattern.replace("/**", "*"))


def _absolute(*parts: str) -> str:
    return "".join(f"/{part.strip('/')}" for part in parts if part.strip("/"))

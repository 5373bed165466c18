"""What the ablations and the scaling study share: the data, its split, and runs that resume."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Callable, Sequence

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.files import write_whole
from g1_inertial_encoder.training import scoring
from g1_inertial_encoder.training.examples import Example, make_example
from g1_inertial_encoder.training.network.encoder import Architecture, Network
from g1_inertial_encoder.training.run import TrainingSettings
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.sources import read_takes
from g1_inertial_encoder.training.takes import Take

TEST_SETS = {"recorded": "Bags", "g1": "G1 clips", "human": "People"}  # by their kind of take
ARCHITECTURE = Architecture(summary_width=8)  # the language head is not trained here, and has no say in velocity
PLOT_CONFIG = {"displaylogo": False, "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d", "toImage"]]}
_BAG_SECONDS = 30.0
_CLIP_SECONDS, _CLIPS = 6.0, 50


class Study:
    """Reads the data only when a run needs it, so that a finished study reports at once."""

    def __init__(
        self,
        data: Sequence[Path],
        validation: Sequence[Path],
        hold_out: Sequence[str],
        steps: int,
        rows: int,
        out: Path,
    ) -> None:
        if steps < 1 or rows < 1:
            raise InputError("give --steps and --batch of 1 or more")
        if not validation and not hold_out:
            raise InputError("there is nothing to score on; give --validation bags, --hold-out subjects, or both")
        self.data, self.out, self._validation = list(data), out, validation
        self.settings = TrainingSettings(
            steps, rows, captions=False, hold_out=tuple(hold_out), architecture=ARCHITECTURE
        )
        self._test_sets: dict[tuple[str, Variation], list[Example]] = {}
        for path in validation:
            if any(_holds(path, other) or _holds(other, path) for other in data):
                raise InputError(f"{path} is among the training data too; keep the validation bags apart")

    @cached_property
    def training_takes(self) -> list[Take]:
        return [take for take in read_takes(self.data) if self.settings.admits(take)]

    def errors(self, network: Network, variation: Variation, kinds: Sequence[str] = (*TEST_SETS,)) -> dict[str, float]:
        """The encoder's own AVE on each kind of test take that there is."""
        return {
            kind: scoring.velocity_error(examples, [scoring.encode(network, example)[0] for example in examples])
            for kind in kinds
            if (examples := self._test_set(kind, variation))
        }

    def result(self, name: str, run: Callable[[Path], dict]) -> dict:
        """What `run` gives for the folder of this name. It is called only until it has finished once."""
        file = self.out / name / "result.json"
        if not file.exists():
            self._claim_folder()
            print(f"Running {name}", file=sys.stderr)
            file.parent.mkdir(exist_ok=True)
            write_json(file, run(file.parent))
        return json.loads(file.read_text())

    def check_folder(self) -> None:
        """Refuse to mix another study into the folder."""
        if self._record.exists():
            before = json.loads(self._record.read_text())
            changed = ", ".join(name for name, value in self._recipe().items() if before.get(name) != value)
            if changed:
                raise InputError(f"{self.out} holds a study with other {changed}; repeat those, or give a new --out")

    @cached_property
    def _test_takes(self) -> list[Take]:
        held_out = read_takes(self.data, False, self.settings.hold_out)
        unknown = set(self.settings.hold_out) - {take.subject for take in held_out}
        if unknown:
            raise InputError(f"the data has no subject {', '.join(sorted(unknown))}; see index.csv")
        return held_out + read_takes(self._validation, False)

    def _test_set(self, kind: str, variation: Variation) -> list[Example]:
        """The start of every bag, or of a fixed sample of the clips."""
        if (kind, variation) not in self._test_sets:
            rng, takes = np.random.default_rng(0), [take for take in self._test_takes if take.kind == kind]
            if kind == "recorded":  # with no filter, nothing has taken the flex out of the joints
                seconds, sensed = _BAG_SECONDS, replace(variation, has_torque=False)
            else:
                seconds, sensed, takes = (
                    _CLIP_SECONDS,
                    variation,
                    [takes[i] for i in rng.permutation(len(takes))[:_CLIPS]],
                )
            self._test_sets[kind, variation] = [make_example(take, sensed, rng, 0.0, seconds) for take in takes]
        return self._test_sets[kind, variation]

    def _claim_folder(self) -> None:
        if not self._test_takes or not self.training_takes:  # known before any time is spent on training
            raise InputError("no usable motion is left to train on or to score on; give more, or hold out less")
        self.out.mkdir(parents=True, exist_ok=True)
        write_json(self._record, self._recipe())

    def _recipe(self) -> dict:
        paths = {"data": self.data, "validation": self._validation}
        named = {name: [str(path.resolve()) for path in given] for name, given in paths.items()}
        return json.loads(json.dumps({**named, **asdict(self.settings)}))

    @property
    def _record(self) -> Path:
        return self.out / "study.json"


def write_json(file: Path, content: dict) -> None:
    write_whole(file, json.dumps(content, indent=2).encode())


def _holds(folder: Path, path: Path) -> bool:
    return folder.resolve() in (path.resolve(), *path.resolve().parents)

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import walker

from g1_inertial_encoder.cli import main
from g1_inertial_encoder.core.encoder.model import TOKEN_INPUTS
from g1_inertial_encoder.core.encoder.transport import AXES, RATE, RELATIVE_POSITION, RELATIVE_VELOCITY
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.training import scoring
from g1_inertial_encoder.training.examples import make_example
from g1_inertial_encoder.training.network.encoder import Architecture, Network
from g1_inertial_encoder.training.network.views import VIEWS
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.sources import read_takes
from g1_inertial_encoder.training.study.ablations import ABLATIONS
from g1_inertial_encoder.training.trainer import Trainer

BAG = share_path("sample", "walk")


@pytest.fixture(scope="module")
def take():
    return read_takes([BAG])[0]


def example_of(take, seconds=3, **variation):
    return make_example(take, Variation(**variation), np.random.default_rng(0), 3, seconds)


def study(name, folder, *options):
    return main(["study", name, *map(str, [folder, "--out", folder.parent / "out", "--batch", 1, *options])])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "people").mkdir()
    for name, speed in (("slow", 0.6), ("brisk", 1.1)):
        (tmp_path / "people" / f"{name}.bvh").write_text(walker.bvh_text(*walker.walk(speed)))
    return tmp_path / "people"


@pytest.mark.parametrize(
    "name, hidden",
    [
        ("pelvis", np.s_[..., 1:]),
        ("imus", np.s_[..., [RELATIVE_POSITION, RELATIVE_VELOCITY], :]),
        ("joints", np.s_[..., RELATIVE_POSITION:, 1:]),
    ],
)
def test_what_an_ablation_hides_has_no_say_in_the_velocity(take, name, hidden):
    example, changed = example_of(take), example_of(take)
    changed.token[hidden] += 1
    for architecture, blind in (ABLATIONS[name].architecture, True), (ABLATIONS["full"].architecture, False):
        network = Network(architecture)
        before, after = (scoring.encode(network, each)[0] for each in (example, changed))
        assert np.allclose(before, after, atol=1e-5) == blind


def test_own_axes_and_joint_turns_do_not_depend_on_the_frame_of_the_token(take):
    example = example_of(take)
    token, present = torch.tensor(example.token)[None], torch.tensor(example.present)[None]
    for view in "imus", "joints":
        seen = VIEWS[view](token, present)[0]
        torch.testing.assert_close(VIEWS[view](token.roll(1, dims=3), present)[0], seen)
    pelvis = example.token[5, 2, :, :, 0]
    np.testing.assert_allclose(seen[0, 5, 2, :, RATE:, 0], pelvis[:, AXES].T @ pelvis[:, RATE:], atol=1e-5)


@pytest.mark.parametrize("alternating", [True, False])
def test_scoring_in_parts_equals_one_pass_so_no_block_sees_the_future(take, alternating):
    example, network = example_of(take, 10), Network(Architecture(width=16, alternating=alternating)).eval()
    with torch.no_grad():
        whole = network(*[torch.tensor(getattr(example, name))[None] for name in TOKEN_INPUTS])
    assert len(example) > 64
    np.testing.assert_allclose(scoring.encode(network, example)[0], whole.velocities[-1][0], atol=1e-3)


def test_counted_tokens_equal_timed_ones_only_at_their_own_rate(take):
    np.testing.assert_allclose(example_of(take, samples_per_token=25).token, example_of(take).token, atol=1e-3)
    assert (len(example_of(take, rate=400)), len(example_of(take, rate=400, samples_per_token=25))) == (23, 47)


def test_a_smaller_share_of_the_data_lies_within_a_larger_one():
    takes = [type("Take", (), {"kind": kind})() for kind in ["human", "g1"] * 64]
    quarter, sixteenth = (set(ABLATIONS[name].select(takes)) for name in ("data_4", "data_16"))
    assert (len(quarter), len(sixteenth)) == (32, 8) and sixteenth < quarter
    assert {take.kind for take in replace(ABLATIONS["people"], share=0.5).select(takes)} == {"human"}


def test_every_ablation_runs_and_an_interrupted_study_resumes(folder, monkeypatch, capsys):
    options, learn, steps = ("--validation", BAG, "--hold-out", "slow", "--seeds", 2, "--steps"), Trainer.learn, []

    def interrupted_once(trainer, batch):
        steps.append(trainer.step)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return learn(trainer, batch)

    monkeypatch.setattr(Trainer, "learn", interrupted_once)
    assert study("ablations", folder, *options, 2) == 130
    assert study("ablations", folder, *options, 2) == 0
    assert steps[:6] == [0, 1, 0, 1, 1, 0]
    printed = capsys.readouterr().out
    assert all(ablation.label in printed for ablation in ABLATIONS.values()) and "500 Hz" in printed
    errors = {
        run.parent.name: json.loads(run.read_text())["errors"] for run in (folder.parent / "out").glob("*/result.json")
    }
    assert errors.pop("humanoid_0") == {}  # there is no such data
    assert len({errors[f"{name}_0"]["recorded"] for name in ("full", "pelvis", "joints", "imus", "global")}) == 5

    assert study("ablations", folder, *options, 3) == 1
    assert "holds a study with other steps" in capsys.readouterr().err


def test_scaling_fits_five_sizes_and_admits_that_a_few_steps_determine_nothing(folder, capsys):
    assert study("scaling", folder, "--hold-out", "slow", "--steps", 8, "--widths", 16, 20, 24, 28, 32) == 0
    printed = capsys.readouterr().out
    assert "N_opt" in printed and "does not determine" in printed
    assert "Parameters N" in (folder.parent / "out" / "scaling.html").read_text("utf-8")


@pytest.mark.parametrize(
    "name, options, cause",
    [
        ("ablations", [], "nothing to score on"),
        ("ablations", ["--hold-out", "nobody"], "no subject nobody"),
        ("ablations", ["--hold-out", "slow", "brisk"], "no usable motion"),
        ("ablations", ["--hold-out", "slow", "--only", "legs"], "no_simulation"),
        ("ablations", ["--validation", "/"], "among the training data"),
        ("scaling", ["--hold-out", "slow", "--widths", 8, 16], "5 or more"),
        ("scaling", ["--hold-out", "slow", "--steps", 2], "--steps of 8"),
    ],
)
def test_a_study_that_cannot_work_is_refused_before_it_trains(folder, capsys, name, options, cause):
    assert study(name, folder, *options) == 1
    assert cause in capsys.readouterr().err and not (folder.parent / "out").exists()

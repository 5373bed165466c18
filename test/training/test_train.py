import json
import subprocess
import sys

import pytest
import torch
import walker
from bag_files import reference_rows, rows_of, truth_of, walk_rows, write_bag
from gait import gait
from robot_messages import STANDARD_BAG, joint_state, lowstate_stream, walk

from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.bags.topics import TYPES
from g1_inertial_encoder.cli import main
from g1_inertial_encoder.core.encoder.model import Encoder
from g1_inertial_encoder.core.encoder.onnx_file import model_path
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.training import export
from g1_inertial_encoder.training.trainer import Trainer

BAG = share_path("sample", "walk")


def train(*words):
    return main(["train", *map(str, words)])


def replayed(model, folder):
    assert main(["replay", str(BAG), "--model", str(model), "--out", str(folder), "--overwrite"]) == 0
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture
def people(tmp_path):
    folder = tmp_path / "people"
    folder.mkdir()
    for name, speed in (("slow", 0.6), ("brisk", 1.1)):
        (folder / f"{name}.bvh").write_text(walker.bvh_text(*walker.walk(speed)))
    (folder / "index.csv").write_text("file,subject,description\nslow.bvh,a,slow walk\nbrisk.bvh,b,brisk walk\n")
    return folder


def test_a_short_training_on_people_a_g1_and_a_bag_learns_odometry(people, tmp_path):
    assert main(["retarget", str(people), "--out", str(tmp_path / "g1"), "--jobs", "1"]) == 0
    for steps in (1, 200):
        assert train(people, tmp_path / "g1", BAG, "--out", tmp_path / str(steps), "--steps", steps, "--batch", 2) == 0
    untrained, trained = (replayed(tmp_path / str(steps) / "encoder.onnx", tmp_path / "out") for steps in (1, 200))
    assert trained["encoder_ave"] < min(0.05, untrained["encoder_ave"] / 10)
    assert trained["ave"] < min(0.05, untrained["ave"])  # the stance network makes up for much of a poor encoder
    assert "walking forward" in (tmp_path / "out" / "captions.csv").read_text()


def test_an_interrupted_run_goes_on_from_its_checkpoint(people, tmp_path, monkeypatch, capsys):
    words, learn, steps = (people, "--out", tmp_path / "run", "--batch", 1, "--no-captions"), Trainer.learn, []

    def interrupted_once(trainer, batch):
        steps.append(trainer.step)
        if steps == [0, 1, 2]:
            raise KeyboardInterrupt
        return learn(trainer, batch)

    monkeypatch.setattr(Trainer, "learn", interrupted_once)
    assert train(*words, "--steps", 4) == 130
    assert train(*words, "--steps", 4) == 0
    assert steps == [0, 1, 2, 2, 3]
    assert train(*words, "--steps", 9) == 1
    assert "holds a run with other steps" in capsys.readouterr().err


def test_a_second_run_into_the_folder_is_refused_and_an_interrupted_export_is_made_again(people, tmp_path, monkeypatch):
    words, codes = (people, "--out", tmp_path / "run", "--batch", 1, "--steps", 1, "--no-captions"), []

    def interrupted(*_):
        codes.append(train(*words))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(export, "export", interrupted)
        assert train(*words) == 130 and codes == [1]
    assert train(*words) == 0 and (tmp_path / "run" / "encoder.onnx").exists()


def test_fine_tuning_starts_from_the_shipped_model_and_compares_the_two(tmp_path, capsys):
    assert train(BAG, "--fine-tune", "--out", tmp_path / "run", "--steps", 5, "--batch", 1) == 0
    shown = capsys.readouterr().out
    before, after = (float(shown.partition(name)[2].split()[1]) for name in ("Before", "Fine-tuned"))
    assert 0 < before < 0.02 and (after < before or "has not proved better" in shown)
    (shipped, _), (tuned, _) = export.load(model_path("encoder")), export.load(tmp_path / "run" / "encoder.onnx")
    assert 0 < (tuned.site_codes - shipped.site_codes).abs().max() < 0.01
    assert Encoder(tmp_path / "run" / "encoder.onnx").metadata["vocabulary"] == Encoder().metadata["vocabulary"]


@pytest.mark.parametrize("network", ["stance", "contacts"])
def test_the_small_networks_train_and_run_beside_the_shipped_ones(people, tmp_path, network):
    assert main(["retarget", str(people), "--out", str(tmp_path / "g1"), "--jobs", "1"]) == 0
    feet, stream = ["left_foot", "right_foot"], walk()
    contacts = [
        (
            "/ground_truth/contacts",
            TYPES["joint_states"],
            joint_state(stamp, feet, [time % 1 < 0.6, time % 1 > 0.4]),
            stamp,
        )
        for stamp, time in zip(stream.stamp, stream.time)
    ]
    rows = rows_of(lowstate_stream(stream, arrivals=stream.stamp)) + reference_rows(
        read_recording(STANDARD_BAG).reference
    )
    bag = write_bag(tmp_path / "bag", rows + contacts)
    assert train(tmp_path / "g1", bag, "--network", network, "--out", tmp_path / "run", "--steps", 3, "--batch", 2) == 0
    assert [file.name for file in (tmp_path / "run").glob("*.onnx")] == [f"{network}.onnx"]
    assert main(["replay", str(BAG), "--out", str(tmp_path / "shipped")]) == 0
    assert replayed(tmp_path / "run", tmp_path / "out")["ave"] < 1
    assert len({(tmp_path / name / "odometry.csv").read_text() for name in ("shipped", "out")}) == 2


def test_two_processes_train_one_model_under_torchrun(people, tmp_path):
    words = ["train", str(people), "--steps", "3", "--batch", "1", "--no-captions", "--out"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    loopback = ["env", "GLOO_SOCKET_IFNAME=lo"]
    command = [*loopback, *launcher, "--nproc-per-node", "2", "-m", "g1_inertial_encoder", *words, tmp_path / "two"]
    subprocess.run(command, check=True, timeout=300)
    assert main([*words, str(tmp_path / "one")]) == 0
    two, one = (export.load(tmp_path / name / "encoder.onnx")[0].site_codes for name in ("two", "one"))
    # The same start and the same first process, so the difference is the second one's gradients.
    assert torch.allclose(two, one, atol=0.01) and not torch.equal(two, one)


def test_what_cannot_be_learned_from_is_refused(people, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    write_bag(tmp_path / "blind", rows_of(lowstate_stream(walk())))
    poses = reference_rows(truth_of(gait(), rate=10), "PoseStamped")
    write_bag(tmp_path / "slow", walk_rows(gait().samples()) + poses)
    for data, options, message in [
        (tmp_path / "empty", [], "holds nothing to learn from"),
        (tmp_path / "blind", [], "has no reference"),
        (tmp_path / "slow", [], "too slow"),
        (people, ["--hold-out", "c"], "no subject c"),
        (people, ["--hold-out", "a", "b"], "no usable motion is left"),
    ]:
        assert train(data, "--out", tmp_path / "run", *options) == 1
        assert message in capsys.readouterr().err

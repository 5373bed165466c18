import signal
import subprocess
import sys
from pathlib import Path

import pytest
from bag_files import rows_of, write_bag
from robot_messages import STANDARD_BAG, START, imu_stream, lowstate_stream, wiggle

from g1_inertial_encoder.cli import main
from g1_inertial_encoder.evaluation.outputs import PoseFiles


def test_help_names_the_commands_and_imports_nothing_heavy():
    call = [sys.executable, "-X", "importtime", "-m", "g1_inertial_encoder", "--help"]
    done = subprocess.run(call, capture_output=True, text=True, check=True)
    assert all(command in done.stdout for command in ("replay", "node", "check")) and "numpy" not in done.stderr


@pytest.mark.parametrize(
    "words, cause",
    [
        (["absent"], "no bag at absent"),
        ([STANDARD_BAG, "--body", "g2"], "g1_29dof"),
        ([STANDARD_BAG, "--rate", "0"], "rate"),
        ([STANDARD_BAG, "--reference", "absent.tum"], "absent.tum"),
        ([STANDARD_BAG, "--reference", "/absent"], "/ground_truth"),
        ([STANDARD_BAG, "--reference-link", "tail"], "torso_link"),
    ],
)
def test_an_expected_failure_is_one_line(tmp_path, capsys, words, cause):
    assert main(["replay", *map(str, words), "--out", str(tmp_path)]) == 1
    error = capsys.readouterr().err
    assert error.count("\n") == 1 and cause in error and not list(tmp_path.iterdir())


def test_several_bags_give_one_table_even_if_one_is_refused(tmp_path, capsys):
    slow = write_bag(tmp_path / "a|b\nc", rows_of(lowstate_stream(wiggle(rate=20))))
    (tmp_path / "good").symlink_to(STANDARD_BAG)
    assert main(["replay", str(slow), str(tmp_path / "good"), "--out", str(tmp_path / "out")]) == 1
    printed = capsys.readouterr()
    header, _, refused, good = printed.out.splitlines()
    assert (
        "Coverage" in header
        and "Status" in header
        and r"a\|b c" in refused
        and "refused" in refused
        and "0.0" in good
        and "20 Hz" in printed.err
    )
    assert (tmp_path / "out" / "table.md").read_text() == printed.out and (tmp_path / "out/good/report.html").exists()


def test_a_replay_that_is_terminated_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(PoseFiles, "write", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert main(["replay", str(STANDARD_BAG), "--out", str(tmp_path)]) == 130 and not list(tmp_path.iterdir())


def test_a_full_disk_names_its_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(PoseFiles, "write", lambda *_: Path("/dev/full").write_text("a"))
    assert main(["replay", str(STANDARD_BAG), "--out", str(tmp_path / "out")]) == 1
    assert capsys.readouterr().err == f"g1-inertial: {tmp_path}: No space left on device\n"


def test_offset_finds_the_lidars_clock(tmp_path, capsys):
    lidar = rows_of(imu_stream(wiggle(), clock=START - 1620, frame="livox_frame"), imu="/livox/imu")
    assert main(["offset", str(write_bag(tmp_path / "bag", rows_of(lowstate_stream(wiggle())) + lidar))]) == 0
    assert capsys.readouterr().out == "/livox/imu: stamp_offset:=-1620.0005\n"


@pytest.mark.parametrize("has_rosbags", [True, False])
def test_check_passes(capsys, monkeypatch, has_rosbags):
    if not has_rosbags:
        monkeypatch.setitem(sys.modules, "rosbags", None)
    assert main(["check"]) == 0
    printed = capsys.readouterr().out
    assert "onnxruntime" in printed and ("walking" if has_rosbags else "standing") in printed

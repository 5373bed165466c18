import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bag_files import walk_rows, write_bag
from gait import gait
from squats import BODY

from g1_inertial_encoder import Estimator, InertialError, Odometry
from g1_inertial_encoder.cli import main
from g1_inertial_encoder.core.filter.learned import read_learned
from g1_inertial_encoder.evaluation.calibrate import _Quantity

WALK = gait(26, start=5)
GYRO_BIAS, KNEE = np.array([0.004, -0.003, 0.01]), BODY.joint_names.index("left_knee_joint")
STORED = Path(__file__).parents[1] / "data" / "format1" / "calibration.json"


def sensed(walk):
    samples = walk.samples()
    samples.gyro += GYRO_BIAS
    samples.joints += 0.001 * samples.torque
    return samples


def calibrate(folder, samples):
    return main(["calibrate", str(write_bag(folder / "bag", walk_rows(samples))), "--out", str(folder / "robot.json")])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrate")
    assert calibrate(folder, sensed(WALK)) == 0
    return folder / "robot.json"


def test_a_sound_robot_gets_a_verdict_a_table_and_a_file(tmp_path, capsys):
    assert calibrate(tmp_path, sensed(WALK)) == 0
    shown = capsys.readouterr().out
    assert re.search("Verdict: .*wiring .* sound", shown)
    assert all(name in shown for name in ("zeros", "Flex", "Backlash", "mounting", "delay", "Gyro bias", "Stream"))
    entries = json.loads((tmp_path / "robot.json").read_text())
    assert (entries["format"], entries["body"]) == (1, "g1_29dof")
    np.testing.assert_allclose(entries["gyro_bias"], GYRO_BIAS, atol=5e-4)
    assert entries["flex"][KNEE] == pytest.approx(0.001, abs=3e-4)
    assert main(["calibrate", str(tmp_path / "bag"), "--out", str(tmp_path / "robot.json")]) == 1


def test_missing_motion_and_unusual_values_are_named(tmp_path, capsys):
    samples = sensed(WALK)[:900]
    samples.gyro[:, 2] += 0.03
    assert calibrate(tmp_path, samples) == 0
    shown = capsys.readouterr().out
    assert "15 s of walking and 5 s of turning" in shown and "UNUSUAL" in shown.partition("Gyro bias")[2][:60]
    assert "Use it" not in shown and "--overwrite" in shown


@pytest.mark.parametrize(
    ("play", "shown"),
    [
        ((-0.5, 0.2), ["knee", "usual", "0.20"]),
        ((-0.5, -0.2), ["hip", "none found", "0.00"]),
        ((-4, 1), ["hip", "UNUSUAL", "-4.00"]),
    ],
)
def test_a_negative_backlash_is_not_shown_as_usual_play(play, shown):
    backlash = _Quantity("Backlash", "°", 1, np.array(play), np.full(2, 0.1), np.ones(2), ["hip", "knee"])
    assert backlash.row()[1:4] == shown


def test_a_wiring_fault_gets_its_diagnosis_and_no_file(tmp_path, capsys):
    samples = sensed(WALK)
    samples.gyro[:, :2] *= -1
    assert calibrate(tmp_path, samples) == 1 and not (tmp_path / "robot.json").exists()
    assert "gyro" in capsys.readouterr().err


def test_a_later_run_starts_better_from_the_file(saved):
    later = gait(8, speed=0.7, turn_rate=0.0)
    samples = replace(sensed(later), orientation=0 * later.samples().orientation)
    cold, warm = (later.pose_errors(Estimator(BODY, calibration=file).update(samples))[1] for file in (None, saved))
    assert abs(warm[-1]) < 0.5 * abs(cold[-1])  # of the heading


def test_a_file_that_the_data_contradicts_is_named_and_outgrown(saved):
    wrong = replace(read_learned(saved), gyro_bias=GYRO_BIAS + [0.01, 0, -0.02])
    for start, is_contradicted in ((saved, False), (wrong, True)):
        estimator = Estimator(BODY, calibration=start)
        estimator.update(sensed(WALK)[:2400])
        assert any("contradicts" in warning for warning in estimator.warnings) == is_contradicted
        np.testing.assert_allclose(estimator.gyro_bias, GYRO_BIAS, atol=1e-3)


def test_a_file_of_another_body_or_no_calibration_at_all_is_refused(saved, tmp_path):
    with pytest.raises(InertialError, match="is of a g1_29dof"):
        Odometry("g1_23dof", calibration=saved)
    for text in ("", "[]", '{"format": 1}', saved.read_text().replace('"format": 1', '"format": 2')):
        (tmp_path / "bad.json").write_text(text)
        with pytest.raises(InertialError, match="bad.json"):
            Odometry(calibration=tmp_path / "bad.json")


def test_a_file_of_format_1_still_opens_whole():
    entries, estimator = json.loads(STORED.read_text()), Estimator(BODY, calibration=STORED)
    estimator.update(WALK.samples()[:4])
    np.testing.assert_allclose(estimator.calibration.zeros, entries["zeros"], atol=1e-4)
    np.testing.assert_allclose(estimator.gyro_bias, entries["gyro_bias"], atol=1e-4)

import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from bag_files import reference_rows, rows_of, walk_rows, write_bag
from gait import gait
from robot_messages import STANDARD_BAG, START, later, lowstate_stream, walk
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.core.encoder.captions import Caption
from g1_inertial_encoder.core.errors import InertialError, InputError
from g1_inertial_encoder.evaluation.outputs import RESULTS, PoseFiles, write_captions
from g1_inertial_encoder.evaluation.replay import replay
from g1_inertial_encoder.evaluation.settings import ReplaySettings

STREAM = lowstate_stream(walk(), arrivals=walk().stamp)
TRUTH = read_recording(STANDARD_BAG).reference


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    out = tmp_path_factory.mktemp("replay") / "deep" / "out"
    return replay(STANDARD_BAG, out), out


def replayed(tmp_path, rows, **settings):
    return replay(write_bag(tmp_path / "bag", rows), tmp_path / "out", ReplaySettings(**settings))


def test_the_files_hold_the_same_poses_at_100_hz(result):
    summary, out = result
    assert sorted(file.name for file in out.iterdir()) == sorted(RESULTS)
    table = np.genfromtxt(out / "odometry.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert ",".join(table.dtype.names).startswith("stamp,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,var_vx,var_vy,var_vz")
    assert np.diff(table["stamp"]).mean() == pytest.approx(0.01, 0.01) and table["stamp"][0] < START + 1
    assert (table["status"][0], table["status"][-1]) == ("initialising", "ok")
    np.testing.assert_array_equal(np.loadtxt(out / "trajectory.tum").T, [table[name] for name in table.dtype.names[:8]])
    assert json.loads((out / "summary.json").read_text())["ave"] == summary["ave"] < 0.15
    assert {"ate_gt", "ate_pred", "ate", "encoder_ave"} <= set(summary) and not summary["warnings"]


def test_the_report_loads_nothing_from_elsewhere(result):
    summary, out = result
    page = (out / "report.html").read_text("utf-8")
    assert f"{summary['ave']:.3f} m/s" in page
    assert not re.search("<script[^>]* src|<link|<img", re.sub("(?s)(<script[^>]*>).*?</script>", r"\1", page))


def test_cutting_the_end_off_a_bag_changes_nothing_before_the_cut(tmp_path):
    for name, stream in (("whole", STREAM), ("part", STREAM[:777])):
        replay(write_bag(tmp_path / name, rows_of(stream)), tmp_path / f"{name}-out")
    whole, part = (np.loadtxt(tmp_path / f"{name}-out" / "trajectory.tum") for name in ("whole", "part"))
    np.testing.assert_allclose(part, whole[: len(part)], atol=2e-6, rtol=0)


def test_results_are_kept_unless_asked_and_a_refusal_leaves_nothing(tmp_path):
    bad = write_bag(tmp_path / "bad", rows_of(STREAM[:800] + lowstate_stream(walk()[800:], mode_pr=1)))
    with pytest.raises(InputError, match="mode_pr"):
        replay(bad, tmp_path / "out")
    assert [file.name for file in tmp_path.iterdir()] == ["bad"]

    (tmp_path / "odometry.csv").write_text("precious")
    with pytest.raises(InertialError, match="--overwrite"):
        replay(STANDARD_BAG, tmp_path)
    with pytest.raises(InputError):
        replay(bad, tmp_path, overwrite=True)
    assert (tmp_path / "odometry.csv").read_text() == "precious"
    replay(STANDARD_BAG, tmp_path, overwrite=True)
    assert (tmp_path / "odometry.csv").read_text().startswith("stamp")


def test_a_run_that_finishes_second_does_not_replace_the_first(tmp_path, monkeypatch):
    monkeypatch.setattr(PoseFiles, "write", lambda *_: (tmp_path / "summary.json").write_text("the other's"))
    with pytest.raises(InertialError, match="--overwrite"):
        replay(STANDARD_BAG, tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["the other's"]


def test_a_bag_that_is_too_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="at least a second"):
        replayed(tmp_path, rows_of(STREAM[:5]))


def test_names_and_captions_stay_text(tmp_path):
    replay(write_bag(tmp_path / "<b>walk", rows_of(STREAM[:400], lowstate="/<i>state")), tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;walk" in page and "<b>walk" not in page and "<i>state" not in page

    write_captions(tmp_path / "captions.csv", [Caption(1, 2, text, 0.5, None) for text in ('walks, "fast"', "=1+1")])
    rows = csv.DictReader((tmp_path / "captions.csv").read_text().splitlines())
    assert [row["text"] for row in rows] == ['walks, "fast"', "'=1+1"]


def test_the_offset_of_a_tum_file_on_its_own_clock_is_found(tmp_path, result):
    np.savetxt(tmp_path / "mocap.tum", np.c_[TRUTH.stamp - START, TRUTH.position, TRUTH.orientation])
    settings = ReplaySettings(reference=str(tmp_path / "mocap.tum"))
    with pytest.raises(InputError, match="covers too little"):
        replay(STANDARD_BAG, tmp_path, replace(settings, reference_offset=0.0))
    summary = replay(STANDARD_BAG, tmp_path, settings)
    assert summary["reference"]["offset"] == pytest.approx(START, abs=0.005)
    assert summary["ate"] == pytest.approx(result[0]["ate"], abs=0.01)


def test_a_reference_topic_on_another_clock_is_moved_with_a_warning(tmp_path, result):
    summary = replayed(tmp_path, rows_of(STREAM) + reference_rows(TRUTH, clock=START - 1620))
    assert summary["reference"]["offset"] == pytest.approx(1620, abs=0.003)
    assert "stamps were moved" in summary["warnings"][0] and summary["ave"] == pytest.approx(result[0]["ave"], abs=0.01)


def test_a_reference_with_its_quaternions_in_another_order_is_not_scored(tmp_path):
    flipped = replace(TRUTH, orientation=np.roll(TRUTH.orientation, 1, axis=1))
    summary = replayed(tmp_path, rows_of(STREAM) + reference_rows(flipped))
    assert "ave" not in summary and "not scored" in summary["warnings"][0]


def test_the_way_that_was_walked_is_given_without_a_reference(tmp_path):
    walk = gait()
    summary = replayed(tmp_path, walk_rows(walk.samples()))
    ends = walk.truth(np.array([0, 8.0]))
    first, last = ends.attitude.as_euler("ZYX")[:, 0]
    way = Rotation.from_euler("z", -first).apply(ends.position[1] - ends.position[0])
    travel = summary["travel"]
    np.testing.assert_allclose([travel["ahead"], travel["left"], travel["up"]], way, atol=0.06)
    assert (travel["heading"] - np.degrees(last - first) + 1) % 360 < 2 and abs(travel["distance"] - 4) < 0.1
    assert summary["verdict"]["grade"] == "good"


def test_time_without_data_counts_as_lost_and_not_as_distance(tmp_path):
    summary = replayed(tmp_path, walk_rows(gait().samples()[np.r_[:600, 1000:1600]]))
    assert summary["status"]["lost"] == pytest.approx(0.25, abs=0.01) and sum(summary["status"].values()) > 0.999
    gap = next(span for span in summary["spans"] if span["reason"] == "no data came")
    assert (gap["start"], gap["end"]) == pytest.approx((3, 5), abs=0.02)
    assert summary["travel"]["distance"] == pytest.approx(3, abs=0.15) and summary["verdict"]["grade"] != "good"


def test_only_the_first_lap_of_a_recorded_loop_is_scored(tmp_path):
    summary = replayed(tmp_path, rows_of(STREAM + later(STREAM, 6)) + reference_rows(TRUTH))
    assert summary["health"]["restarts"] == 1 and summary["reference"]["share"] < 0.51 and summary["ate"] < 0.5


def test_standing_alone_gets_no_good_verdict(tmp_path):
    summary = replayed(tmp_path, walk_rows(gait(8, start=np.inf).samples()))
    assert summary["motion"]["standing"] > 4 and "moved too little" in summary["verdict"]["text"]

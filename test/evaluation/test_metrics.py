from dataclasses import replace

import numpy as np
import pytest
from bag_files import circle, truth_of
from gait import gait
from robot_messages import START
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.references.reference import Reference
from g1_inertial_encoder.evaluation import metrics
from g1_inertial_encoder.evaluation.pairing import pair
from g1_inertial_encoder.evaluation.track import Track

TRUTH = circle(20, speed=1, turning=0.1)
TIME = TRUTH.stamp - START


def score(track, truth, start, own=None):
    return metrics.score(pair(track, truth), start, own)


def track_of(path, velocity_error=(0, 0, 0), gyro_error=0.0):
    """`path` as an estimate in an odom frame of its own."""
    turn, ones = Rotation.from_euler("z", 2), np.ones((len(path), 1))
    position, orientation = turn.apply(path.position) + 5, (turn * Rotation.from_quat(path.orientation)).as_quat()
    rate, variance = ones * [0, 0, 0.1 + gyro_error], ones * [1e-4] * 6
    velocity = path.velocity + velocity_error
    return Track(
        path.stamp, position, orientation, velocity, rate, variance[:, :3], variance, ones * [1, 1], ones[:, 0]
    )


def test_a_perfect_estimate_has_no_error():
    figures = score(track_of(TRUTH), TRUTH, START)
    assert figures.pop("coverage") == 100 and figures.pop("distance") == pytest.approx(20, abs=0.03)
    assert max(map(abs, figures.values())) < 1e-4


def test_a_constant_velocity_error_grows_linearly_after_the_first_second():
    own = np.c_[TRUTH.stamp, TRUTH.velocity + [0, 0, 0.2]][::12]
    figures = score(track_of(TRUTH, [0, 0, 0.1]), TRUTH, START, own)
    expected = np.sqrt(np.mean((0.1 * (TIME - 1).clip(0)) ** 2))
    assert (figures["ave"], figures["encoder_ave"], figures["coverage"]) == pytest.approx((0.1, 0.2, 200 / 3))
    assert [figures["ate_gt"], figures["ate_pred"], figures["encoder_ate_gt"] / 2] == pytest.approx(
        [expected] * 3, 0.01
    )


def test_a_gyro_error_shows_in_ate_pred_alone():
    figures = score(track_of(TRUTH, gyro_error=0.01), TRUTH, START)
    apart = np.linalg.norm(circle(20, 1, 0.11).position - TRUTH.position, axis=1)
    assert figures["ate_pred"] == pytest.approx(np.sqrt(np.mean(apart**2)), 0.01) and figures["ate_gt"] < 1e-9


def test_a_path_that_is_too_long_turns_too_far_and_climbs():
    path = circle(20, speed=1.02, turning=0.101)
    assert score(track_of(path), TRUTH, START)["relative_error"] == pytest.approx(0.02, 0.02)
    figures = score(track_of(replace(path, position=TRUTH.position + np.outer(TIME, [0, 0, 0.01]))), TRUTH, START)
    assert [figures["height_drift"], figures["drift"]] == pytest.approx([0.2, 1], 0.01)
    assert figures["heading_drift"] == pytest.approx(np.degrees(0.02), 0.01)


def test_a_robot_that_stays_put_has_no_error_per_distance():
    still = circle(20, speed=0.001)
    assert not {"drift", "relative_error"} & set(score(track_of(still), still, START))


def test_ate_agrees_with_evo():
    ape, trajectory = pytest.importorskip("evo.core.metrics"), pytest.importorskip("evo.core.trajectory")
    track = track_of(circle(20, speed=1.03, turning=0.11))
    truth, estimate = (
        trajectory.PoseTrajectory3D(path.position, np.roll(path.orientation, 1, axis=1), path.stamp)
        for path in (TRUTH, track)
    )
    estimate.align_origin(truth)
    error = ape.APE(ape.PoseRelation.translation_part)
    error.process_data((truth, estimate))
    assert score(track, TRUTH, START)["ate"] == pytest.approx(error.get_statistic(ape.StatisticsType.rmse))


def test_a_hole_in_the_reference_adds_neither_error_nor_distance():
    track = track_of(TRUTH, [0, 0, 0.01])
    whole, holed = score(track, TRUTH, START), score(track, TRUTH[np.r_[:800, 900:2000]], START)
    assert holed["ate_pred"] <= whole["ate_pred"] and holed["distance"] == pytest.approx(19, abs=0.05)


def test_a_slow_reference_is_compared_at_its_own_bandwidth():
    truth = truth_of(gait())
    slow = Reference.of(truth.stamp[::10], truth.position[::10], truth.attitude[::10])
    assert np.linalg.norm(slow.velocity - truth.velocity[::10], axis=1).mean() > 0.02
    assert metrics.score(pair(track_of(truth), slow, span=0.2), START)["ave"] < 0.001

from dataclasses import replace

import numpy as np
import pytest
from bag_files import circle
from robot_messages import START
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.reference import Reference
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.evaluation.metrics import score
from g1_inertial_encoder.evaluation.time_offset import estimate_offset
from g1_inertial_encoder.evaluation.track import Track

TRUTH = circle(20, speed=1, turning=0.1)
TIME = TRUTH.stamp - START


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


def swaying(seed):
    turns = np.convolve(np.random.default_rng(seed).normal(size=len(TIME)), np.hanning(40), "same")
    return replace(TRUTH, orientation=Rotation.from_rotvec(np.outer(turns, [0.01, 0.02, 0])).as_quat())


@pytest.mark.parametrize("offset", [0.0123, -1620.4567, START])
def test_the_offset_of_another_clock_is_found_in_any_axes(offset):
    part = swaying(0)[300:1500:2]
    mounted = Rotation.from_quat(part.orientation) * Rotation.from_rotvec([1, 2, 0])
    other = Reference.of(part.stamp - offset, part.position, mounted.as_quat())
    assert estimate_offset(other, swaying(0)) == pytest.approx(offset, abs=0.002)


def test_another_motion_has_no_offset():
    with pytest.raises(InputError, match="at any offset"):
        estimate_offset(swaying(1), swaying(0))

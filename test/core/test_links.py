"""Slow, gappy and damaged streams of a walk that turns."""

from dataclasses import replace

import numpy as np
import pytest
from estimating import assert_same, during, estimate, largest_jump, misleading_share, velocity_sigmas
from gait import gait
from squats import BODY

from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.states import States, Status

TIME = np.arange(0, 8, 0.002)


def ringing(samples, frequency=130, size=15):
    """Each footfall shakes the accelerometer faster than a slow link can follow."""
    age = (samples.time - 0.33) % 0.42
    samples.accel += (size * np.exp(-50 * age) * np.sin(2 * np.pi * frequency * age))[:, None] * [0.6, -0.5, 1]
    return samples


@pytest.mark.parametrize(
    ("time", "limit"),
    [
        (TIME, 0.02),
        (TIME[::5], 0.03),
        (TIME[::11], 0.05),
        (TIME[np.random.default_rng(0).random(len(TIME)) > 0.2], 0.025),
        (TIME[TIME % 1.1 < 0.9], 0.025),
        (np.r_[TIME[:1500], TIME[1500::10]], 0.04),
    ],
    ids=["wired", "100 Hz", "45 Hz", "a fifth lost", "gaps of 0.2 s", "falls to 50 Hz"],
)
def test_behind_any_link_it_is_ok_accurate_and_honest(time, limit):
    states = during(estimate(ringing(gait().samples(time=time))), 1.5)
    errors = states.velocity - gait().truth(states.stamp).velocity
    assert (states.status == Status.OK).all()
    assert np.linalg.norm(errors, axis=1).mean() < limit
    assert (abs(errors) < 1.96 * velocity_sigmas(states)).mean() > 0.9
    assert np.linalg.norm(gait().pose_errors(states)[0][-1]) < 0.12
    assert largest_jump(states) < 0.01


@pytest.mark.parametrize("frequency", [130, 190, 210])
def test_ringing_near_the_sample_rate_is_no_disagreement(frequency):
    states = during(estimate(ringing(gait().samples(rate=200), frequency, size=40)), 1.5)
    assert (states.status == Status.OK).all() and misleading_share(gait(), states) < 0.01


def test_a_jolt_at_the_edge_of_a_gap_is_not_blamed_on_the_legs():
    samples = gait(10).samples()
    samples.accel[(samples.time > 6.96) & (samples.time < 7.3), 0] += 30
    states = during(estimate(samples[(samples.time <= 7) | (samples.time >= 7.25)]), 7)
    assert {reason[:15] for reason in states.reason} == {"", "there was a gap"}


def test_a_rate_that_falls_to_20_hz_is_not_ok():
    states = during(estimate(gait().samples(time=np.r_[TIME[:1500], TIME[1500::25]])), 4.5)
    assert (states.status > Status.OK).all() and "too slowly" in states.reason[-1]


@pytest.mark.parametrize("orientation", [True, False])
@pytest.mark.parametrize("fault", ["gap", "saturated"])
def test_after_a_break_it_says_so_at_once_and_carries_on(fault, orientation):
    samples = gait().samples(orientation=orientation)
    samples.accel[600:720, 2] = 157 if fault == "saturated" else np.nan
    states = estimate(samples)
    before, after = during(states, 0, 3)[-1], during(states, 3)[0]
    assert after.stamp == pytest.approx(3.6, abs=0.006)
    assert (before.status, after.status, states.status[-1]) == (Status.OK, Status.DEGRADED, Status.OK)
    assert fault in after.reason and after.twist_covariance[0, 0] > 1
    assert largest_jump(states) < 0.01
    assert gait().velocity_errors(during(states, 6)).mean() < 0.02


@pytest.mark.parametrize("block", [1, 4000])
def test_an_imu_that_stalls_for_a_moment_leaves_a_gap(block):
    samples = gait().samples()
    is_stalled = samples.time % 0.7 > 0.55
    with_gaps = samples[~is_stalled]
    last_fresh = np.maximum.accumulate(np.arange(len(samples)) * ~is_stalled)
    samples.gyro, samples.accel = samples.gyro[last_fresh], samples.accel[last_fresh]
    estimator = Estimator(BODY)
    states = States.join([estimator.update(samples[row : row + block]) for row in range(0, len(samples), block)])
    assert_same(replace(states, pose_covariance=0), replace(estimate(with_gaps), pose_covariance=0))
    assert (during(states, 1.5).status == Status.OK).all()


def test_a_torque_that_is_nan_counts_as_none():
    samples = gait().samples()
    samples.torque[:, 3] = np.nan
    assert gait().velocity_errors(during(estimate(samples), 2)).mean() < 0.02


@pytest.mark.parametrize("wrong", [1e9, -1e9, np.nan])
def test_one_wrong_time_costs_one_sample(wrong):
    samples = gait().samples()
    samples.time[700] = wrong
    states = during(estimate(samples), 2)
    assert states.stamp[-1] > 7.9 and np.diff(states.stamp).max() < 0.02 and (states.status == Status.OK).all()


def test_a_gyro_that_clips_is_noticed_at_once():
    samples = gait().samples()
    samples.gyro[800:806, 2] = np.radians(500)
    states = estimate(samples)
    assert "end of its range" in during(states, 4.01)[0].reason
    assert states.pose_covariance[-1, 5, 5] > 4 * during(states, 3.9)[0].pose_covariance[5, 5]
    assert misleading_share(gait(), states) < 0.01

"""Arrays that can give no states are refused with the cause. Bad samples among good ones are only dropped."""

from dataclasses import replace

import numpy as np
import pytest
from squats import BODY, squats

from g1_inertial_encoder import Estimator, InertialError, InputError, Odometry, Samples, Status

GOOD = squats(2)


def fed(samples, block, estimator=None):
    estimator = estimator or Estimator(BODY)
    return [estimator.update(samples[start : start + block]) for start in range(0, len(samples), block)]


@pytest.mark.parametrize("block", [1, 7, 1000])
@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"time": 1e3 * GOOD.time}, "milliseconds"),
        ({"time": 1e6 * GOOD.time}, "microseconds"),
        ({"time": 1e9 * GOOD.time}, "nanoseconds"),
        ({"time": (1.79e9 + GOOD.time).astype("f4").astype(float)}, "float32"),
        ({"time": -GOOD.time}, "times fall"),
        ({"joints": np.degrees(GOOD.joints)}, "degrees"),
        ({"accel": 100 * GOOD.accel}, "m/s²"),
    ],
)
def test_the_cause_is_named_and_the_estimator_goes_on_with_good_samples(wrong, cause, block):
    estimator = Estimator(BODY)
    with pytest.raises(InputError, match=cause):
        fed(replace(GOOD, **wrong), block, estimator)
    assert estimator.update(GOOD)


def test_nothing_but_nan_is_refused_and_a_start_with_nan_is_not():
    samples = squats(12)
    samples.gyro[:300] = np.nan
    assert fed(samples[:600], 10)[-1].status[-1] == Status.OK
    samples.gyro[:] = np.nan
    with pytest.raises(InputError, match="NaN or infinity in gyro"):
        fed(samples, 100)


@pytest.mark.parametrize("block", [1, 2000])
@pytest.mark.parametrize(
    ("field", "rows", "value"),
    [("accel", np.s_[100:250], 157), ("gyro", np.s_[100:250], np.nan), ("joints", np.s_[::3], 90)],
)
def test_bad_samples_among_good_ones_are_only_dropped(field, rows, value, block):
    samples = squats(2)
    getattr(samples, field)[rows] = value
    assert any(fed(samples, block)[-3:])


def test_polling_an_idle_robot_is_not_refused():
    assert any(fed(GOOD[np.r_[np.zeros(300, int), :100]], 1))


def test_samples_of_messages_are_never_refused_here():
    assert not Estimator(BODY).update(replace(GOOD, time=0 * GOOD.time), are_within_limits=True)[1:]


def test_arguments_of_the_wrong_kind_are_named():
    assert Estimator("g1_29dof").body.joint_names == BODY.joint_names
    for make, cause in [
        (lambda: Estimator(None), "the body is None"),
        (lambda: Odometry(rate="100"), "the rate is '100'"),
        (lambda: Odometry(stamp_offset="1"), "the stamp_offset is '1'"),
        (lambda: Samples.of(GOOD.time[:, None], GOOD.gyro, GOOD.accel, GOOD.joints), "time has the shape"),
        (lambda: Samples.of(GOOD.time, GOOD.gyro, GOOD.accel, GOOD.joints, stamp=0), "stamp has the shape"),
    ]:
        with pytest.raises(InertialError, match=cause):
            make()

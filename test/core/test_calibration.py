from dataclasses import replace

import numpy as np
import pytest
from gait import gait
from scipy.signal import lfilter
from squats import BODY, ideal_imu, squats

from g1_inertial_encoder.core.body.joint_errors import LOAD_LAG
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.filter.tuning import Tuning


@pytest.mark.parametrize("compliance", [0, 3e-4])
def test_flex_is_learned_from_torque_and_none_is_invented(compliance):
    samples = squats(12)
    samples.torque = 20 * np.sin(9 * samples.time[:, None] + np.arange(len(BODY.joint_names)) % 6)
    gain = 1 / (1 + LOAD_LAG * 200)
    samples.joints += compliance * lfilter([gain], [1, gain - 1], samples.torque, axis=0)
    states = Estimator(BODY).update(samples)[-400:]
    errors = np.linalg.norm(states.velocity - ideal_imu(states.stamp, "pelvis").velocity, axis=1)
    assert errors.mean() < 0.004  # the flex moves the feet at 0.03 m/s


def test_errors_that_repeat_with_every_step_do_not_drag_the_calibration_on_and_on():
    samples = gait().samples()
    samples.joints *= 1.02  # which no parameter describes
    estimator, zeros = Estimator(BODY, tuning=Tuning(calibration_evidence=4.0)), []  # as hours are to the default
    for start in range(0, 60, 10):
        estimator.update(replace(samples, time=samples.time + start, stamp=samples.stamp + start))
        zeros.append(estimator.calibration.zeros)
    assert np.linalg.norm(zeros[-1]) < 1.3 * np.linalg.norm(zeros[1])

import numpy as np
import pytest
from squats import BODY, squats

from g1_inertial_encoder.core.encoder.tokenizer import KNOT_SPAN, KNOTS, Tokenizer, pooling_weights
from g1_inertial_encoder.core.encoder.transport import transport
from g1_inertial_encoder.core.encoder.up_tracker import UpTracker
from g1_inertial_encoder.core.strapdown import integrate


def tokens(time):
    samples = squats(time=time)
    motion = transport(time, integrate(samples).rotation, samples.accel, BODY.site_poses(samples.joints))
    tokenizer, time, values = Tokenizer(0.2), time[1:-1], []
    while tokenizer.count < 12:
        rows = tokenizer.rows(time)
        values.append(tokenizer.pool(time[rows], motion[rows]).values)
    return np.array(values)


@pytest.fixture(scope="module")
def finely_sampled():
    return tokens(np.arange(0, 2, 1 / 2000))


@pytest.mark.parametrize("rate", [100, 200, 500, 1000])
@pytest.mark.parametrize(("jitter", "lost"), [(0, 0), (0.3, 0), (0.15, 0.2)])
def test_one_motion_gives_the_same_tokens_however_it_is_sampled(finely_sampled, rate, jitter, lost):
    rng = np.random.default_rng(rate)
    time = (np.arange(2 * rate) + rng.uniform(-jitter, jitter, 2 * rate)) / rate
    time = time[rng.random(len(time)) >= lost]
    errors = abs(tokens(time) - finely_sampled)
    # What lies between two samples is unknown, so the error may grow with the square of the longest hole.
    assert errors.max() < 0.002 + 200 * np.diff(time).max() ** 2
    assert errors.mean() < 0.002


def test_the_weights_are_the_integral_of_the_samples_line_under_each_triangle():
    rng = np.random.default_rng(0)
    time, values = np.r_[-0.01, np.sort(rng.uniform(0, 0.14, 5)), 0.15], rng.normal(size=7)
    fine = np.linspace(-0.01, 0.15, 100_001)
    triangles = np.maximum(0, 1 - abs(fine / KNOT_SPAN - np.arange(1, KNOTS + 1)[:, None]))
    expected = triangles @ np.interp(fine, time, values) / triangles.sum(axis=1)
    np.testing.assert_allclose(pooling_weights(time) @ values, expected, atol=1e-6)


def test_the_tracker_finds_up_from_a_cold_start_in_mid_stride():
    tracker, up = UpTracker(), np.array([0.6, 0.0, 0.8])
    for token in range(24):
        found = tracker.update(9.81 * up + [0, 3 * np.cos(1.6 * token), 0])
    assert np.degrees(np.arccos(found @ up)) < 1.5

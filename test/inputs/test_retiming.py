import numpy as np
import pytest
from gait import gait
from robot_messages import lowstate_stream, read, standard_stream, wiggle

from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.inputs.retiming import Retimer
from g1_inertial_encoder.inputs.sensors import Sensors

BEAT, FAST = np.arange(0, 8, 0.01), np.arange(0, 4, 0.002)


def queued(arrivals, work=2e-4):
    """A driver handles one message at a time."""
    busy = work * np.arange(len(arrivals))
    return np.maximum.accumulate(arrivals - busy) + busy


def stamped(time, stamps):
    samples = gait().samples(time=time)
    samples.time = samples.stamp = stamps
    return samples


def errors(time, stamps):
    """Of the recovered stamps after the first second, less their median."""
    wrong = (Retimer().retime(stamped(time, stamps)).stamp - time)[time > 1]
    return abs(wrong - np.median(wrong))


@pytest.mark.parametrize("seed", range(3))
def test_stamps_made_on_arrival_are_put_on_the_beat(seed):
    assert errors(BEAT, queued(BEAT + np.random.default_rng(seed).exponential(0.003, len(BEAT)))).mean() < 0.0007


@pytest.mark.parametrize("first_stall", [0, 0.2])
def test_a_backlog_is_spread_over_the_stall_before_it(first_stall):
    phase = (BEAT - first_stall) % 0.5
    assert np.percentile(errors(BEAT, queued(BEAT + np.maximum(0.17 - phase, 0), 3e-4)), 90) < 0.003


def test_messages_that_are_really_lost_leave_their_gap():
    time = BEAT[BEAT % 1.3 > 0.2]
    assert (
        np.percentile(errors(time, queued(time + np.random.default_rng(0).exponential(0.002, len(time)))), 98) < 0.003
    )


@pytest.mark.parametrize("kind", ["even", "uneven", "lossy"])
def test_true_stamps_are_kept_as_they_are(kind):
    rng = np.random.default_rng(0)
    time = {
        "even": BEAT,
        "uneven": BEAT + rng.uniform(-0.002, 0.002, len(BEAT)),
        "lossy": FAST[rng.random(len(FAST)) > 0.2],
    }
    samples = stamped(time[kind], time[kind])
    assert Retimer().retime(samples) is samples


def test_how_the_samples_are_cut_into_blocks_changes_nothing():
    samples, retimer = stamped(BEAT, queued(BEAT + np.random.default_rng(0).exponential(0.003, len(BEAT)))), Retimer()
    pieces = Samples.join([retimer.retime(samples[start : start + 7]) for start in range(0, len(samples), 7)])
    np.testing.assert_array_equal(pieces.time, Retimer().retime(samples).time)


def test_the_user_is_told_of_such_stamps():
    motion, sensors = wiggle(3, rate=100), Sensors()
    motion.time = queued(motion.time + np.random.default_rng(0).exponential(0.003, len(motion)))
    assert np.diff(read(standard_stream(motion), sensors).time)[100:].std() < 0.001
    assert "made on arrival" in sensors.health().warnings[0]


@pytest.mark.parametrize("wire", ["jitter", "bursts", "losses"])
def test_without_a_tick_the_intervals_are_recovered(wire):
    motion, rng = wiggle(4), np.random.default_rng(0)
    motion = motion[rng.random(len(motion)) > 0.2 * (wire == "losses")]
    arrivals = {
        "jitter": motion.time + rng.uniform(0, 0.0019, len(motion)),
        "bursts": np.ceil(motion.time / 0.03) * 0.03,
        "losses": motion.time + rng.exponential(1e-4, len(motion)),
    }[wire]
    found = read(lowstate_stream(motion, np.zeros(len(motion), int), 1e9 + arrivals))
    assert np.isclose(np.diff(found.time)[-1000:], np.diff(motion.time)[-1000:], rtol=0.15).mean() > 0.93

import numpy as np
import pytest
from robot_messages import in_blocks, later, lowstate_stream, merged, mistreated, read, standard_stream, wiggle

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.inputs.sensors import Sensors

both_sources = pytest.mark.parametrize("stream_of", [lowstate_stream, standard_stream])


@both_sources
@pytest.mark.parametrize("seed", range(8))
def test_mistreated_messages_give_finite_ordered_samples_whatever_the_blocks(stream_of, seed):
    motion = wiggle()
    stream = mistreated(stream_of(motion), seed)
    stream += later(stream, 2)
    whole, pieces = read(stream, block=len(stream)), read(stream, block=3 + seed)
    for name, column in vars(whole).items():
        assert np.isfinite(column).all()
        np.testing.assert_array_equal(column, getattr(pieces, name))
    assert (np.diff(whole.time) > 0).all() and len(whole) > 1.5 * len(motion)
    assert whole.time[-1] - whole.time[0] == pytest.approx(4, abs=0.15)


@both_sources
@pytest.mark.parametrize("seed", range(5))
def test_random_bytes_are_refused(stream_of, seed):
    chance = np.random.default_rng(seed)
    stream = [(role, data[:2] + chance.bytes(len(data) - 2), at) for role, data, at in stream_of(wiggle(0.5))]
    with pytest.raises(InputError):
        read(stream)


@both_sources
def test_cutting_off_the_end_changes_nothing_before_it(stream_of):
    stream = mistreated(stream_of(wiggle()), 0)
    whole, part = read(stream), read(stream[: len(stream) // 2])
    for name, column in vars(part).items():
        np.testing.assert_array_equal(column, getattr(whole, name)[: len(part)])


@both_sources
@pytest.mark.parametrize("block", [1, 10_000])
def test_a_looping_bag_starts_again_once(stream_of, block):
    stream, sensors = stream_of(wiggle(1.5)), Sensors()
    flags = [again for _ in in_blocks(stream + later(stream, 1.5), sensors, block) for again, _ in sensors.read()]
    assert sum(flags) == sensors.health().restarts == 1


@both_sources
@pytest.mark.parametrize("scale", [1 / 9.81, 0.01])
def test_acceleration_in_g_or_without_gravity_is_refused(stream_of, scale):
    motion = wiggle()
    motion.accel *= scale
    with pytest.raises(InputError, match="in g or lacks gravity.*m/s²"):
        read(stream_of(motion))


@both_sources
def test_the_20_hz_copy_is_refused(stream_of):
    with pytest.raises(InputError, match="rate of 20 Hz"):
        read(stream_of(wiggle(rate=20)))


@both_sources
def test_a_quaternion_in_the_wrong_order_is_ignored_with_a_warning(stream_of):
    motion, sensors = wiggle(), Sensors()
    motion.orientation = np.roll(motion.orientation, 1, axis=1)
    assert not read(stream_of(motion), sensors).orientation.any()
    assert "quaternion" in sensors.health().warnings[0]


def test_health_gives_the_rate_of_fresh_samples():
    motion, sensors = wiggle(3), Sensors()
    held = motion[np.arange(len(motion)) // 5 * 5]
    held.time = motion.time
    read(lowstate_stream(held), sensors)
    health = sensors.health()
    assert (round(health.rate), health.messages, health.samples, health.lost) == (100, 1500, 300, 0)


def test_a_rate_that_falls_too_low_is_reported():
    sensors = Sensors()
    read(lowstate_stream(wiggle(4)[np.r_[:500, 500:2000:25]]), sensors, block=5)
    assert "has fallen below" in sensors.health().warnings[0]


def test_known_causes_of_a_larger_error_are_told():
    motion, sensors = wiggle(3, rate=100), Sensors()
    motion.torque[:] = 0
    read(lowstate_stream(motion), sensors)
    slow, weak = sensors.health().warnings
    assert "under 200 Hz" in slow and "no efforts" in weak


def test_a_tick_that_counts_messages_is_told():
    motion, sensors = wiggle(3, rate=100), Sensors()
    read(lowstate_stream(motion, ticks=3000 + np.arange(len(motion))), sensors)
    assert "tick runs at 0.1 of real time" in sensors.health().warnings[0]


def test_a_right_quaternion_is_not_blamed_for_a_negated_accelerometer():
    motion, sensors = wiggle(), Sensors()
    motion.accel *= -1
    read(lowstate_stream(motion), sensors)
    assert not sensors.health().warnings


def test_a_start_in_the_midst_of_a_jump_is_not_refused():
    motion = wiggle()
    motion.accel[motion.time < 0.12] *= 0.01
    assert len(read(lowstate_stream(motion))) == len(motion)


def test_with_both_sources_lowstate_is_used():
    motion, sensors = wiggle(), Sensors()
    samples = read(merged(standard_stream(motion), lowstate_stream(motion)), sensors, block=2)
    assert sensors.health().source == "lowstate" and len(samples) == len(motion)

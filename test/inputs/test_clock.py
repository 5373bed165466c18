import numpy as np
import pytest

from g1_inertial_encoder.inputs.clock import Clock

START = 1_790_000_000.0
TIME = np.arange(3000) / 500
TICKS = 812_000 + 2 * np.arange(3000)


def read(ticks, arrivals, changed=None, stamped=False, readings=None):
    clock, fresh = Clock(stamped), np.arange(len(ticks)) if changed is None else changed.cumsum()
    readings = fresh if readings is None else readings
    counters, arrivals = np.asarray(ticks) % 2**32 * 1000, START + np.asarray(arrivals)
    rows, times, _ = clock.read(counters.tolist(), arrivals.tolist(), readings.reshape(-1, 1))
    return clock, np.rec.fromarrays([rows, *times.T], names="row,time,stamp,lap")


def test_bursts_leave_the_intervals_and_move_stamps_by_half_a_step_at_most():
    _, kept = read(TICKS, np.ceil(TIME / 0.03) * 0.03)
    np.testing.assert_allclose(np.diff(kept.time), 0.002, atol=1e-9)
    np.testing.assert_allclose(kept.stamp[100:] - START, TIME[100:], atol=0.00101, rtol=0)


def test_repeated_and_late_messages_are_dropped_and_counted():
    order = np.r_[0:100, 99, 100:200, 201, 200, 202:300]
    clock, kept = read(TICKS[order], TIME[: len(order)])
    assert order[kept.row].tolist() == [*range(200), *range(201, 300)]
    assert (clock.repeated, clock.late) == (1, 1)


def test_the_tick_wraps_unnoticed():
    clock, kept = read(2**32 - 1000 + 2 * np.arange(3000), TIME)
    np.testing.assert_allclose(kept.time - kept.time[0], TIME, atol=1e-9)
    assert clock.jumps == clock.laps == 0


@pytest.mark.parametrize("speed", [1.0001, 0.9999, 0.5, 4])
def test_stamps_follow_a_clock_that_runs_at_another_speed(speed):
    _, kept = read(TICKS, TIME / speed)
    age = TIME / speed - (kept.stamp - START)
    slack = 1e-5 if abs(speed - 1) < 0.1 else 0.0301
    assert age.min() > -slack and age.max() < max(1 - speed, 0) + slack
    assert np.diff(kept.stamp).max() < 0.005


def test_a_change_of_latency_is_spread_over_many_stamps():
    _, kept = read(TICKS, TIME + 0.02 * (TIME > 2))
    assert np.diff(kept.stamp).max() < 0.0025 and kept.stamp[-1] - START == pytest.approx(TIME[-1] + 0.02)


def test_a_backlog_keeps_the_stamps_of_its_measurements():
    _, kept = read(TICKS, np.where((TIME > 2) & (TIME < 2.6), 2.6, TIME))
    np.testing.assert_allclose(kept.stamp - START, TIME, atol=0.00101, rtol=0)


def test_stamps_catch_up_after_a_paused_simulator():
    _, kept = read(TICKS, TIME + 30 * (TIME >= 3))
    np.testing.assert_allclose(np.diff(kept.time), 0.002, atol=1e-9)
    assert kept.stamp[[1500, 2100]] - START == pytest.approx([3.0, 34.2])


def test_what_a_held_up_node_finds_waiting_keeps_its_old_stamps():
    rows = (TIME < 2.4) | (TIME >= 4)
    _, kept = read(TICKS[rows], np.where((TIME > 2) & (TIME < 4), 4, TIME)[rows])
    np.testing.assert_allclose(kept.stamp - START, TIME[rows][kept.row], atol=0.00101, rtol=0)
    assert len(kept) > rows.sum() - 25


@pytest.mark.parametrize("apart", [-500_000, 4000, 900_000])
def test_a_second_publisher_that_comes_in_bursts_is_ignored(apart):
    arrivals = np.r_[TIME, np.ceil(TIME / 0.1 + 1) * 0.1]
    order = arrivals.argsort(kind="stable")
    clock, kept = read(np.r_[TICKS, TICKS + apart][order], arrivals[order])
    assert order[kept.row].tolist() == list(range(3000)) and clock.has_rival and not clock.jumps


def test_a_live_tick_that_starts_again_from_its_first_value_is_no_loop():
    clock, _ = read(np.tile(TICKS, 2), np.arange(6000) / 500)
    assert (clock.jumps, clock.laps) == (1, 0)


@pytest.mark.parametrize("speed", [1, 0.1])
def test_the_ticks_pace_is_measured_through_gaps(speed):
    rows = TIME % 1 < 0.7
    assert read(TICKS[rows], TIME[rows] / speed)[0].pace == pytest.approx(speed, rel=0.1)


def test_a_step_of_the_host_clock_moves_the_stamps_alone():
    clock, kept = read(TICKS, TIME - 1600 * (TIME >= 3))
    np.testing.assert_allclose(np.diff(kept.time), 0.002, atol=1e-9)
    assert kept.stamp[-1] - START == pytest.approx(TIME[-1] - 1600) and clock.laps == 0


@pytest.mark.parametrize("wrong", [0, 2**31, 812_000 + 9000, 5])
def test_one_damaged_tick_costs_one_message(wrong):
    clock, kept = read(np.where(np.arange(3000) == 1000, wrong, TICKS), TIME)
    assert len(kept) == 2999 and kept.time[-1] - kept.time[0] == pytest.approx(TIME[-1])
    assert clock.jumps == clock.laps == 0


def test_a_gap_is_kept_in_the_time():
    rows = (TIME < 2) | (TIME >= 4)
    _, kept = read(TICKS[rows], TIME[rows])
    np.testing.assert_allclose(kept.time - kept.time[0], TIME[rows], atol=1e-9)


@pytest.mark.parametrize("silence", [0, 40])
def test_a_restarted_tick_is_bridged_by_the_arrivals(silence):
    clock, kept = read(np.where(TIME < 3, TICKS, TICKS - TICKS[1500]), TIME + silence * (TIME >= 3))
    assert (clock.jumps, clock.laps) == (1, 0)
    assert kept.time[-1] - kept.time[0] == pytest.approx(TIME[-1] + silence, abs=1e-5)


@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize("sim_time", [False, True])
def test_each_loop_of_a_bag_is_one_new_lap(stamped, sim_time):
    arrivals = np.tile(TIME, 3) if sim_time else np.arange(9000) / 500
    _, kept = read(np.tile(TICKS, 3), arrivals, stamped=stamped, readings=np.tile(np.arange(3000), 3))
    assert np.diff(kept.lap).sum() == np.count_nonzero(np.diff(kept.lap)) == 2
    assert (np.diff(kept.time) > 0).all()


def test_without_a_tick_the_arrivals_give_the_intervals():
    arrivals = TIME + np.random.default_rng(0).uniform(0, 0.0019, len(TIME))
    clock, kept = read(0 * TICKS, arrivals)
    assert clock.name == "arrival" and len(kept) > 2950
    np.testing.assert_allclose(np.diff(kept.time)[1:], np.diff(arrivals[kept.row])[1:], atol=2e-6)


def test_a_tick_that_starts_to_move_is_used():
    clock, kept = read(np.where(TIME < 2, 0, TICKS - TICKS[999]), TIME)
    assert clock.name == "tick" and clock.laps == 0
    assert kept.time[-1] - kept.time[0] == pytest.approx(TIME[-1], abs=0.005)


def test_one_message_sent_for_ever_gives_nothing_new():
    clock, kept = read(np.minimum(TICKS, TICKS[99]), TIME, changed=np.arange(3000) < 100)
    assert len(kept) == 100 and clock.name == "tick"


def test_readings_that_are_held_for_ten_messages_count_once():
    _, kept = read(TICKS, TIME, changed=np.arange(3000) % 10 == 0)
    np.testing.assert_allclose(np.diff(kept.time), 0.02, atol=1e-9)


@pytest.mark.parametrize("held", [0, 1])
def test_a_message_is_fresh_when_both_of_its_sensors_are(held):
    readings = np.tile(np.arange(3000.0)[:, None], 2)
    readings[:, held] //= 10
    kept = Clock(stamped=False).read((1000 * TICKS).tolist(), (START + TIME).tolist(), readings, split=1)
    assert kept.rows == list(range(0, 3000, 10))


def test_header_stamps_are_kept_and_their_offset_is_reported():
    clock, kept = read(TICKS, TIME, stamped=True)
    np.testing.assert_allclose(kept.stamp, TICKS / 1000)
    assert clock.offset == pytest.approx(START - 812, abs=1e-3)

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import walker
from bag_files import write_bag
from robot_messages import imu
from scipy.spatial.transform import Rotation

from g1_inertial_encoder import InertialError, WornImu, track_worn
from g1_inertial_encoder.cli import main
from g1_inertial_encoder.core.body.sites import FEET, SITES, STANDING
from g1_inertial_encoder.core.encoder.transport import RELATIVE_VELOCITY
from g1_inertial_encoder.core.worn.attitude import attitudes
from g1_inertial_encoder.training.sensing import Variation, VariedTake
from g1_inertial_encoder.training.takes import HumanTake
from g1_inertial_encoder.training.wearing import Worn

START, SPEED, SECONDS = 1.7e9, 1.0, 12
ASKEW = dict(zip(SITES, Rotation.random(len(SITES), 0).as_matrix()))


@pytest.fixture(scope="module")
def worn(tmp_path_factory):
    """Stands for 2 s, then walks along x."""
    take = HumanTake(walker.person(tmp_path_factory.mktemp("worn"), walker.setting_off(SECONDS, SPEED)))
    variation = Variation(worn=tuple(range(len(SITES))), vaults=True)
    return Worn(VariedTake(take, variation, 0), variation, np.random.default_rng(0), SECONDS)


def strapped(worn, sites=SITES, turns=ASKEW):
    signals = worn.signals
    return {
        site: WornImu(
            START + signals.stamp, *(x[:, SITES.index(site)] @ turns[site] for x in (signals.gyro, signals.accel))
        )
        for site in sites
    }


def test_a_rebuilt_pelvis_is_slowest_where_it_is_highest(worn):
    velocity = worn.truth.velocity[500:-100]
    height = velocity[:, 2].cumsum() / 100
    assert np.corrcoef(height, velocity[:, 0])[0, 1] < -0.8
    assert 0.02 < np.ptp(height) < 0.05 and velocity[:, 0].mean() == pytest.approx(SPEED, abs=0.02)


def test_a_standing_foot_shows_the_pelvis_velocity_without_any_skeleton(worn):
    channels, _ = worn.channels()
    backwards = -channels[500:-200, 0, RELATIVE_VELOCITY, FEET].min(axis=1)
    assert np.median(abs(backwards - worn.truth.velocity[500:-200, 0])) < 0.06


def test_gyro_biases_do_not_turn_the_sensors_apart(worn):
    biases = np.random.default_rng(0).normal(0, 0.01, (len(SITES), 3))
    clean, biased = attitudes(worn.signals), attitudes(replace(worn.signals, gyro=worn.signals.gyro + biases))
    apart = [(each[:, :1].swapaxes(2, 3) @ each)[300:-300].reshape(-1, 3, 3) for each in (clean, biased)]
    assert np.degrees(Rotation.from_matrix(apart[0] @ apart[1].swapaxes(1, 2)).magnitude().max()) < 3


def test_one_sensor_on_a_textbook_walkers_back_gives_the_speed():
    """1.8 steps a second, 3.2 cm of bounce and 4.5 cm of sway are usual at about 1 m/s."""
    time = np.arange(0, SECONDS, 0.01)
    step = 2 * np.pi * 1.8
    shifts = np.c_[-0.011 * np.sin(step * time), 0.0225 * np.cos(step / 2 * time), 0.016 * np.cos(step * time)]
    angles = np.radians(np.c_[2 * np.sin(step / 2 * time), np.sin(step * time), 3 * np.cos(step / 2 * time)])
    accel = Rotation.from_rotvec(angles).inv().apply([0, 0, 9.81] - shifts * np.square([step, step / 2, step]))
    gyro = np.gradient(angles, time, axis=0)
    track = track_worn({"pelvis": WornImu(time, gyro @ ASKEW["head"], accel @ ASKEW["head"])})
    np.testing.assert_allclose(track.velocity[24:].mean(axis=0), [1, 0, 0], atol=0.25)
    assert track.captions[-3].text == "walking forward"


@pytest.mark.parametrize("sites, within", [(("pelvis", "left_foot", "right_foot"), 0.3), (SITES, 0.12)])
def test_a_walk_is_tracked_however_the_sensors_are_strapped_on(worn, sites, within):
    track = track_worn(strapped(worn, sites))
    straight = track_worn(strapped(worn, sites, {site: np.eye(3) for site in SITES}))
    np.testing.assert_allclose(track.velocity, straight.velocity, atol=0.03)

    distance = worn.truth.velocity[:, 0].sum() / 100
    np.testing.assert_allclose(track.position[-1] / distance, [1, 0, 0], atol=within)
    assert abs(track.velocity[track.stamp < START + 1.2]).max() < 0.1 and abs(track.heading).max() < 0.1
    assert track.captions[-3].text == "walking forward"


def test_the_mountings_bring_each_sensor_to_the_standing_pose(worn):
    mountings, standing = track_worn(strapped(worn)).mountings, attitudes(worn.signals)[50]
    for index, site in enumerate(SITES):
        left_over = standing[index] @ ASKEW[site] @ mountings[site].T @ STANDING[index].T
        assert np.degrees(Rotation.from_matrix(left_over).magnitude()) < 12 or "arm" in site, (
            site
        )  # its arms never swing


def test_sensors_may_differ_in_rate_and_repeat_or_lose_samples(worn):
    imus = strapped(worn, ("pelvis", "left_lower_leg"))
    rows = np.sort(np.r_[0 : len(worn.time) : 2, 100:110])
    uneven = {**imus, "left_lower_leg": WornImu(*(column[rows] for column in imus["left_lower_leg"]))}
    uneven["left_lower_leg"].gyro[20] = np.nan
    np.testing.assert_allclose(track_worn(uneven).position[-1], track_worn(imus).position[-1], atol=0.3)


MISTAKES = {
    "there is no site 'left_shin'.*left_lower_leg": lambda pelvis, foot: {"pelvis": pelvis, "left_shin": foot},
    "must be on the pelvis": lambda pelvis, foot: {"left_foot": foot},
    "pelvis IMU's accelerometer.*m/s²": lambda pelvis, _: {"pelvis": pelvis._replace(accel=pelvis.accel / 9.81)},
    "pelvis IMU's stamps.*give seconds": lambda pelvis, _: {"pelvis": pelvis._replace(stamp=pelvis.stamp * 1e3)},
    "shapes": lambda pelvis, _: {"pelvis": pelvis._replace(gyro=pelvis.gyro.T)},
    "no data for 0.51 s": lambda pelvis, _: {"pelvis": WornImu(*(np.delete(x, range(400, 450), 0) for x in pelvis))},
    "never walks": lambda pelvis, _: {"pelvis": WornImu(pelvis.stamp, 0 * pelvis.gyro, pelvis.accel[[0] * 1197])},
    "never stands still": lambda *both: {s: WornImu(*(x[400:] for x in each)) for s, each in zip(SITES[::6], both)},
    "on one clock": lambda pelvis, foot: {"pelvis": pelvis, "left_foot": foot._replace(stamp=foot.stamp - START)},
    "left_foot IMU hardly moves": lambda pelvis, foot: {
        "pelvis": pelvis,
        "left_foot": WornImu(foot.stamp, 0 * foot.gyro, foot.accel[[0] * len(foot.stamp)]),
    },
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_named(worn, words):
    with pytest.raises(InertialError, match=words):
        track_worn(MISTAKES[words](*strapped(worn, ("pelvis", "left_foot")).values()))


def test_a_gyro_in_degrees_is_named(worn):
    imus = strapped(worn, ("pelvis", "left_lower_leg"))
    with pytest.raises(InertialError, match="rad/s"):
        track_worn({site: each._replace(gyro=np.degrees(each.gyro)) for site, each in imus.items()})


def test_a_model_that_has_seen_no_worn_imus_is_refused(worn):
    with pytest.raises(InertialError, match="not trained on worn IMUs"):
        track_worn(strapped(worn), Path(__file__).parents[1] / "data" / "format1" / "encoder.onnx")


def test_the_command_reads_a_bags_topics_by_their_names_or_as_told(worn, tmp_path, capsys):
    imus = strapped(worn, ("pelvis", "right_foot"))
    rows = [
        (f"/xsens/{site}/data", "sensor_msgs/msg/Imu", imu(stamp, gyro, accel), stamp + 0.01)
        for site, each in imus.items()
        for stamp, gyro, accel in zip(*each)
    ]
    words = ["worn", str(write_bag(tmp_path / "bag", rows)), "--out", str(tmp_path / "out")]
    assert main(words) == 0 and main(words) == 1
    table, track = np.genfromtxt(tmp_path / "out" / "path.csv", delimiter=",", names=True), track_worn(imus)
    np.testing.assert_allclose(np.c_[table["x"], table["vx"]], np.c_[track.position, track.velocity][:, ::3], atol=0.02)
    assert "walking forward" in (tmp_path / "out" / "captions.csv").read_text()

    assert main([*words, "--overwrite", "--imu", "pelvis=xsens/pelvis/data"]) == 0
    assert "IMUs on: pelvis." in capsys.readouterr().out
    assert main([*words, "--overwrite", "--imu", "pelvis=/imu"]) == 1
    assert "/xsens/right_foot/data" in capsys.readouterr().err

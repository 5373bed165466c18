"""A reference's faults are found from the raw sensors, and do not come out as errors of the estimate."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from gait import STEP, gait
from scipy.spatial.transform import Rotation
from squats import BODY

from g1_inertial_encoder.bags.references.alignment import align
from g1_inertial_encoder.bags.references.options import ReferenceOptions
from g1_inertial_encoder.bags.references.poses import Poses
from g1_inertial_encoder.bags.references.sensed import Sensing
from g1_inertial_encoder.core.errors import InputError

WALK = gait(18, start=2, stop=13, twist=0.15)
NONE = Rotation.identity()


def about(axes, *degrees):
    return Rotation.from_euler(axes, degrees if len(degrees) > 1 else degrees[0], degrees=True)


def imperfect(walk):
    samples = walk.samples()
    return replace(samples, gyro=samples.gyro + [0.003, -0.002, 0.008], accel=samples.accel + [0.1, -0.15, 0.05])


def poses_of(walk=WALK, rate=100, late=0.0, unit=1.0, world=NONE, mount=NONE, lever=(0, 0, 0), noise=0.0):
    time, rng = np.arange(0.1, walk.seconds - 0.1, 1 / rate), np.random.default_rng(0)
    truth = walk.truth(time)
    position = world.apply(rng.normal(truth.position + truth.attitude.apply(lever), noise)) / unit
    attitude = world * truth.attitude * mount * Rotation.from_rotvec(rng.normal(0, 3 * noise, (len(time), 3)))
    return Poses(time + late, position, attitude.as_quat(), 0 * position)


def aligned(poses, samples=None, frame="pelvis", **options):
    source = SimpleNamespace(name="mocap", frame=frame, result=lambda: (poses, None))
    return align(source, Sensing().read(samples or imperfect(WALK)), BODY, ReferenceOptions(**options))


def assert_is_the_truth(reference, alignment, within=0.006):
    inner = reference[reference.covers(reference.stamp - 0.11) & reference.covers(reference.stamp + 0.11)]
    truth, half = WALK.truth(inner.stamp), alignment.span / 2
    mean = (WALK.truth(inner.stamp + half).position - WALK.truth(inner.stamp - half).position) / (2 * half)
    assert np.linalg.norm(inner.velocity - truth.attitude.inv().apply(mean), axis=1).mean() < within
    assert np.ptp(inner.position[:, 2] - truth.position[:, 2]) < 0.03


def test_an_exact_reference_is_left_exactly_as_it_is():
    poses = poses_of()
    reference, alignment = aligned(poses)
    assert not alignment.found and not alignment.undetermined
    np.testing.assert_array_equal(np.c_[reference.stamp, reference.position], np.c_[poses.stamp, poses.position])


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"late": 0.06}, "moved by -0.06"),
        ({"late": -0.45}, "moved by +0.4"),
        ({"late": 1620.3}, "moved by -1620."),
        ({"unit": 0.001}, "unit is mm"),
        ({"unit": 0.0254}, "unit is in"),
        ({"mount": about("z", 30)}, "turned by 30"),
        ({"lever": (-0.12, 0.03, 0.08)}, "origin is at (-0.1"),
        ({"world": about("x", -90), "mount": about("x", 90)}, "up is y"),
        ({"world": about("xy", 178, 4), "mount": about("x", 180), "rate": 10}, "up is ("),
        (
            {"late": 0.1, "unit": 0.01, "world": about("y", 90), "mount": about("zx", 100, 20), "lever": (0, 0, 0.2)},
            "cm",
        ),
    ],
)
def test_each_fault_is_found_said_and_undone(fault, said):
    reference, alignment = aligned(poses_of(**fault))
    assert said in "; ".join(alignment.found)
    assert_is_the_truth(reference, alignment)


def test_noise_is_not_taken_for_a_fault():
    assert not aligned(poses_of(noise=0.001))[1].found


def test_the_link_that_carries_it_is_found_and_followed_through_the_joints():
    samples, poses = imperfect(WALK), poses_of()
    samples.joints[:, BODY.joint_names.index("waist_yaw_joint")] = 0.2 * np.sin(3 * samples.time)
    waist = Rotation.from_euler("z", 0.2 * np.sin(3 * poses.stamp)[:, None])
    torso = poses.attitude * waist
    poses = replace(poses, position=poses.position + torso.apply([0, 0, 0.45]), quaternion=torso.as_quat())
    reference, alignment = aligned(poses, samples, frame="body")
    assert alignment.link == "torso_link"
    assert_is_the_truth(reference, alignment)


def test_frozen_lost_and_confused_poses_are_left_out():
    poses = poses_of()
    poses.position[500:560], poses.quaternion[500:560] = poses.position[500], poses.quaternion[500]
    poses.position[700:710], poses.quaternion[700:710] = 0, [0, 0, 0, 1]
    poses.position[800], poses.quaternion[850] = np.nan, 0
    poses.position[900] += 0.3
    poses.quaternion[1000] = (poses[1000:1001].attitude * about("z", 180)).as_quat()[0]
    poses.quaternion[::3] *= -1
    reference, alignment = aligned(poses[np.r_[:100, 101, 100, 101 : len(poses)]])
    assert not alignment.found and not reference.covers(poses.stamp[[530, 705]]).any()
    assert abs(reference.velocity).max() < 0.7
    assert_is_the_truth(reference, alignment)


def test_what_standing_leaves_undetermined_is_said_and_not_guessed():
    standing = gait(8, start=np.inf)
    _, alignment = aligned(poses_of(standing, noise=0.0003), imperfect(standing))
    assert not alignment.found and {"time offset", "mounting rotation"} <= set(alignment.undetermined)

    on_its_side = poses_of(standing, mount=about("x", 90), noise=0.0003)
    with pytest.raises(InputError, match="moves too little to tell why"):
        aligned(on_its_side, imperfect(standing))
    assert not aligned(on_its_side, imperfect(standing), reference_rotation=(90, 0, 0))[1].found


def test_a_robot_that_only_settles_shows_no_time_offset():
    settling = gait(18, start=np.inf, twist=0.002)
    _, alignment = aligned(poses_of(settling, late=0.03), settling.samples())
    assert not alignment.found and "time offset" in alignment.undetermined


def test_options_fix_each():
    poses = poses_of(late=0.1, unit=0.001, world=about("x", -90), mount=about("z", 30), lever=(0.1, 0, 0))
    given = {"offset": -0.1, "unit": "mm", "up": "y", "rotation": (0, 0, 30), "lever": (0.1, 0, 0)}
    reference, alignment = aligned(poses, **{f"reference_{name}": value for name, value in given.items()})
    assert not alignment.found
    assert_is_the_truth(reference, alignment, within=1e-5)


def test_what_is_no_path_of_this_pelvis_is_refused():
    poses = poses_of()
    heading = Rotation.from_euler("z", poses.attitude.as_euler("ZYX")[:, :1]).as_quat()
    for spoiled, cause in [
        (replace(poses, quaternion=heading), "planar"),
        (replace(poses, quaternion=np.roll(poses.quaternion, 1, axis=1)), "x y z w"),
        (replace(poses, position=-poses.position), "right-handed"),
    ]:
        with pytest.raises(InputError, match=cause):
            aligned(spoiled)


def ringing(rate, seed):
    """Each footfall rings near 200 Hz. That adds up to no velocity, unless it is sampled slowly."""
    samples, rng = WALK.samples(rate, seed=seed), np.random.default_rng(seed)
    shape, pitch = rng.normal(0, 30, 3), rng.uniform(190, 210)
    for footfall in np.arange(2.5, 12.5, STEP):
        since = (samples.time - footfall - rng.uniform(0, 0.004)).clip(min=0)
        wave = np.exp(-40 * since) * np.sin(2 * np.pi * pitch * since) * -np.expm1(-300 * since)
        samples.accel += np.outer(wave, shape * rng.normal(1, 0.3, 3))
    return samples


@pytest.mark.parametrize("rate", [50, 100, 200])
@pytest.mark.parametrize("seed", range(3))
def test_an_aliased_accelerometer_changes_no_exact_reference_and_hides_no_millimetres(rate, seed):
    assert not aligned(poses_of(), ringing(rate, seed))[1].found
    assert aligned(poses_of(unit=0.001), ringing(rate, seed))[1].found == ["its unit is mm"]


def test_an_odd_unit_is_found_where_the_data_is_clear():
    assert aligned(poses_of(unit=2.2))[1].unit == pytest.approx(2.2, rel=0.02)


@pytest.mark.parametrize("noise", [0, 1e-5, 0.005])
def test_standing_shows_no_other_unit(noise):
    standing = gait(8, start=np.inf)
    assert aligned(poses_of(standing, noise=noise), imperfect(standing), reference_rotation=(0, 0, 0))[1].unit == 1


def test_another_run_of_the_same_gait_is_refused():
    poses = poses_of()
    veer = Rotation.from_euler("z", 0.15 * np.sin(0.6 * poses.stamp)[:, None])
    with pytest.raises(InputError, match="another course.*of this run"):
        aligned(replace(poses, quaternion=(veer * poses.attitude).as_quat()))


def test_a_steady_spin_is_no_other_course():
    spin = gait(12, speed=0.1, turn_rate=np.pi / 4 - 0.004)
    assert not aligned(poses_of(spin), imperfect(spin))[1].found


def test_a_slow_gyro_whose_error_follows_the_gait_turns_no_exact_reference():
    walk = gait(18, turn_rate=0.0)
    samples = walk.samples(50)
    samples.gyro += np.cross([0, 0, 0.1], samples.gyro) + np.random.default_rng(0).normal(0, 0.09, samples.gyro.shape)
    assert not aligned(poses_of(walk), samples)[1].found
    assert "turned by" in aligned(poses_of(walk, mount=about("z", 30)), samples)[1].found[0]

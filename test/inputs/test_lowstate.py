import numpy as np
import pytest
from robot_messages import DELAY, lowstate_stream, read, slots, wiggle

from g1_inertial_encoder.core.errors import BodyError, InputError
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.inputs.sensors import Sensors


def test_every_field_reaches_the_samples():
    motion, sensors = wiggle(), Sensors(stamp_offset=-1600)
    samples = read(lowstate_stream(motion), sensors)
    for name in ("gyro", "accel", "orientation"):
        np.testing.assert_allclose(getattr(samples, name), getattr(motion, name), atol=1e-6)
    np.testing.assert_allclose(samples.joints, motion.joints[:, slots(sensors.body)], atol=1e-6)
    np.testing.assert_allclose(samples.torque, motion.torque[:, slots(sensors.body)], atol=1e-6)
    np.testing.assert_allclose(samples.stamp, motion.stamp + DELAY - 1600, atol=1e-5, rtol=0)
    np.testing.assert_allclose(sensors.joint_positions()[1], motion.joints[-1], atol=1e-6)


@pytest.mark.parametrize("mode, variant", [(4, "g1_23dof"), (15, "g1_29dof"), (6, "g1_29dof_lock_waist")])
def test_mode_machine_chooses_the_variant(mode, variant):
    sensors = Sensors()
    read(lowstate_stream(wiggle(), mode_machine=mode), sensors)
    health = sensors.health()
    assert (health.source, health.variant, health.mode_machine, health.warnings) == ("lowstate", variant, mode, [])


def test_the_empty_slots_of_23_joints_may_hold_anything():
    motion, sensors = wiggle(), Sensors()
    motion.joints[:, [13, 14, 20, 21, 27, 28]] = np.nan
    assert len(read(lowstate_stream(motion, mode_machine=4), sensors)) == len(motion)
    assert np.isfinite(sensors.joint_positions()[1]).all()


@pytest.mark.parametrize("body, mode, words", [("auto", 77, "77 is unknown"), ("g1_29dof", 4, "means g1_23dof")])
def test_a_doubtful_variant_is_used_with_a_warning(body, mode, words):
    sensors = Sensors(body)
    assert read(lowstate_stream(wiggle(), mode_machine=mode), sensors)
    assert words in sensors.health().warnings[0]


def test_unitrees_python_simulator_has_its_imu_at_the_pelvis_origin():
    motion, sensors = wiggle(), Sensors()
    assert read(lowstate_stream(motion, ticks=[0] * len(motion), mode_machine=0), sensors)
    np.testing.assert_allclose(sensors.body.imu_in_base, np.eye(4))
    assert any("tick does not advance" in warning for warning in sensors.health().warnings)


def test_a_users_urdf_and_imu_frame_are_used(tmp_path):
    urdf = tmp_path / "mine.urdf"
    urdf.write_text(share_path("config", "bodies", "g1.urdf").read_text().replace("imu_in_pelvis", "my_imu"))
    sensors = Sensors(urdf, imu_frame="my_imu")
    read(lowstate_stream(wiggle(), mode_machine=4), sensors)
    assert sensors.body.profile.urdf == urdf and "waist_roll_joint" not in sensors.body.joint_names


@pytest.mark.parametrize("settings", [{"body": "g2"}, {"body": "absent.urdf"}, {"imu_frame": "torso_link"}])
def test_a_wrong_body_fails_before_any_data(settings):
    with pytest.raises(BodyError):
        Sensors(**settings)


@pytest.mark.parametrize("fields, words", [({"mode_pr": 1}, "mode_pr"), ({"mode_machine": 9}, "without legs")])
def test_a_mode_without_usable_legs_is_refused_until_it_ends(fields, words):
    motion, sensors = wiggle(), Sensors()
    with pytest.raises(InputError, match=words):
        read(lowstate_stream(motion[:500], **fields), sensors, block=1)
    assert len(read(lowstate_stream(motion[500:]), sensors)) == 500


def test_a_go2s_lowstate_is_refused():
    with pytest.raises(InputError, match="1180 bytes.*Go2"):
        read([(role, data[:1180], arrival) for role, data, arrival in lowstate_stream(wiggle())])


def test_damaged_messages_are_dropped_and_counted():
    motion, sensors = wiggle(), Sensors()
    motion.gyro[300, 1], motion.joints[400, 3], motion.accel[500, 0] = np.nan, np.inf, 1e30
    motion.orientation[600] = motion.torque[650, 2] = np.nan
    stream = lowstate_stream(motion)
    stream[700] = "lowstate", b"", stream[700][2]
    samples = read(stream, sensors)
    assert len(samples) == len(motion) - 4 and np.count_nonzero(~samples.orientation.any(axis=1)) == 1
    assert np.isfinite(samples.torque).all()
    assert sensors.health().damaged == sensors.health().lost == 4

import json

import numpy as np
import pytest

from g1_inertial_encoder.core.body.kinematics import load_body
from g1_inertial_encoder.core.body.profile import shipped_bodies
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.errors import BodyError, InputError


def profile(tmp_path, **entries):
    path = tmp_path / "mine.json"
    path.write_text(json.dumps({"format": 1, "extends": "g1_29dof", **entries}))
    return path


@pytest.mark.parametrize("name", shipped_bodies())
def test_the_pelvis_stands_as_high_as_unitree_says(name):
    body = load_body(name)
    feet = body.site_poses(np.zeros((1, len(body.joint_names))))[0, FEET, :, 3] + body.imu_in_base[:3, 3]
    np.testing.assert_allclose(body.profile.sole_depth - feet[:, 2], 0.792, atol=5e-4)


def test_all_sites_share_the_pelvis_axes_in_a_t_pose():
    body = load_body()
    poses = body.site_poses(np.array([[body.profile.neutral_pose.get(name, 0.0) for name in body.joint_names]]))[0]
    np.testing.assert_allclose(poses[..., :3], np.tile(np.eye(3), (12, 1, 1)), atol=1e-12)
    assert poses[SITES.index("left_forearm"), 1, 3] > 0.3


def test_missing_arm_joints_drop_those_sites_and_move_no_others():
    whole = load_body()
    armless = whole.with_joints(whole.joint_names[:15])
    assert [site for site, there in zip(SITES, armless.present) if not there] == [s for s in SITES if "arm" in s]
    q = np.random.default_rng(0).normal(size=(3, 23))
    np.testing.assert_allclose(
        armless.site_poses(q[:, :15])[:, armless.present], whole.site_poses(q)[:, armless.present]
    )


def test_a_missing_leg_joint_is_refused_by_name():
    body = load_body()
    with pytest.raises(InputError, match="left_knee_joint"):
        body.with_joints(set(body.joint_names) - {"left_knee_joint"})


def test_a_profile_can_move_the_imu(tmp_path):
    np.testing.assert_allclose(load_body(profile(tmp_path, imu_frame="pelvis")).imu_in_base, np.eye(4))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_saved_on_windows_opens(tmp_path, encoding):
    path = profile(tmp_path, sole_depth=0.05)
    path.write_text(path.read_text() + "\r\n", encoding)
    assert load_body(path).profile.sole_depth == 0.05


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"format": 2}, '"format": 1'),
        ({"extends": "h1"}, "can extend g1_23dof"),
        ({"imu": "pelvis"}, "unknown key 'imu'.*imu_frame"),
        ({"imu_frame": "nose"}, "no link 'nose'.*imu_in_pelvis"),
        ({"imu_frame": "torso_link"}, "use the pelvis IMU"),
        ({"urdf": "absent.urdf"}, "cannot read the URDF"),
        ({"sites": {"tail": {"link": "pelvis"}}}, "the site 'tail'.*left_foot"),
        ({"sites": {"head": {"link": "torso_link"}}}, "left_foot and right_foot"),
        ({"imu_offset": [0, 1]}, "not three numbers"),
        ({"sole_depth": float("nan")}, "not a finite number"),
        ({"forward": [0, 0, 1]}, "level unit vector"),
        ({"locked_joints": ["neck"]}, "no joint 'neck'"),
    ],
)
def test_a_wrong_profile_is_refused_with_the_cause(tmp_path, entries, message):
    with pytest.raises(BodyError, match=message):
        load_body(profile(tmp_path, **entries))


def test_an_unknown_body_lists_the_shipped_ones():
    with pytest.raises(BodyError, match="g1_23dof, g1_29dof"):
        load_body("g2")

import numpy as np
import pinocchio as pin
import pytest
from walker import bvh_text, jump, person, walk

from g1_inertial_encoder.cli import main
from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.training.motion.cleaning import read_clean
from g1_inertial_encoder.training.motion.folder import list_clips
from g1_inertial_encoder.training.motion.ik import g1_kinematics
from g1_inertial_encoder.training.motion.looping import long_runs
from g1_inertial_encoder.training.motion.retargeting import retarget, size_ratio


def ankle_paths(robot):
    """By a floating-base model, apart from the kinematics that the solver uses."""
    model = pin.buildModelFromUrdf(str(share_path("config", "bodies", "g1.urdf")), pin.JointModelFreeFlyer())
    assert tuple(model.names)[2:] == G1_JOINTS
    data, paths = model.createData(), []
    for q in np.hstack([robot.position, robot.orientation, robot.joints]):
        assert (model.lowerPositionLimit[7:] <= q[7:]).all() and (q[7:] <= model.upperPositionLimit[7:]).all()
        pin.forwardKinematics(model, data, q)
        paths.append(
            [data.oMi[model.getJointId(f"{s}_ankle_roll_joint")].translation.copy() for s in ("left", "right")]
        )
    return np.array(paths)


@pytest.mark.parametrize("fps", [12, 120])
def test_the_g1_walks_on_resting_feet_within_its_limits(tmp_path, fps):
    human = person(tmp_path, walk(fps=fps), fps=fps)
    (robot,) = retarget(human)
    speeds = np.linalg.norm(np.diff(ankle_paths(robot), axis=0), axis=-1) * robot.fps
    assert speeds.min(1).max() < 0.01
    assert np.abs(np.diff(robot.joints, 2, axis=0)).max() * robot.fps**2 < 250
    assert np.diff(robot.position[:, 0]).mean() * robot.fps == pytest.approx(np.sqrt(size_ratio(human)), rel=0.01)


def test_the_arms_point_as_the_persons_do(tmp_path):
    human = person(tmp_path, walk())
    rotations, _ = g1_kinematics().sites(retarget(human)[0].joints[50:51])
    arms = [index for index, site in enumerate(SITES) if "arm" in site]
    np.testing.assert_allclose(rotations[0, arms], human.rotations[0, arms], atol=0.03)


def test_the_smaller_body_still_falls_at_g(tmp_path):
    (robot,) = retarget(person(tmp_path, jump()))
    flight = robot.position[robot.position[:, 2].argmax() + np.arange(-7, 8), 2]
    assert 2 * np.polyfit(np.arange(15) / robot.fps, flight, 2)[0] == pytest.approx(-9.81, abs=0.3)


def test_a_short_run_is_lengthened_and_a_walk_is_not(tmp_path):
    assert long_runs(person(tmp_path, walk())) == []
    human, robot = long_runs(person(tmp_path, walk(speed=2.4, seconds=1.5, stride=0.7, stance=0.3)), seconds=6)
    speeds = np.diff(human.positions[:, 0, 0]) * human.fps
    assert len(human) >= 6 * human.fps and np.abs(speeds - 2.4).max() < 0.05 and len(robot) > 5 * robot.fps


def test_the_command_keeps_descriptions_reports_rejections_and_caches(tmp_path, capsys):
    source, out = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    (source / "a.bvh").write_text(bvh_text(*walk(seconds=2)))
    (source / "b.bvh").write_text("HIERARCHY")
    (source / "index.csv").write_text('file,subject,description\na.bvh,s1,"walk, then stop"\nb.bvh,s2,\n')
    command = ["retarget", str(source), "--out", str(out), "--jobs", "1"]
    assert main(command) == 0 and "1 of 2 clips" in capsys.readouterr().out
    assert "no valid BVH" in (out / "report.tsv").read_text()
    (clip,) = list_clips(out)
    assert (clip.subject, clip.source, clip.description, clip.fps) == ("s1", "a", "walk, then stop", 50)
    np.testing.assert_array_equal(read_clean(clip)[0].joints, clip.read().joints)

    written = clip.path.stat().st_mtime_ns
    assert main(command) == 0 and clip.path.stat().st_mtime_ns == written
    (source / "a.bvh").write_text(bvh_text(*walk(seconds=3)))
    assert main(command) == 0 and len(list_clips(out)[0].read()) > len(clip.read())


def test_the_command_never_writes_over_a_users_index(tmp_path, capsys):
    (tmp_path / "a.bvh").write_text(bvh_text(*walk(seconds=2)))
    (tmp_path / "index.csv").write_text("file\na.bvh\n")
    assert main(["retarget", str(tmp_path), "--out", str(tmp_path)]) == 1
    assert "holds other files" in capsys.readouterr().err and (tmp_path / "index.csv").read_text() == "file\na.bvh\n"

import re
from dataclasses import replace

import numpy as np
import pytest
from bag_files import truth_of
from gait import gait
from robot_messages import slots
from scipy.spatial.transform import Rotation
from squats import BODY
from walker import Z_UP, bvh_text, person, walk

from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.motion.bvh import read_bvh
from g1_inertial_encoder.training.motion.clips import RobotMotion
from g1_inertial_encoder.training.motion.folder import list_clips
from g1_inertial_encoder.training.motion.human import read_human
from g1_inertial_encoder.training.motion.unitree_csv import read_g1, write_g1

PATHS = walk(seconds=1)
TEXT = bvh_text(*PATHS)
ROW = ",".join(["0", "0", "0.8", "0", "0", "0", "1"] + ["0.1"] * 29) + "\n"


def test_sites_are_where_the_person_put_them(tmp_path):
    human = person(tmp_path, PATHS)
    assert human.fps == 60
    np.testing.assert_allclose(human.positions[:, 0], PATHS[0], atol=1e-5)
    np.testing.assert_allclose(human.positions[:, FEET], PATHS[1] + [[0, 0.09, 0], [0, -0.09, 0]], atol=1e-5)
    assert np.abs(human.rotations[:, FEET] - np.eye(3)).max() < 1e-5
    hanging = [0, np.cos(np.radians(80)), -np.sin(np.radians(80))]
    np.testing.assert_allclose(human.rotations[0, SITES.index("left_upper_arm"), :, 1], hanging, atol=1e-5)


@pytest.mark.parametrize(
    "skeleton",
    [
        {"axes": Z_UP, "unit": 1.0},
        {"unit": 0.0254, "prefix": "mixamorig:"},
        {"names": ["Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"], "unit": 0.001},
        {"splay": np.radians(20)},
    ],
)
def test_other_skeletons_give_the_same_sites(tmp_path, skeleton):
    plain, other = person(tmp_path, PATHS), person(tmp_path, PATHS, **skeleton)
    np.testing.assert_allclose(other.positions, plain.positions, atol=1e-4)
    np.testing.assert_allclose(other.rotations, plain.rotations, atol=1e-4)


def with_axes_at_random(text_file):
    """The same motion, on a skeleton whose joints each have axes of their own, and whose zero pose is a heap."""
    bvh = read_bvh(text_file)
    rotations, positions = bvh.poses(list(range(len(bvh.joints))))
    own = Rotation.from_rotvec(np.random.default_rng(0).normal(size=(len(bvh.joints), 3))).as_matrix()
    rotations, columns = rotations @ own, [positions[:, 0]]

    def described(index):
        joint, children = bvh.joints[index], [each for each, child in enumerate(bvh.joints) if child.parent == index]
        parent = rotations[:, joint.parent] if index else np.eye(3)[None]
        local = Rotation.from_matrix(parent.transpose(0, 2, 1) @ rotations[:, index])
        columns.append(local.as_euler("ZXY", degrees=True))
        head = (
            "JOINT {} {{ OFFSET {} {} {} CHANNELS 3"
            if index
            else "ROOT {} {{ OFFSET {} {} {} CHANNELS 6 Xposition Yposition Zposition"
        )
        head = head.format(joint.name, *(joint.offset @ own[joint.parent]))
        return f"{head} Zrotation Xrotation Yrotation {' '.join(map(described, children))} }}"

    hierarchy = described(0)
    rows = "\n".join(" ".join(map(str, row)) for row in np.hstack(columns))
    return f"HIERARCHY {hierarchy}\nMOTION\nFrames: {len(positions)}\nFrame Time: {1 / bvh.fps}\n{rows}\n"


def test_a_skeleton_whose_zero_pose_means_nothing_gets_its_axes_from_the_motion(tmp_path):
    plain = person(tmp_path, walk(seconds=3))
    (tmp_path / "heap.bvh").write_text(with_axes_at_random(tmp_path / "take.bvh"))
    other = read_human(tmp_path / "heap.bvh")
    np.testing.assert_allclose(other.positions, plain.positions, atol=1e-4)
    np.testing.assert_allclose(other.rotations, plain.rotations, atol=0.02)


def test_a_character_of_no_usual_size_is_made_an_adult_and_the_index_can_name_joints_and_scale(tmp_path):
    plain, giant = person(tmp_path, PATHS), person(tmp_path, PATHS, unit=0.005)
    np.testing.assert_allclose(giant.positions, plain.positions, atol=0.03)

    (tmp_path / "take.bvh").write_text(bvh_text(*PATHS, unit=0.005, names=list("abcdef")))
    joints = " ".join(["Head", *(side + name for side in ("Left", "Right") for name in "abcdef")])
    (tmp_path / "index.csv").write_text(f"file,joints,scale\ntake.bvh,{joints},0.005\n")
    np.testing.assert_allclose(list_clips(tmp_path)[0].read().positions, plain.positions, atol=1e-4)


def g1_walk(fps):
    truth, samples = truth_of(gait(), fps), gait().samples(fps, noise=0)
    joints = np.zeros((len(truth), 29))
    joints[:, slots(BODY)] = samples.joints[: len(truth)]
    return RobotMotion(fps, truth.position, truth.orientation, joints)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace("\n", ",\n"),
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    ],
)
@pytest.mark.parametrize("w_first", [False, True])
def test_a_unitree_csv_is_read_as_people_save_it(tmp_path, saved, w_first):
    motion, file = g1_walk(30), tmp_path / "a.csv"
    write_g1(file, replace(motion, orientation=np.roll(motion.orientation, int(w_first), axis=1)))
    file.write_text(saved(file.read_text()))
    for name, value in vars(list_clips(file)[0].read()).items():
        np.testing.assert_allclose(value, getattr(motion, name), atol=2e-6)


def test_a_faster_file_is_not_taken_for_30_hz(tmp_path):
    write_g1(tmp_path / "a.csv", g1_walk(60))
    with pytest.raises(InputError, match="give its rate as fps"):
        list_clips(tmp_path)
    (tmp_path / "index.csv").write_text("file,fps\na.csv,60\n")
    assert list_clips(tmp_path)[0].read().fps == 60


@pytest.mark.parametrize("order", ["ZXY", "XYZ", "YZX"])
def test_channels_turn_in_their_listed_order(tmp_path, order):
    channels = " ".join(f"{axis}rotation" for axis in order)
    (tmp_path / "a.bvh").write_text(
        f"HIERARCHY\nROOT a {{ OFFSET 0 0 0 CHANNELS 3 {channels} End Site {{ OFFSET 1 2 3 }} }}\n"
        "MOTION\nFrames: 1\nFrame Time: 0.1\n10 -50 120\n"
    )
    rotations, positions = read_bvh(tmp_path / "a.bvh").poses([1])
    expected = Rotation.from_euler(order, [10, -50, 120], degrees=True)
    np.testing.assert_allclose(rotations[0, 0], expected.as_matrix())
    np.testing.assert_allclose(positions[0, 0], expected.apply([1, 2, 3]))


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no valid BVH"),
        (TEXT.replace("}", "", 1), "no valid BVH"),
        (TEXT[: TEXT.rindex("\n", 0, -1)], "announces 60 frames and holds 59"),
        (TEXT[:-30], "numbers in each frame"),
        (TEXT.replace("0.01666667", "60"), "in seconds"),
        (TEXT.replace("LeftFoot", "LeftPaw"), "no joint LeftFoot"),
        (re.sub(r"-42\.0\d*", "0", TEXT), "no length"),
    ],
    ids=range(7),
)
def test_a_bad_bvh_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.bvh").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_human(tmp_path / "bad.bvh")


def test_unitree_csv_survives_writing_and_windows(tmp_path):
    random, file = np.random.default_rng(0), tmp_path / "a.csv"
    orientation = Rotation.from_rotvec(random.normal(size=(5, 3))).as_quat()
    motion = RobotMotion(30, random.normal(size=(5, 3)), orientation, random.normal(size=(5, 29)))
    write_g1(file, motion)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b",,,\r\n")
    for name, value in vars(read_g1(file, 30)).items():
        np.testing.assert_allclose(value, getattr(motion, name), atol=2e-6)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "36 numbers"),
        ("x,y,z\n" + ROW, "no header"),
        ("#DIV/0!" + ROW[1:] + ROW, "DIV"),
        (ROW.replace("0.8", "nan"), "finite"),
        (ROW.replace(",1,", ",3,"), "quaternion"),
        (ROW.replace("0.1", "45"), "radians"),
    ],
)
def test_a_bad_csv_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_g1(tmp_path / "bad.csv", 30)


def test_a_folder_is_listed_by_its_files_or_by_its_index(tmp_path):
    (tmp_path / "a.BVH").write_text(TEXT)
    (tmp_path / "._a.BVH").write_text("what macOS leaves")
    (tmp_path / "b.csv").write_text(ROW)
    assert [(clip.kind, clip.subject, clip.read().fps) for clip in list_clips(tmp_path)] == [
        ("human", "a", 60),
        ("g1", "b", 30),
    ]
    (tmp_path / "index.csv").write_text('File, fps,subject,description\n\nb.csv,50,s1,"walk, turn"\n')
    for path in (tmp_path, tmp_path / "b.csv"):
        (clip,) = list_clips(path)
        assert (clip.read().fps, clip.subject, clip.description) == (50, "s1", "walk, turn")


@pytest.mark.parametrize(
    "index, cause", [("b.csv,30", "columns"), ("file\nc.csv", "c.csv"), ("file;fps\nb.csv;", "the fps ''")]
)
def test_a_bad_index_is_refused_with_its_cause(tmp_path, index, cause):
    (tmp_path / "b.csv").write_text(ROW)
    (tmp_path / "index.csv").write_text(index)
    with pytest.raises(InputError, match=cause):
        list_clips(tmp_path)

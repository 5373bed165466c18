import numpy as np
import pytest
from scipy.spatial.transform import Rotation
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
        (TEXT.replace("-42.0", "42.0"), "T-pose"),
        (bvh_text(*PATHS, unit=0.2), "to scale"),
    ],
    ids=range(8),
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

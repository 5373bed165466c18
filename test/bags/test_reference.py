"""Finding and reading references."""

from dataclasses import replace

import numpy as np
import pytest
from bag_files import reference_rows, truth_of, walk_rows, write_bag
from gait import gait
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.bags.references.files import read_poses
from g1_inertial_encoder.bags.references.finding import find_reference
from g1_inertial_encoder.core.errors import InputError

TRUTH, INPUT = truth_of(gait()), walk_rows(gait().samples())
TABLE = np.c_[TRUTH.stamp, TRUTH.position, TRUTH.orientation]


def assert_is_the_truth(tmp_path, rows, velocity_within=0.005):
    reference = read_recording(write_bag(tmp_path / "bag", INPUT + rows)).reference[3:-3]
    truth = TRUTH.at(reference.stamp)
    np.testing.assert_allclose(reference.position, truth.position, atol=1e-3)
    assert (reference.attitude * truth.attitude.inv()).magnitude().max() < 1e-3 and len(reference) > 750
    np.testing.assert_allclose(reference.velocity, truth.velocity, atol=velocity_within)


@pytest.mark.parametrize("kind", ["Odometry", "PoseStamped", "TFMessage", "SportModeState"])
def test_each_kind_of_topic_is_found_and_read(tmp_path, kind):
    assert_is_the_truth(tmp_path, reference_rows(TRUTH, kind, "/x"), 0.005 if kind[0] in "PT" else 1e-4)


@pytest.mark.parametrize("twist", [0 * TRUTH.velocity, TRUTH.attitude.apply(TRUTH.velocity), 1 - TRUTH.velocity])
def test_a_twist_that_is_empty_wrong_or_in_the_world_frame_does_not_mislead(tmp_path, twist):
    assert_is_the_truth(tmp_path, reference_rows(replace(TRUTH, velocity=twist)))


def test_the_simulators_sport_mode_state_borrows_the_imus_quaternion(tmp_path):
    bare = replace(TRUTH, orientation=0 * TRUTH.orientation, velocity=TRUTH.attitude.apply(TRUTH.velocity))
    assert_is_the_truth(tmp_path, reference_rows(bare, "SportModeState"))


def test_a_chain_of_transforms_is_followed_rather_than_a_planar_topic(tmp_path):
    level = Rotation.from_euler("z", TRUTH.attitude.as_euler("ZYX")[:, :1])
    footprint = replace(TRUTH, position=TRUTH.position * [1, 1, 0] - [0, 2, 0], orientation=level.as_quat())
    pelvis = replace(TRUTH, position=TRUTH.position * [0, 0, 1], orientation=(level.inv() * TRUTH.attitude).as_quat())
    fixed = replace(TRUTH[:1], position=np.array([[0, 2.0, 0]]), orientation=np.eye(4)[3:])
    rows = [
        *reference_rows(fixed, "TFMessage", "/tf_static", "odom", parent="map"),
        *reference_rows(footprint, "TFMessage", "/tf", "base_footprint", parent="odom"),
        *reference_rows(pelvis, "TFMessage", "/tf", "pelvis", parent="base_footprint"),
        *reference_rows(footprint, topic="/odom", link="base_footprint"),
    ]
    assert_is_the_truth(tmp_path, rows)


def test_among_several_the_one_named_like_truth_wins_or_none(tmp_path):
    rows = [row for topic in ("/odom", "/lio", "/goal_pose") for row in reference_rows(TRUTH[:5], topic=topic)]
    with Bag(write_bag(tmp_path / "unclear", rows)) as bag:
        assert find_reference(bag, "pelvis") is None and "/lio, /odom could be" in bag.warnings[0]
        assert find_reference(bag, "pelvis", "lio").name == "/lio"
    with Bag(write_bag(tmp_path / "clear", rows + reference_rows(TRUTH[:5], topic="/vicon/g1"))) as bag:
        assert find_reference(bag, "pelvis").name == "/vicon/g1"


def test_a_tf_frame_that_is_not_there_is_refused_with_those_that_are(tmp_path):
    with Bag(write_bag(tmp_path / "bag", reference_rows(TRUTH[:5], "TFMessage", "/tf", "body"))) as bag:
        assert find_reference(bag, "pelvis", "tf:body").frame == "body"
        with pytest.raises(InputError, match="it has body"):
            find_reference(bag, "pelvis", "tf:torso")


W_FIRST = TABLE[:, [0, 1, 2, 3, 7, 4, 5, 6]]
EUROC = "timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z [], v_RS_R_x"


@pytest.mark.parametrize(
    ("table", "form"),
    [
        (TABLE, {"delimiter": "\t", "newline": "\r\n", "header": "Zürich", "encoding": "utf-8-sig"}),
        (TABLE, {"delimiter": ", "}),
        (TABLE, {"delimiter": ";", "fmt": '"%.7f"', "newline": ";\n"}),
        (TABLE[:, ::-1], {"header": "qw qz qy qx tz ty tx timestamp"}),
        (TABLE, {"delimiter": ",", "header": "time,x,y,z,qx,qy,qz,qw", "comments": ""}),
        (W_FIRST, {"delimiter": ",", "header": '"time","x","y","z","qw","qx","qy","qz"', "comments": ""}),
        (np.c_[W_FIRST, TRUTH.velocity] * [1e9, *[1] * 10], {"delimiter": ",", "header": EUROC}),
        (W_FIRST * [1e9, *[1] * 7], {"delimiter": ","}),
    ],
)
def test_tum_and_euroc_files_are_read_as_people_save_them(tmp_path, table, form):
    np.savetxt(tmp_path / "poses.csv", table, **form)
    poses = read_poses(tmp_path / "poses.csv")
    np.testing.assert_allclose(np.c_[poses.stamp, poses.position, poses.quaternion], TABLE, atol=1e-6, rtol=0)


@pytest.mark.parametrize("text", ["", "1,0,0,,0,0,0,1", "1 2 3\n", "1790000000000000000 0 0 0 0 0 0 1\n"])
def test_other_files_are_refused(tmp_path, text):
    (tmp_path / "a.tum").write_text(text)
    with pytest.raises(InputError, match="a.tum"):
        read_poses(tmp_path / "a.tum")

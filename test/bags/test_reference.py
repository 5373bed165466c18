from dataclasses import replace

import numpy as np
import pytest
from bag_files import circle, reference_rows, rows_of, write_bag
from robot_messages import lowstate_stream, wiggle
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.recording import read_recording
from g1_inertial_encoder.bags.reference import Reference, read_tum
from g1_inertial_encoder.bags.reference_topics import find_reference
from g1_inertial_encoder.core.errors import InputError

TRUTH, MOTION = circle(), wiggle()
INPUT = rows_of(lowstate_stream(MOTION))


def assert_is_the_truth(reference):
    assert len(reference) > 190
    truth = TRUTH.at(reference.stamp)
    np.testing.assert_allclose(reference.position, truth.position, atol=1e-3)
    np.testing.assert_allclose(reference.orientation, truth.orientation, atol=1e-3)
    np.testing.assert_allclose(reference.velocity, truth.velocity, atol=0.01)


@pytest.mark.parametrize("kind", ["Odometry", "PoseStamped", "TFMessage", "SportModeState"])
def test_each_kind_of_topic_is_found_and_read(tmp_path, kind):
    assert_is_the_truth(
        read_recording(write_bag(tmp_path / "bag", INPUT + reference_rows(TRUTH, kind, "/x"))).reference
    )


@pytest.mark.parametrize("twist", [0 * TRUTH.velocity, Rotation.from_quat(TRUTH.orientation).apply(TRUTH.velocity)])
def test_an_empty_twist_or_one_in_the_world_frame_does_not_mislead(twist):
    assert_is_the_truth(Reference.of(TRUTH.stamp, TRUTH.position, TRUTH.orientation, twist))


def test_lost_markers_flipped_quaternions_and_disorder_are_mended():
    raw = TRUTH[np.r_[:100, 101, 100, 101:200]]
    raw.position[50], raw.orientation[60] = np.nan, 0
    raw.orientation[::3] *= -1
    assert_is_the_truth(Reference.of(raw.stamp, raw.position, -raw.orientation))


def test_a_hole_is_not_covered():
    assert TRUTH[np.r_[:50, 150:200]].covers(TRUTH.stamp[0] + np.array([-1, 0.2, 1, 1.8, 3])).tolist() == [
        0,
        1,
        0,
        1,
        0,
    ]


def test_a_reference_of_a_link_beyond_a_joint_is_moved_to_the_pelvis(tmp_path):
    # The waist's yaw joint turns about z through the pelvis origin, and its roll joint is offset from there.
    yaw, roll = MOTION.joints[::5, 12:14].T
    waist = Rotation.from_quat(TRUTH.orientation) * Rotation.from_rotvec(np.outer(yaw, [0, 0, 1]))
    link = replace(
        TRUTH,
        position=TRUTH.position + waist.apply([-0.0039635, 0, 0.044]),
        orientation=(waist * Rotation.from_rotvec(np.outer(roll, [1, 0, 0]))).as_quat(),
    )
    bag = write_bag(tmp_path / "bag", INPUT + reference_rows(link, link="robot/waist_roll_link"))
    assert_is_the_truth(read_recording(bag).reference)


def test_among_several_the_one_named_like_truth_wins_or_none(tmp_path):
    rows = [row for topic in ("/odom", "/lio", "/goal_pose") for row in reference_rows(TRUTH[:5], topic=topic)]
    with Bag(write_bag(tmp_path / "unclear", rows)) as bag:
        assert find_reference(bag, "pelvis") is None and "/lio, /odom could be" in bag.warnings[0]
        assert find_reference(bag, "pelvis", "lio").topic == "/lio"
    with Bag(write_bag(tmp_path / "clear", rows + reference_rows(TRUTH[:5], topic="/vicon/g1"))) as bag:
        assert find_reference(bag, "pelvis").topic == "/vicon/g1"


def test_a_tf_frame_that_is_not_there_is_refused_with_those_that_are(tmp_path):
    with Bag(write_bag(tmp_path / "bag", reference_rows(TRUTH[:5], "TFMessage", "/tf", "body"))) as bag:
        assert find_reference(bag, "pelvis", "tf:body").link == "body"
        with pytest.raises(InputError, match="it has body"):
            find_reference(bag, "pelvis", "tf:torso")


def test_a_tum_file_from_windows_is_read(tmp_path):
    table = np.c_[TRUTH.stamp, TRUTH.position, TRUTH.orientation]
    np.savetxt(tmp_path / "a.tum", table, delimiter="\t", newline="\r\n", header="Zürich", encoding="utf-8-sig")
    assert_is_the_truth(read_tum(tmp_path / "a.tum"))


@pytest.mark.parametrize("text", ["", "1,0,0,0,0,0,0,1", "1 2 3\n", "1790000000000000000 0 0 0 0 0 0 1\n"])
def test_other_files_are_refused(tmp_path, text):
    (tmp_path / "a.tum").write_text(text)
    with pytest.raises(InputError, match="a.tum"):
        read_tum(tmp_path / "a.tum")

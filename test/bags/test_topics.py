import pytest
from bag_files import write_bag

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.topics import TYPES, choose_inputs
from g1_inertial_encoder.core.errors import InputError

KINDS = {
    "go2": "unitree_go/msg/LowState",
    "lowstate": TYPES["lowstate"],
    "imu": TYPES["imu"],
    "joint": TYPES["joint_states"],
}


def chosen(tmp_path, topics, **named):
    kinds = {
        topic: next((KINDS[word] for word in KINDS if word in topic), "std_msgs/msg/Empty") for topic in topics.split()
    }
    with Bag(write_bag(tmp_path / "bag", [(topic, kind, b"\0\1\0\0", 1.0) for topic, kind in kinds.items()])) as bag:
        return " ".join(choose_inputs(bag, **named).values())


@pytest.mark.parametrize(
    "topics, wanted",
    [
        ("/g1/lowstate /g1/lf/lowstate /points", "/g1/lowstate"),
        ("/lowstate /lowstate_relay /imu/data /joint_states", "/lowstate"),
        ("/lf/lowstate /dog_imu_raw /joint_states", "/dog_imu_raw /joint_states"),
        ("/utlidar/imu_livox_mid360 /a/imu /a/joint_states /left_hand/joint_states", "/a/imu /a/joint_states"),
    ],
)
def test_the_obvious_topics_are_found(tmp_path, topics, wanted):
    assert chosen(tmp_path, topics) == wanted


def test_a_named_topic_decides_the_source(tmp_path):
    assert chosen(tmp_path, "/lowstate /a/imu /b/imu /joint_states", imu="b/imu") == "/b/imu /joint_states"


@pytest.mark.parametrize(
    "topics, named, words",
    [
        ("/a/lowstate /b/lowstate", {}, "/a/lowstate .*/b/lowstate .*--lowstate"),
        ("/go2/lowstate", {}, "Go2"),
        ("/livox/imu /joint_states", {}, "not the pelvis IMU"),
        ("/points /imu/data", {}, "neither .*/points"),
        ("/lowstate", {"lowstate": "/lowstat"}, "it has /lowstate"),
    ],
)
def test_an_unclear_or_impossible_choice_lists_what_there_is(tmp_path, topics, named, words):
    with pytest.raises(InputError, match=words):
        chosen(tmp_path, topics, **named)

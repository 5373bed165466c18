import pytest

from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.ros.params_file import plays_bag


@pytest.mark.parametrize(
    ("section", "namespace", "plays"),
    [
        ("/**: {%s}", "", True),
        ("/**: {%s}", "/a/b", True),
        ("g1_odometry: {%s}", "", True),
        ("/**/g1_odometry: {%s}", "a", True),
        ("a: {g1_odometry: {%s}}", "/a/", True),
        ("/a/g1_odometry: {%s}", "b", False),
        ("/**/player: {%s}", "", False),
    ],
)
def test_a_bag_counts_only_in_a_section_for_this_node(tmp_path, section, namespace, plays):
    (tmp_path / "mine.yaml").write_text(section % "ros__parameters: {bag: walk}", encoding="utf-8-sig")
    assert plays_bag({"params_file": str(tmp_path / "mine.yaml"), "namespace": namespace}) == plays


def test_the_default_file_plays_no_bag_unless_an_argument_gives_one():
    default = {"params_file": str(share_path("config", "odometry.yaml")), "bag": ""}
    assert not plays_bag(default) and not plays_bag({}) and plays_bag({**default, "bag": "walk"})

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from walker import jump, person, walk

from g1_inertial_encoder.training.descriptions import tidy
from g1_inertial_encoder.training.labels import UNCLEAR, _Cues, _rules, label_windows
from g1_inertial_encoder.training.motion.ik import g1_kinematics
from g1_inertial_encoder.training.text import read_phrases

TIME = np.arange(0, 16, 1 / 8)
PHRASES = dict(enumerate(read_phrases()))


def g1(x=0.0, y=0.0, z=0.78, yaw=0.0, pitch=0.0):
    """The sites of a stiff G1 whose pelvis takes this path."""
    x, y, z, yaw, pitch, _ = np.broadcast_arrays(x, y, z, yaw, pitch, TIME)
    rotations, positions = g1_kinematics().sites(np.zeros((1, 29)))
    pelvis = Rotation.from_euler("ZY", np.column_stack([yaw, pitch])).as_matrix()
    return pelvis[:, None] @ rotations, positions @ pelvis.swapaxes(1, 2) + np.column_stack([x, y, z])[:, None]


def captions(rotations, positions, description=""):
    return [PHRASES.get(label) for label in label_windows(rotations, positions, description)]


@pytest.mark.parametrize(
    "path, phrase",
    [
        ({"x": 0.029 * TIME, "y": 0.02 * np.sin(2 * np.pi * TIME)}, "standing still"),
        ({"x": 0.2 * TIME}, "walking forward"),
        ({"y": 1.29 * TIME, "yaw": np.pi / 2}, "walking forward"),
        ({"x": 0.5 * TIME, "yaw": np.pi}, "walking backward"),
        ({"y": -0.3 * TIME}, "sidestepping"),
        ({"x": 1.45 * TIME}, None),
        ({"x": 1.62 * TIME}, "running"),
        ({"yaw": TIME}, "standing and turning"),
        ({"x": 0.4 * TIME, "z": 0.2 * TIME}, "climbing steps"),
        ({"x": 0.4 * TIME, "z": 0.05 * TIME}, "walking forward"),
    ],
)
def test_steady_motion_gets_the_phrase_of_its_speed_and_direction(path, phrase):
    assert set(captions(*g1(**path))[32:-8]) == {phrase}


def test_a_window_that_is_half_one_thing_and_half_another_is_unclear():
    labels = captions(*g1(x=0.5 * np.maximum(TIME - 6, 0)))
    assert [labels[8 * second] for second in (5, 8, 10)] == ["standing still", None, "walking forward"]


def test_a_fall_is_followed_by_lying():
    pitch = np.pi / 2 * np.clip((TIME - 5) / 0.8, 0, 1) ** 2
    labels = captions(*g1(x=0.78 * np.sin(pitch), z=0.1 + 0.68 * np.cos(pitch), pitch=pitch))
    assert [labels[8 * second] for second in (4, 7, 12)] == ["standing still", "falling", "lying down"]


def test_a_robot_hangs_until_it_is_lowered():
    aloft = np.clip(9 - TIME, 0, 1)
    labels = captions(*g1(x=0.05 * aloft * np.sin(2.5 * TIME), z=0.78 + 0.2 * aloft))
    assert (labels[8 * 6], labels[-1]) == ("hanging", "standing still")


def test_people_are_labelled_too_and_a_description_names_a_dance(tmp_path):
    walker, jumper = person(tmp_path, walk(fps=8), fps=8), person(tmp_path, jump(fps=8), fps=8)
    assert captions(walker.rotations, walker.positions)[-1] == "walking forward"
    assert captions(walker.rotations, walker.positions, "salsa")[-1] == "dancing"
    assert captions(jumper.rotations, jumper.positions)[-1] == "jumping"
    assert label_windows(walker.rotations[:2], walker.positions[:2]).tolist() == [UNCLEAR] * 2


def test_the_rules_and_the_vocabulary_have_the_same_phrases():
    assert {phrase for phrase, _ in _rules(_Cues(*g1()), "") if phrase} == set(PHRASES.values())


@pytest.mark.parametrize(
    "description, subject, words",
    [
        ("RunningWideLeft CleanedGRS", "walking", "running wide left"),
        ("Left_Front_Kicking001", "", "left front kicking"),
        ("high-five, walk (2 subjects - subject A)", "", "high-five, walk"),
        ("elephant (human subject)", "", "imitating an elephant"),
        ("Putt", "golf", "golf, putt"),
        ("", "indian dance", "indian dance"),
        ("J_Dance3_Woah", "dance", "dance"),
        ("bad AMC", "Female General Subject", ""),
    ],
)
def test_descriptions_become_plain_words(description, subject, words):
    assert tidy(description, subject) == words

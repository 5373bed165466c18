"""Captions for training, derived by rules from a clip's true motion."""

from __future__ import annotations

import re
from functools import lru_cache

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d, uniform_filter1d
from scipy.spatial import cKDTree

from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.encoder.model import SUMMARY_TOKENS
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN
from g1_inertial_encoder.training.motion.clips import SHINS
from g1_inertial_encoder.training.motion.human import hips_and_shoulders
from g1_inertial_encoder.training.motion.off_feet import HANGING, LYING
from g1_inertial_encoder.training.motion.rotations import length, rotate
from g1_inertial_encoder.training.text import read_phrases

UNCLEAR = -1
TOKEN_RATE = round(1 / TOKEN_SPAN)  # tokens a second
_G1_LEG = 0.64  # m; speeds and heights below are the G1's, and other bodies are scaled to it
_HEAD = SITES.index("head")
_FOREARMS = (SITES.index("left_forearm"), SITES.index("right_forearm"))
_DIRECTIONS = ("walking forward", "sidestepping", "walking backward")


def label_windows(rotations: np.ndarray, positions: np.ndarray, description: str = "") -> np.ndarray:
    """For each token, the index in the shipped vocabulary of what the 4 s that end there show, or UNCLEAR.

    The sites' world rotations are (tokens, 12, 3, 3) and their positions (tokens, 12, 3). Give a whole clip, since
    the floor under a hanging body is known only from when it stands. A clip's first half second is UNCLEAR.
    """
    labels = np.full(len(positions), UNCLEAR)
    if len(positions) >= TOKEN_RATE // 2:
        rules = _rules(_Cues(rotations, positions), description.lower())
        labels = np.select([fits for _, fits in rules], [_indices().get(text, UNCLEAR) for text, _ in rules], UNCLEAR)
        labels[: TOKEN_RATE // 2 - 1] = UNCLEAR
    return labels


class _Cues:
    """Measures of the motion at each token."""

    def __init__(self, rotations: np.ndarray, positions: np.ndarray) -> None:
        hips, knees = hips_and_shoulders(positions)[0], positions[:, SHINS]
        scale = _G1_LEG / np.median(length(knees - hips) + length(positions[:, FEET] - knees))
        places = positions * scale
        velocities = np.gradient(positions, axis=0) * TOKEN_RATE * np.sqrt(scale)
        pelvis, trunk, feet = places[:, 0], places[:, _HEAD] - places[:, 0], places[:, FEET]
        lower_foot = feet[..., 2].min(1)

        heading = np.unwrap(np.arctan2(-rotations[:, 0, 0, 1], rotations[:, 0, 1, 1]))
        travel = _steady(velocities[:, 0, :2])
        course = np.arctan2(travel[:, 1], travel[:, 0]) - _steady(heading)
        self.speed, self.turn_rate = length(travel), np.abs(_steady(np.gradient(heading))) * TOKEN_RATE
        self.direction = np.digitize(-np.cos(course), [-0.6, 0.6])  # an index into _DIRECTIONS
        self.sink_rate = -velocities[:, 0, 2]
        self.weightless = np.pad(np.diff(positions[:, 0, 2], 2), 1) * TOKEN_RATE**2 < -6

        self.upright = trunk[:, 2] / length(trunk)
        self.hip_height, self.knee_height = pelvis[:, 2] - lower_foot, places[:, SHINS, 2].max(1) - lower_foot
        self.height = places[:, :2, 2].max(1) - places[..., 2].min(1)  # of the head or pelvis, over the lowest site
        self.feet_ahead = length(feet.mean(1)[:, :2] - pelvis[:, :2])
        self.floor = grey_opening(lower_foot, TOKEN_RATE + 1, mode="nearest")  # what a foot stays on, unlike a hop
        self.hop, self.clearance = lower_foot - self.floor, _clearance(feet)

        foot_speeds = length(velocities[:, FEET])
        self.slower_foot, self.faster_foot = foot_speeds.min(1), foot_speeds.max(1)
        self.foot_lift = np.ptp(feet[..., 2], axis=1)
        self.foot_reach = length(feet[..., :2] - pelvis[:, None, :2]).max(1)
        forearms = rotate(rotations[:, :1].swapaxes(2, 3), rotations[..., 1][:, _FOREARMS])
        self.arm_rate = _steady(length(np.gradient(forearms, axis=0)).max(1)) * TOKEN_RATE


def _rules(cue: _Cues, description: str) -> list[tuple[str, np.ndarray]]:
    """Phrases and the windows that they fit. The first that fits is the label, and no phrase means UNCLEAR."""

    def says(words: str) -> bool:
        return bool(re.search(rf"\b({words})", description))

    lying, tall = (cue.height < 0.3) & (cue.upright < 0.6), (cue.hip_height > 0.46) & (cue.upright > 0.6)
    low = (cue.hip_height < 0.46) & ~lying
    dangling = (cue.clearance > 0.07) & (cue.slower_foot > 0.015) & (cue.speed < 0.3) & tall
    fall = lying & _within(tall, 2 * TOKEN_RATE) & _within(cue.sink_rate > 0.9, 2 * TOKEN_RATE)
    kick = (cue.foot_lift > 0.25) & (cue.foot_reach > 0.38) & _within(cue.faster_foot > 1.8, 3)
    crawl = (cue.upright < 0.5) & (cue.knee_height < 0.15) & (cue.speed > 0.08)
    seated = (low | says("sit") & (cue.hip_height < 0.52)) & (cue.feet_ahead > 0.2) & (cue.speed < 0.1)

    on_foot = (cue.upright > 0.3) & (cue.hip_height > 0.3)
    runs, walks = says("run|jog"), says("walk")
    running = cue.speed > (1.3 if runs else 1.6)
    walking = (cue.speed > 0.12) & (cue.speed < (1.6 if walks else 1.3)) & on_foot
    direction = np.argmax([_share(walking & (cue.direction == way)) for way in range(3)], axis=0)
    rise = cue.floor - cue.floor[np.maximum(np.arange(len(cue.floor)) - SUMMARY_TOKENS + 1, 0)]
    steep = (np.abs(rise) > np.maximum(0.25, 0.25 * 4 * _share(cue.speed))) & _mostly(on_foot)
    in_place = (cue.speed < 0.08) & tall

    return [
        ("", np.full(len(tall), says("swim"))),  # mimed on a stool
        ("hanging", np.full(len(tall), description == HANGING)),
        ("lying down", np.full(len(tall), description == LYING)),
        ("falling", _within(fall, 2 * TOKEN_RATE) & lying),
        ("getting up", _within(lying) & tall & ~_within(fall)),
        ("crawling", _mostly(crawl & ~lying)),
        ("lying down", _mostly(lying)),
        ("hanging", _mostly(dangling) & ~_within(cue.weightless) & (not says("sit|climb|step|uneven"))),
        ("", (_share(dangling) > 0.2) & (_share(cue.speed) < 0.15)),
        ("dancing", _mostly((cue.arm_rate > 0.5) | (cue.speed > 0.1)) & says(r"\w*danc|salsa|lindy")),
        ("", _within(cue.upright < 0)),  # acrobatics
        ("running", _mostly(running)),
        ("kicking", _within(kick & (says("kick") | (cue.speed < 0.4))) & (not says("step|uneven|climb"))),
        ("jumping", _within((cue.hop > 0.07) & cue.weightless) & ~_within(cue.upright < 0.3)),
        ("punching", _mostly(cue.arm_rate > 1) & says("punch|boxing|karate") & (description.count(",") < 2)),
        ("climbing steps", steep & (rise > 0)),
        ("walking down steps", steep),
        ("", _mostly(walking) & (runs and not walks)),  # a jog at walking pace
        *[(text, _mostly(walking) & (direction == way)) for way, text in enumerate(_DIRECTIONS)],
        ("sitting", _mostly(seated)),
        ("", _within(low) & says("sit|chair|stool|kneel|crawl|lay|lying|get up|getting up")),
        ("squatting", _share(low & (cue.feet_ahead < 0.2) & (cue.knee_height > 0.15)) > 0.2),
        ("bending over", _share((cue.upright < 0.6) & (cue.hip_height > 0.46)) > 0.25),
        ("standing and turning", _mostly((cue.turn_rate > 0.25) & (cue.speed < 0.2)) & (_share(cue.faster_foot) > 0.1)),
        ("standing and moving the arms", _mostly(in_place) & (_share(cue.arm_rate) > 0.8)),
        ("standing still", _mostly(in_place)),
    ]


@lru_cache(maxsize=1)
def _indices() -> dict[str, int]:
    return {phrase: index for index, phrase in enumerate(read_phrases())}


def _steady(values: np.ndarray) -> np.ndarray:
    """Averaged over a stride."""
    return uniform_filter1d(values, TOKEN_RATE + 1, axis=0, mode="nearest")


def _share(values: np.ndarray) -> np.ndarray:
    """The mean over each window."""
    return np.convolve(values, np.ones(SUMMARY_TOKENS))[: len(values)] / np.minimum(
        np.arange(len(values)) + 1, SUMMARY_TOKENS
    )


def _mostly(holds: np.ndarray) -> np.ndarray:
    return _share(holds) >= 0.75


def _within(holds: np.ndarray, tokens: int = SUMMARY_TOKENS) -> np.ndarray:
    return maximum_filter1d(holds, tokens, mode="constant", origin=(tokens - 1) // 2)


def _clearance(feet: np.ndarray) -> np.ndarray:
    """How far both feet are above the lowest that a foot ever gets within 0.3 m of them."""
    cells, cell_of = np.unique(np.round(feet[..., 0] * 10) + 1j * np.round(feet[..., 1] * 10), return_inverse=True)
    lowest, cell_of = np.full(len(cells), np.inf), cell_of.reshape(-1, 2)
    np.minimum.at(lowest, cell_of, feet[..., 2])
    pairs = cKDTree(np.column_stack([cells.real, cells.imag])).query_pairs(3, output_type="ndarray")
    np.minimum.at(lowest, pairs, lowest[pairs[:, ::-1]])
    return (feet[..., 2] - lowest[cell_of]).min(1)

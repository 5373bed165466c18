"""Windows of people's and the G1's motion, as the trunk and the language head see them, laid out by t-SNE."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Iterator

import numpy as np
import torch
from contourpy import contour_generator
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.neighbors import KernelDensity
from tqdm import tqdm

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.model import SUMMARY_TOKENS, TOKEN_INPUTS
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training import scoring
from g1_inertial_encoder.training.examples import make_example
from g1_inertial_encoder.training.labels import UNCLEAR, label_windows
from g1_inertial_encoder.training.motion.human import hips_and_shoulders
from g1_inertial_encoder.training.network.encoder import Network
from g1_inertial_encoder.training.sensing import Variation
from g1_inertial_encoder.training.takes import Take
from g1_inertial_encoder.training.text import read_phrases

ENCLOSED = 0.6
FIGURE_FPS = 15
# Between the 12 sites, then the left and right hip, shoulder and hand.
BONES = [[1, 0], [14, 15], [12, 13], [12, 5, 6], [13, 10, 11], [14, 3, 16], [15, 8, 17]]
_FOREARMS = [SITES.index("left_forearm"), SITES.index("right_forearm")]
FEWEST_OF_A_CATEGORY = 10
_NEIGHBOURS = 5


@dataclass
class Windows(Block):
    trunk: np.ndarray  # each site's features, averaged over the window
    language: np.ndarray
    category: np.ndarray  # the phrase that the true motion gives
    is_human: np.ndarray
    subject: np.ndarray
    description: np.ndarray
    figure: np.ndarray  # (frames, 18, 3) the points of BONES; a short window rests on its last pose


def collect(network: Network, takes: list[Take], most: int) -> Windows:
    """At most `most` windows of each category on each body. Rare categories are left out."""
    rng, found = np.random.default_rng(0), [(take, *window) for take in takes for window in _labelled(take)]
    totals, chosen = Counter(category for *_, category in found), []
    taken: Counter[tuple[str, bool]] = Counter()
    for take, end, category in (found[index] for index in rng.permutation(len(found))):
        taken[category, take.kind == "human"] += 1
        if totals[category] >= FEWEST_OF_A_CATEGORY and taken[category, take.kind == "human"] <= most:
            chosen.append((take, end, category))
    if len(chosen) < FEWEST_OF_A_CATEGORY:
        raise InputError(
            f"the map needs {FEWEST_OF_A_CATEGORY} windows of 4 s that show one activity; give more motion"
        )
    rows = [_window(network, rng, *window) for window in tqdm(chosen, "encoding", disable=None)]
    return Windows(*map(np.array, zip(*rows)))


def lay_out(vectors: np.ndarray) -> np.ndarray:
    reduced = PCA(min(50, len(vectors)), random_state=0).fit_transform(vectors)
    return TSNE(perplexity=min(30, len(vectors) / 4), random_state=0).fit_transform(reduced)


def outlines(points: np.ndarray) -> list[np.ndarray]:
    """Closed lines (n, 2) around the densest ENCLOSED of the points."""
    spread = np.sqrt(points.var(axis=0).mean())
    density = KernelDensity(bandwidth=0.25 * spread).fit(points).score_samples
    x, y = np.linspace(points.min(axis=0) - spread, points.max(axis=0) + spread, 200).T
    heights = density(np.reshape(np.meshgrid(x, y), (2, -1)).T).reshape(len(y), len(x))
    # The grid can pass over the peak of a tight cluster, so the lines themselves are checked.
    contours, levels = contour_generator(x, y, heights), np.sort(density(points))[::-1]
    for level in [*levels[int(ENCLOSED * len(points)) :], *(levels[-1] - 0.02 * 2.0 ** np.arange(8))]:
        lines = [*map(np.asarray, contours.lines(level))]
        if share_inside(points, lines) >= ENCLOSED:
            break
    return lines


def share_inside(points: np.ndarray, lines: list[np.ndarray]) -> float:
    """A point inside two lines lies in a hole."""
    angles = [np.unwrap(np.arctan2(*(line - points[:, None]).T), axis=0) for line in lines]
    return float(np.mean(sum(abs(each[-1] - each[0]) > np.pi for each in angles) % 2))


def agreement(vectors: np.ndarray, windows: Windows) -> tuple[float, float, float]:
    """How often a G1 window's nearest people share its category, how often any do, and how many neighbours are people.

    The window's own subject is left out, since it holds the very take that the window was retargeted from.
    """
    robots, apart = windows[~windows.is_human], cdist(vectors[~windows.is_human], vectors)
    apart[robots.subject[:, None] == windows.subject] = np.inf
    alike = robots.category[:, None] == windows.category[windows.is_human]
    nearest_people = apart[:, windows.is_human].argsort(axis=1)[:, :_NEIGHBOURS]
    mixed = windows.is_human[apart.argsort(axis=1)[:, :_NEIGHBOURS]]
    return np.take_along_axis(alike, nearest_people, axis=1).mean(), alike.mean(), mixed.mean()


def _labelled(take: Take) -> Iterator[tuple[float, str]]:
    """When each window ends, and what it shows."""
    time, phrases = np.arange(TOKEN_SPAN, take.duration - TOKEN_SPAN, TOKEN_SPAN), read_phrases()
    labels = label_windows(*take.world_poses(time), take.caption)
    for end in scoring.window_ends(len(time)):
        if labels[end] != UNCLEAR:
            yield float(time[end]), phrases[labels[end]]


def _window(network: Network, rng: np.random.Generator, take: Take, end: float, category: str) -> tuple:
    span = SUMMARY_TOKENS * TOKEN_SPAN
    start = max(end - span, 0.0)
    example = make_example(take, Variation(rate=100), rng, start, end - start + TOKEN_SPAN / 2)
    with torch.no_grad():
        encoded = network.eval()(*[torch.tensor(getattr(example, name))[None] for name in TOKEN_INPUTS])
    trunk, language = encoded.features[0].mean(0).flatten().numpy(), encoded.embedding[0, -1].numpy()
    figure = _stick_figure(*take.world_poses(np.minimum(start + np.arange(0, span, 1 / FIGURE_FPS), end)))
    return trunk, language, category, take.kind == "human", take.subject, take.description, figure


def _stick_figure(rotations: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """It starts over the origin, facing along x, and its lowest point touches the floor."""
    hands = positions[:, _FOREARMS] + rotations[..., 1][:, _FOREARMS] * [[0.22], [-0.22]]
    points = np.concatenate([positions, *hips_and_shoulders(positions), hands], axis=1)
    left = rotations[0, 0, :, 1] * [1, 1, 0]
    left /= np.linalg.norm(left)
    axes = np.column_stack([np.cross(left, [0, 0, 1]), left, [0, 0, 1]])
    return (points - [*points[0, 0, :2], points[..., 2].min()]) @ axes

"""The fit L(N, D) = E + A / N^a + B / D^b, and what it says of how to spend compute."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares, nnls

FEWEST_SIZES = 5
EXPONENT_LIMITS = (0.02, 3.0)
_WIDEST_USEFUL_INTERVAL = 0.3
_RESAMPLINGS = 200


@dataclass(frozen=True)
class Law:
    """Of the losses (sizes, checkpoints) that models of N parameters had after D tokens."""

    floor: float  # E
    size_scale: float  # A
    data_scale: float  # B
    size_exponent: float  # a
    data_exponent: float  # b

    def __call__(self, sizes: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        by_size = self.size_scale / sizes[:, None] ** self.size_exponent
        return self.floor + by_size + self.data_scale / tokens**self.data_exponent

    @property
    def exponents(self) -> dict[str, float]:
        """With C = 6 N D, the best N and D grow as C to the last two."""
        a, b = self.size_exponent, self.data_exponent
        return {"a": a, "b": b, "N_opt": b / (a + b), "D_opt": a / (a + b)}


def fit_law(sizes: np.ndarray, tokens: np.ndarray, losses: np.ndarray) -> Law:
    """Least relative error. For given exponents the other three constants are linear, and none may be negative."""

    def solve(exponents: np.ndarray) -> Law:
        (a, b), n, d = exponents, sizes.min(), tokens.min()
        terms = np.stack(np.broadcast_arrays(1.0, (n / sizes[:, None]) ** a, (d / tokens) ** b), axis=-1)
        floor, by_size, by_data = nnls((terms / losses[..., None]).reshape(-1, 3), np.ones(losses.size))[0]
        return Law(floor, by_size * n**a, by_data * d**b, a, b)

    def misfit(exponents: np.ndarray) -> np.ndarray:
        return (solve(exponents)(sizes, tokens) / losses - 1).ravel()

    fits = [least_squares(misfit, [start, start], bounds=EXPONENT_LIMITS) for start in (0.2, 1.0)]
    return solve(min(fits, key=lambda fit: fit.cost).x)


def intervals(sizes: np.ndarray, tokens: np.ndarray, losses: np.ndarray) -> dict[str, tuple[float, float]]:
    """90 % bootstrap intervals of the exponents.

    The checkpoints of one run share its luck, so whole runs' residuals are drawn, with a random sign. They are
    enlarged for the three constants that the fit spends on so few sizes.
    """
    rng, fitted, count = np.random.default_rng(0), fit_law(sizes, tokens, losses)(sizes, tokens), len(sizes)
    residuals = np.log(losses / fitted) * np.sqrt(count / (count - 3))
    drawn = residuals[rng.integers(count, size=(_RESAMPLINGS, count))] * rng.choice([-1, 1], (_RESAMPLINGS, count, 1))
    found = [fit_law(sizes, tokens, fitted * np.exp(noise)).exponents for noise in drawn]
    return {name: tuple(np.percentile([each[name] for each in found], [5, 95])) for name in found[0]}


def is_determined(law: Law, spans: dict[str, tuple[float, float]]) -> bool:
    """Not if a term is missing, an exponent reaches the limit of the search, or the answer is too vague to use."""
    inside = all(1.05 * EXPONENT_LIMITS[0] < end < 0.95 * EXPONENT_LIMITS[1] for end in (*spans["a"], *spans["b"]))
    narrow = spans["N_opt"][1] - spans["N_opt"][0] < _WIDEST_USEFUL_INTERVAL
    return bool(law.size_scale > 0 and law.data_scale > 0 and inside and narrow)

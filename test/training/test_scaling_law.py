import numpy as np
import pytest

from g1_inertial_encoder.training.study.scaling_law import fit_law, intervals, is_determined

SIZES, TOKENS = np.geomspace(1e4, 1e7, 7), np.geomspace(1e5, 1e8, 8)


def losses_of(a, b, sizes=SIZES, tokens=TOKENS):
    return 0.02 + 0.05 * (1e4 / sizes[:, None]) ** a + 0.08 * (1e5 / tokens) ** b


@pytest.mark.parametrize("a, b", [(0.34, 0.28), (0.9, 0.3), (0.2, 1.2)])
def test_the_fit_recovers_known_exponents(a, b):
    law = fit_law(SIZES, TOKENS, losses_of(a, b))
    assert (law.size_exponent, law.data_exponent, law.floor) == pytest.approx((a, b, 0.02), rel=1e-3)


def test_the_compute_optimal_exponent_agrees_with_a_search_along_equal_compute():
    sizes = np.geomspace(1e2, 1e9, 2000)
    best = [sizes[losses_of(0.5, 0.3, sizes, compute / 6 / sizes).diagonal().argmin()] for compute in (1e11, 1e15)]
    law = fit_law(SIZES, TOKENS, losses_of(0.5, 0.3))
    assert law.exponents["N_opt"] == pytest.approx(np.log10(best[1] / best[0]) / 4, abs=0.005)


def test_intervals_hold_the_truth_when_each_run_has_its_own_luck():
    rng = np.random.default_rng(0)
    losses = losses_of(0.5, 0.3) * rng.lognormal(0, 0.005, (7, 1)) * rng.lognormal(0, 0.005, (7, 8))
    spans = intervals(SIZES, TOKENS, losses)
    for name, truth in {"a": 0.5, "b": 0.3, "N_opt": 0.375}.items():
        assert truth - 0.1 < spans[name][0] < truth < spans[name][1] < truth + 0.1
    assert is_determined(fit_law(SIZES, TOKENS, losses), spans)


def test_sizes_that_differ_only_by_luck_determine_nothing():
    losses = losses_of(0, 0.3) * np.random.default_rng(0).lognormal(0, 0.03, (7, 1))
    assert not is_determined(fit_law(SIZES, TOKENS, losses), intervals(SIZES, TOKENS, losses))

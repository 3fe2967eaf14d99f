import numpy as np
import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize("case", ["2 classes", "3 classes"])
def test_it_is_fast_selects_to_single_precision(fit, outside, case):
    case = outside[case]
    assert_allclose(fit("multisurf", case["X"], case["y"]), case["multisurf"], atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_it_is_the_plain_sum(fit, simulate, seed):
    X, y = simulate(seed, n=23, classes=2 + seed)
    X[:, 0] = X[:, 0].round() % 3
    diffs = abs(X[:, None] - X) / np.ptp(X, axis=0)
    diffs[..., 0] = diffs[..., 0] > 0
    expected = np.zeros(30)
    for i in range(23):
        others = np.arange(23) != i
        distances = diffs[i].sum(axis=1)
        near = others & (distances < distances[others].mean() - distances[others].std() / 2)
        for sign, members in ((-1, near & (y == y[i])), (1, near & (y != y[i]))):
            expected += sign * diffs[i, members].sum(axis=0) / max(members.sum(), 1) / 23
    levels = np.where(np.arange(30) == 0, 3, 0)
    assert_allclose(fit("multisurf", X, y, levels=levels), expected, atol=1e-12)


@pytest.mark.parametrize("ranker", ["relieff", "multisurf"])
@pytest.mark.parametrize("gap", [0, np.nan])
def test_stages_change_nothing(fit, simulate, monkeypatch, ranker, gap):
    X, y = simulate(0, p=600)
    X[3, ::7] = gap
    whole = fit(ranker, X, y)
    monkeypatch.setattr("fsxr.kernels.stages.WORK", 1)
    assert_allclose(fit(ranker, X, y), whole, atol=1e-14)

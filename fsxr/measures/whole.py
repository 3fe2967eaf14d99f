"""Indices of whole rankings, one to a row: for each two, and their mean over all pairs."""

from collections.abc import Callable, Iterator, Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from fsxr.kernels.concordance import concordance
from fsxr.kernels.overlap import cut
from fsxr.kernels.ranks import as_rows, mid_ranks, tie_sizes
from fsxr.measures.pooled import Subsets

PERSISTENCE = 0.98  # the top 50 then carry 85% of the weight


def cosines(rows: np.ndarray) -> np.ndarray:
    """The cosine of each two rows. A row of zeros is like itself alone."""
    products = rows @ rows.T
    lengths = np.sqrt(products.diagonal())
    scale = np.outer(lengths, lengths)
    values = np.clip(products / np.where(scale > 0, scale, 1), -1, 1)
    np.fill_diagonal(values, 1)
    return values


def _centred(ranks: np.ndarray) -> np.ndarray:
    return mid_ranks(ranks) - (ranks.shape[-1] + 1) / 2


def spearman(ranks: np.ndarray, persistence: float) -> np.ndarray:
    return cosines(_centred(ranks))


def mean_spearman(ranks: np.ndarray, persistence: float) -> float:
    """Each row meets the sum of those above it, so no pairs are needed."""
    above, total = np.zeros(ranks.shape[1]), 0.0
    for row in map(_centred, ranks):
        row /= np.linalg.norm(row) or 1
        total += row @ above
        above += row
    return np.clip(total / comb(len(ranks), 2), -1, 1)


def _taus(ranks: np.ndarray) -> Iterator[np.ndarray]:
    """For each row from the second: its tau-b with those above."""
    rows = as_rows(ranks)
    untied = [(len(row) - tie_sizes(row)).sum() / 2 for row in rows]  # pairs of features
    scale = np.sqrt(np.maximum(untied, 1))
    for i in range(1, len(rows)):
        yield np.clip(concordance(rows[i], rows[:i]) / (scale[i] * scale[:i]), -1, 1)


def kendall(ranks: np.ndarray, persistence: float) -> np.ndarray:
    return _symmetric(len(ranks), _taus(ranks))


def mean_kendall(ranks: np.ndarray, persistence: float) -> float:
    return sum(map(np.sum, _taus(ranks))) / comb(len(ranks), 2)


def _depths(ranks: np.ndarray, persistence: float) -> tuple[Subsets, np.ndarray]:
    """The top k as deep as they matter, and the weight of a shared feature at each k."""
    depth = min(ranks.shape[1], int(np.log(1e-16) / np.log(persistence)) + 1)
    k = np.arange(1, depth + 1)
    weights = (1 - persistence) * persistence ** (k - 1.0)
    weights[-1] += persistence**depth  # the last overlap stands for all deeper ones
    return Subsets(cut(ranks, k)), weights / k


def rbo(ranks: np.ndarray, persistence: float) -> np.ndarray:
    subsets, weights = _depths(ranks, persistence)
    return _symmetric(len(ranks), (shared @ weights for shared, _, _ in subsets.pairs()))


def mean_rbo(ranks: np.ndarray, persistence: float) -> float:
    subsets, weights = _depths(ranks, persistence)
    return subsets.mean_overlap @ weights


def _symmetric(count: int, below_diagonal: Iterator[np.ndarray]) -> np.ndarray:
    values = np.eye(count)
    for i, row in enumerate(below_diagonal, 1):
        values[i, :i] = values[:i, i] = row
    return values


class Whole(NamedTuple):
    matrix: Callable[[np.ndarray, float], np.ndarray]
    mean: Callable[[np.ndarray, float], float]


WHOLE = {
    "rbo": Whole(rbo, mean_rbo),
    "spearman": Whole(spearman, mean_spearman),
    "kendall": Whole(kendall, mean_kendall),
}


def whole_matrices(ranks: np.ndarray, indices: Sequence[str], persistence: float) -> np.ndarray:
    """(row, row, index)."""
    return np.stack([WHOLE[name].matrix(ranks, persistence) for name in indices], axis=-1)


def whole_means(ranks: np.ndarray, indices: Sequence[str], persistence: float) -> np.ndarray:
    """(index)."""
    return np.array([WHOLE[name].mean(ranks, persistence) for name in indices])

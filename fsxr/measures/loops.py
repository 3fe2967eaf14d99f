"""The measures' own compiled loops."""

import numpy as np

from fsxr.kernels.jit import at, kernel
from fsxr.kernels.overlap import Cuts

_TILE = 512  # features whose tallies stay in the cache


@kernel
def concordance(ranks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each other row: the pairs of features that it orders as `ranks` does, less the reversed.

    Features are met best first. A Fenwick tree counts the better ones by their other rank.
    """
    p = len(ranks)
    order, same = np.empty(p, np.uint32), np.zeros(p + 1, np.int32)
    for f in range(p):
        order[at(ranks[f] - 1 + same[at(ranks[f])])] = f
        same[at(ranks[f])] += 1
    tree, totals = np.empty(p + 1, np.int32), np.zeros(len(others), np.int64)
    for i in range(len(others)):
        tree[:] = same[:] = 0
        other, better = others[i], 0
        for feature in order:
            while better < ranks[feature] - 1:
                node = np.int64(other[order[at(better)]])
                same[at(node)] += 1
                while node <= p:
                    tree[at(node)] += 1
                    node += node & -node
                better += 1
            node, agreeing = other[feature] - 1, 0
            while node:
                agreeing += tree[at(node)]
                node &= node - 1
            totals[i] += 2 * agreeing + same[at(other[feature])] - better
    return totals


@kernel
def tally(cuts: Cuts, step: int) -> tuple[np.ndarray, np.ndarray]:
    """By feature, at one threshold: its votes, and its chance of being in no subset."""
    rows, p = cuts.entries.shape
    votes, missed = np.zeros(p), np.ones(p)
    for first in range(0, p, _TILE):
        its_votes, its_missed = votes[first : first + _TILE], missed[first : first + _TILE]
        for i in range(rows):
            entries, share = cuts.entries[i, first : first + _TILE], cuts.shares[i, step]
            share, partial = share if share > 0 else 1.0, cuts.partial[i, step]
            inside = entries.dtype.type(2 * step + 1)
            for f in range(len(entries)):
                member = share if entries[f] == partial else 1.0
                member = member if entries[f] <= inside else 0.0
                its_votes[f] += member
                its_missed[f] *= 1 - member
    return votes, missed

"""Kendall's count of pairs."""

import numpy as np

from fsxr.kernels.jit import at, kernel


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

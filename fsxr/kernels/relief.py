"""The Relief family's two passes over the data, and ReliefF's choice of neighbours.

`levels` is None for complete numeric data, which compiles to loops without the other cases.
"""

import numpy as np

from fsxr.kernels.jit import helper, kernel

_TILE = 512  # features at a time, so that the rows being compared stay in cache
_BAND = 128  # rows at a time, likewise


@helper
def _diff(a: float, b: float, levels: np.ndarray | None, f: int) -> float:
    if levels is None:
        return abs(a - b)
    # Each choice is between values at hand, since a branch would keep the loops from vectorising.
    known, level, gap = a if a == a else b, levels[f], abs(a - b)
    rest, unlike = 1 - known, 1 - 1 / level
    farthest = known if known > rest else rest
    farthest = farthest if farthest == farthest else 1.0
    if_missing = unlike if level > 0 else farthest
    gap = 1.0 if gap > 1.0 else gap  # codes differ by at least 1, and scaled numbers by at most 1
    return gap if gap == gap else if_missing


@kernel
def distances(Z: np.ndarray, levels: np.ndarray | None) -> np.ndarray:
    """The Manhattan distance between each two rows. The diagonal is not defined."""
    n, p = Z.shape
    D = np.zeros((n + 1, n + 4))  # the margins take what falls past the last row
    for first in range(0, p, _TILE):
        tile = slice(first, first + _TILE)
        for band in range(0, n, _BAND):
            for j in range(band, n, 4):
                # Four rows stay in the fastest cache and meet two: eight sums for six loads.
                q, r = Z[j, tile], Z[min(j + 1, n - 1), tile]
                s, t = Z[min(j + 2, n - 1), tile], Z[min(j + 3, n - 1), tile]
                for i in range(band, min(n, band + _BAND, j + 4), 2):
                    a, b = Z[i, tile], Z[min(i + 1, n - 1), tile]
                    aq = ar = as_ = at = bq = br = bs = bt = 0.0
                    for f in range(len(a)):
                        g = np.uint64(first + f)
                        aq += _diff(a[f], q[f], levels, g)
                        ar += _diff(a[f], r[f], levels, g)
                        as_ += _diff(a[f], s[f], levels, g)
                        at += _diff(a[f], t[f], levels, g)
                        bq += _diff(b[f], q[f], levels, g)
                        br += _diff(b[f], r[f], levels, g)
                        bs += _diff(b[f], s[f], levels, g)
                        bt += _diff(b[f], t[f], levels, g)
                    for k, (of_a, of_b) in enumerate(((aq, bq), (ar, br), (as_, bs), (at, bt))):
                        D[i, j + k] += of_a
                        D[i + 1, j + k] += of_b
    for i in range(n):
        for j in range(i):
            D[i, j] = D[j, i]
    return D[:n, :n]


@kernel
def weighted_diffs(Z: np.ndarray, levels: np.ndarray | None, pulls: np.ndarray) -> np.ndarray:
    """For each feature, the sum of pulls[i, j] times its diff between rows i and j."""
    n, p = Z.shape
    # Each pair once, listed under its lower row, and padded to fours with pulls of 0.
    room = 2 * 4 * n
    for i in range(n):
        for j in range(n):
            room += pulls[i, j] != 0
    partners, strengths = np.zeros(room, np.int64), np.zeros(room)
    starts = np.zeros(n + 1, np.int64)
    for i in range(n):
        end = starts[i]
        for j in range(i + 1, n):
            partners[end], strengths[end] = j, pulls[i, j] + pulls[j, i]
            end += strengths[end] != 0
        starts[i + 1] = (end + 3) // 4 * 4
    weights = np.zeros(p)
    for first in range(0, p, _TILE):
        tile = slice(first, first + _TILE)
        w = weights[tile]
        for i in range(n):
            a = Z[i, tile]
            for k in range(starts[i], starts[i + 1], 4):
                q, r = Z[partners[k], tile], Z[partners[k + 1], tile]
                s, t = Z[partners[k + 2], tile], Z[partners[k + 3], tile]
                of_q, of_r = strengths[k], strengths[k + 1]
                of_s, of_t = strengths[k + 2], strengths[k + 3]
                for f in range(len(a)):
                    g = np.uint64(first + f)
                    w[f] += (
                        of_q * _diff(a[f], q[f], levels, g)
                        + of_r * _diff(a[f], r[f], levels, g)
                        + of_s * _diff(a[f], s[f], levels, g)
                        + of_t * _diff(a[f], t[f], levels, g)
                    )
    return weights


@kernel
def nearest_pulls(D: np.ndarray, y: np.ndarray, totals: np.ndarray, neighbours: int) -> np.ndarray:
    """ReliefF's weight for each sample's nearest hits (negative) and misses (positive)."""
    n = len(y)
    pulls = np.zeros((n, n))
    nearest = np.zeros((len(totals), neighbours + 1), np.int64)
    found = np.zeros(len(totals), np.int64)
    for i in range(n):
        found[:] = 0
        for j in range(n):
            if j == i:
                continue
            c, place = y[j], found[y[j]]
            # The lower row wins a tie, and rounding must not break one.
            while place > 0 and D[i, j] < D[i, nearest[c, place - 1]] * (1 - 1e-12):
                nearest[c, place] = nearest[c, place - 1]
                place -= 1
            nearest[c, place] = j
            found[c] = min(found[c] + 1, neighbours)
        for c in range(len(totals)):
            prior = -1.0 if c == y[i] else totals[c] / (n - totals[y[i]])
            for place in range(found[c]):
                pulls[i, nearest[c, place]] = prior / (found[c] * n)
    return pulls


@kernel
def surf_pulls(D: np.ndarray, y: np.ndarray) -> np.ndarray:
    """MultiSURF's weights, for the samples nearer than the mean distance less half a deviation."""
    n = len(y)
    pulls = np.zeros((n, n))
    for i in range(n):
        mean = variance = 0.0
        for j in range(n):
            mean += D[i, j] / (n - 1) if j != i else 0.0
        for j in range(n):
            variance += (D[i, j] - mean) ** 2 / (n - 1) if j != i else 0.0
        radius = (mean - np.sqrt(variance) / 2) * (1 - 1e-12)  # rounding must let no one in
        hits = misses = 0
        for j in range(n):
            is_near = (D[i, j] < radius) & (j != i)
            hits += is_near & (y[j] == y[i])
            misses += is_near & (y[j] != y[i])
        for j in range(n):
            if D[i, j] < radius and j != i:
                pulls[i, j] = -1 / (hits * n) if y[j] == y[i] else 1 / (misses * n)
    return pulls

"""The expected overlap of two rankings' top k, for all thresholds in one pass.

At a cut, at most one tied block of a ranking is partly inside. So membership is a blend of two
steps, "has begun to enter" and "is wholly in", and the overlap is a blend of four counts, each
the running sum of a histogram of max(step in a, step in b).
"""

from typing import NamedTuple

import numpy as np

from fsxr.kernels.jit import at, frozen, helper, kernel
from fsxr.kernels.ranks import as_rows, check, count_ties, membership

OWN_SIZE = np.zeros(1, np.int64)  # the thresholds of masks: one step, where each has its own size


class Cuts(NamedTuple):
    """Rankings, one to a row, as seen from ascending thresholds. A step is an index into those."""

    thresholds: np.ndarray
    entries: np.ndarray  # by feature: 2 * the step where it enters, plus 1 if only in part
    complete: np.ndarray  # by entry: the step where it is wholly in
    shares: np.ndarray  # by step: the membership of the block that is cut, or 0
    partial: np.ndarray  # by step: that block's entry
    leaders: np.ndarray  # the features that enter at all, but for the last block
    n_leaders: np.ndarray
    last_block: np.ndarray  # the step where the last block enters


def cut(ranks: np.ndarray, thresholds: np.ndarray) -> Cuts:
    """Prepare rankings, or boolean masks, for comparison."""
    if ranks.dtype == bool:
        return _cut_masks(ranks.reshape(-1, ranks.shape[-1]))
    rows = as_rows(ranks)
    count, steps = len(rows), len(thresholds)
    dtype = np.uint16 if 2 * steps + 1 < 2**16 else np.uint32
    cuts = Cuts(
        thresholds=thresholds.astype(np.int64),
        entries=np.empty(rows.shape, dtype),
        complete=np.tile(np.arange(steps + 1, dtype=dtype).repeat(2), (count, 1)),
        shares=np.zeros((count, steps)),
        partial=np.zeros((count, steps), dtype),
        leaders=np.empty(rows.shape, np.uint32),
        n_leaders=np.zeros(count, np.int64),
        last_block=np.zeros(count, np.int64),
    )
    step_of_rank = np.searchsorted(thresholds, np.arange(rows.shape[1] + 1))
    check(_cut(rows, step_of_rank, cuts))
    return cuts


def _cut_masks(masks: np.ndarray) -> Cuts:
    """A mask's features enter at the only step, or never."""
    count = len(masks)
    return Cuts(
        thresholds=OWN_SIZE,
        entries=np.ascontiguousarray(~masks, np.uint16) * 2,
        complete=np.tile(np.array([0, 0, 1, 1], np.uint16), (count, 1)),
        shares=np.zeros((count, 1)),
        partial=np.zeros((count, 1), np.uint16),
        leaders=np.ascontiguousarray(np.argsort(~masks, kind="stable"), np.uint32),
        n_leaders=masks.sum(axis=1, dtype=np.int64),
        last_block=np.ones(count, np.int64),
    )


def sizes(cuts: Cuts, rows: np.ndarray) -> np.ndarray:
    """The sizes of some rows' subsets, which broadcast to (*rows.shape, threshold)."""
    return (cuts.thresholds if cuts.thresholds[0] else cuts.n_leaders[rows, None]).astype(float)


def members(cuts: Cuts, step: int) -> np.ndarray:
    """(row, feature): the memberships at one threshold."""
    share = cuts.shares[:, step, None]
    is_cut = (cuts.entries == cuts.partial[:, step, None]) & (share > 0)
    return np.where(is_cut, share, cuts.entries <= 2 * step + 1)


def overlaps(a: Cuts, rows_a: np.ndarray, b: Cuts, rows_b: np.ndarray) -> np.ndarray:
    """(pair, threshold): the overlap of row rows_a[i] of a with row rows_b[i] of b."""
    return _overlaps(a, frozen(rows_a, np.int64), b, frozen(rows_b, np.int64))


@kernel
def _cut(ranks: np.ndarray, step_of_rank: np.ndarray, cuts: Cuts) -> bool:
    p, steps = ranks.shape[1], len(cuts.thresholds)
    tied, entry_of_rank = np.empty(p + 1, np.int32), np.empty(p + 1, np.int64)
    for i in range(len(ranks)):
        if not count_ties(ranks[i], tied):
            return False
        last = 1
        for rank in range(1, p + 1):
            size = tied[rank]
            if size == 0:
                continue
            enters, complete = step_of_rank[rank], step_of_rank[at(rank + size - 1)]
            entry_of_rank[rank] = entry = 2 * enters + (enters < complete)
            last = rank
            if enters < complete:
                cuts.complete[i, entry] = complete
            for t in range(enters, steps if rank + size > p else complete):
                cuts.shares[i, t] = membership(rank, size, cuts.thresholds[t])
                cuts.partial[i, t] = entry
        count, limit = 0, min(last - 1, cuts.thresholds[-1])
        for f in range(p):
            cuts.entries[i, f] = entry_of_rank[at(ranks[i, f])]
            cuts.leaders[i, at(count)] = f
            count += ranks[i, f] <= limit
        cuts.n_leaders[i], cuts.last_block[i] = count, step_of_rank[last]
    return True


@kernel
def _overlaps(a: Cuts, rows_a: np.ndarray, b: Cuts, rows_b: np.ndarray) -> np.ndarray:
    shared = np.empty((len(rows_a), len(a.thresholds)))
    counts = np.zeros((5, len(a.thresholds) + 1), np.int32)
    for pair in range(len(rows_a)):
        i, j = rows_a[pair], rows_b[pair]
        is_shorter = a.n_leaders[i] <= b.n_leaders[j]
        short, long = (a, b) if is_shorter else (b, a)
        _overlap(short, i if is_shorter else j, long, j if is_shorter else i, counts, shared[pair])
    return shared


@helper
def _overlap(a: Cuts, i: int, b: Cuts, j: int, counts: np.ndarray, shared: np.ndarray) -> None:
    entries_a, entries_b, leaders = a.entries[i], b.entries[j], a.leaders[i]
    complete_a, complete_b = a.complete[i], b.complete[j]
    for n in range(a.n_leaders[i]):
        of_a, of_b = entries_a[leaders[n]], entries_b[leaders[n]]
        if (of_a | of_b) & 1 == 0:  # never cut in either: all four counts move together
            counts[4, at(max(of_a, of_b) >> 1)] += 1
        else:
            enters_a, enters_b = at(of_a >> 1), at(of_b >> 1)
            whole_a, whole_b = at(complete_a[of_a]), at(complete_b[of_b])
            counts[0, max(whole_a, whole_b)] += 1
            counts[1, max(whole_a, enters_b)] += 1
            counts[2, max(enters_a, whole_b)] += 1
            counts[3, max(enters_a, enters_b)] += 1
    both_whole = a_whole = b_whole = neither = 0
    for t in range(len(shared)):
        both_whole += counts[0, t] + counts[4, t]
        a_whole += counts[1, t] + counts[4, t]
        b_whole += counts[2, t] + counts[4, t]
        neither += counts[3, t] + counts[4, t]
        with_whole = both_whole + b.shares[j, t] * (a_whole - both_whole)
        with_entered = b_whole + b.shares[j, t] * (neither - b_whole)
        if t >= a.last_block[i]:  # all of a has entered, and b's memberships sum to k
            with_entered = a.thresholds[t]
        shared[t] = with_whole + a.shares[i, t] * (with_entered - with_whole)
    for row in range(5):
        for t in range(len(shared) + 1):
            counts[row, t] = 0

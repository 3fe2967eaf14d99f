"""Holte's one-feature rule, cross-validated.

Building a rule is all unpredictable decisions, so a tile of features walks up its sorted
values in step, one feature to a vector lane, with selections in place of branches.
"""

from typing import NamedTuple

import numpy as np

from fsxr.kernels.columns import Run, SortedColumns, gather, new_run
from fsxr.kernels.jit import at, helper, kernel
from fsxr.kernels.stages import stages
from fsxr.kernels.weka_folds import FOLDS, weka_folds

_LANES = 256
_SHIFT, _FOLD = 4, 15  # a sample's code is its class << _SHIFT | its fold
_UP, _DOWN, _UNSEEN = 0, 1, 2  # a held-out value goes with the next known one, or the last, or none


class _Tile(NamedTuple):
    """Arrays of (item, lane): each lane holds one feature's run."""

    codes: np.ndarray
    weights: np.ndarray
    ends: np.ndarray  # 1 at the last item of a group of equal values
    sides: np.ndarray  # where the item goes when it is held out
    known: np.ndarray  # 1 at the end of a group that the fold trains on
    opens: np.ndarray  # 1 at the end of a group that opened a bucket
    closed: np.ndarray  # there, the majority of the bucket below


class _Walk(NamedTuple):
    """Where each lane stands on its way up, and then down."""

    in_group: np.ndarray  # (class, lane)
    in_bucket: np.ndarray  # (class, lane)
    leader: np.ndarray  # the group's majority
    lead: np.ndarray  # and its count
    majority: np.ndarray  # the bucket's
    largest: np.ndarray  # and its count
    bucket_size: np.ndarray
    above: np.ndarray  # on the way down: the class predicted for the next known value
    hits: np.ndarray


def one_r_accuracy(
    columns: SortedColumns,
    values: np.ndarray,
    levels: np.ndarray,
    codes: np.ndarray,
    classes: int,
    bucket_size: int,
) -> np.ndarray:
    """The percentage of samples that each feature's rule gets right when they are held out."""
    rows = np.flatnonzero(codes >= 0)
    n, y = len(rows), codes[rows]
    codes = codes.copy()
    codes[rows] = y << _SHIFT | weka_folds(y)
    totals = np.bincount(codes[rows], minlength=classes << _SHIFT)
    dtype = np.int16 if max(n + 1, len(totals)) < 2**15 else np.int32
    width = _LANES + 32  # rows that lie a power of two apart evict each other from the cache
    tile = _Tile(*np.zeros((7, n + 1, width), dtype))
    walk = _Walk(*np.zeros((2, classes, width), dtype), *np.zeros((7, width), dtype))
    run, size = new_run(n, len(totals)), min(bucket_size, n + 1)
    hits = [
        _hits(columns.part(stage), values, levels[stage], codes, totals, size, run, tile, walk)
        for stage in stages(len(levels), 12 * classes * n, least=_LANES)
    ]
    return np.concatenate(hits) * 100 / n


@kernel
def _hits(
    columns: SortedColumns,
    values: np.ndarray,
    levels: np.ndarray,
    codes: np.ndarray,
    totals: np.ndarray,
    bucket_size: int,
    run: Run,
    tile: _Tile,
    walk: _Walk,
) -> np.ndarray:
    hits, sizes = np.zeros(len(levels)), np.zeros(_LANES, np.int64)
    for first in range(0, len(levels), _LANES):
        lanes, longest = min(_LANES, len(levels) - first), 0
        for j in range(lanes):
            f = first + j
            sizes[j] = gather(columns, f, codes, totals, run)
            longest = max(longest, sizes[j])
            _load(run, sizes[j], values, levels[f] > 0, tile, at(j))
            walk.bucket_size[j], walk.hits[j] = 0 if levels[f] else bucket_size, 0
            if columns.gaps[f] < columns.starts[f + 1]:
                hits[f] = _hits_among_missing(run.missing)
        for j in range(lanes):
            for i in range(sizes[j], longest):
                tile.weights[at(i), j] = 0
        for fold in range(FOLDS):
            _build_rules(tile, walk, fold, longest, lanes)
            _test_rules(tile, walk, fold, longest, lanes)
        for j in range(lanes):
            hits[first + j] += walk.hits[j]
    return hits


@helper
def _load(run: Run, size: int, values: np.ndarray, is_nominal: bool, tile: _Tile, j: int) -> None:
    """Put a run in lane j. Borders are midpoints, so a held-out value goes with its nearest."""
    start = folds = 0
    for i in range(size):
        tile.codes[i, j], tile.weights[i, j] = run.codes[i], run.weights[i]
        folds |= 1 << (run.codes[i] & _FOLD)
        tile.ends[i, j] = is_end = i + 1 == size or run.places[i] != run.places[i + 1]
        if is_end:
            side = _UP
            if folds & (folds - 1) == 0:  # the whole group is held out together
                side = _UNSEEN if is_nominal else _nearer(run, size, values, start, i)
            for member in range(start, i + 1):
                tile.sides[at(member), j] = side
            start, folds = i + 1, 0


@helper
def _nearer(run: Run, size: int, values: np.ndarray, start: int, end: int) -> int:
    """The side of the nearest sample of another fold. The upper wins a tie."""
    fold, above = run.codes[at(end)] & _FOLD, end + 1
    while above < size and run.codes[at(above)] & _FOLD == fold:
        above += 1
    below = start - 1
    while below >= 0 and run.codes[at(below)] & _FOLD == fold:
        below -= 1
    if above == size:
        return _DOWN
    border = (values[at(run.places[at(max(below, 0))])] + values[at(run.places[at(above)])]) / 2
    return _UP if (below < 0) | (values[at(run.places[at(end)])] >= border) else _DOWN


@helper
def _build_rules(tile: _Tile, walk: _Walk, fold: int, items: int, lanes: int) -> None:
    narrow = tile.codes.dtype.type  # without it, sums are widened and fewer fit a vector
    zero, in_group, in_bucket = narrow(0), walk.in_group, walk.in_bucket
    leader, lead, majority, largest = walk.leader, walk.lead, walk.majority, walk.largest
    for j in range(lanes):
        largest[j] = lead[j] = majority[j] = zero
    for c in range(len(in_group)):
        for j in range(lanes):
            in_group[c, j] = in_bucket[c, j] = zero
    for i in range(items):
        for c in range(len(in_group)):
            for j in range(lanes):
                code, weight, best, most = tile.codes[i, j], tile.weights[i, j], leader[j], lead[j]
                counts = (narrow(code >> _SHIFT) == narrow(c)) & (
                    narrow(code & _FOLD) != narrow(fold)
                )
                in_group[c, j] = count = narrow(in_group[c, j] + weight * counts)
                leader[j], lead[j] = narrow(c) if count > most else best, max(count, most)
        for j in range(lanes):
            tile.known[i, j] = (tile.ends[i, j] > zero) & (lead[j] > zero)
        for j in range(lanes):
            is_full = largest[j] >= walk.bucket_size[j]
            tile.opens[i, j] = (tile.known[i, j] > zero) & is_full & (leader[j] != majority[j])
        for j in range(lanes):
            tile.closed[i, j] = majority[j]
            largest[j] = lead[j] = majority[j] = zero
        for c in range(len(in_group)):
            for j in range(lanes):
                waiting, best, most = in_group[c, j], majority[j], largest[j]
                joining = narrow(waiting * tile.ends[i, j])
                in_group[c, j] = waiting - joining
                count = narrow(in_bucket[c, j] * (1 - tile.opens[i, j]) + joining)
                in_bucket[c, j] = count
                majority[j], largest[j] = narrow(c) if count > most else best, max(count, most)


@helper
def _test_rules(tile: _Tile, walk: _Walk, fold: int, items: int, lanes: int) -> None:
    """Walk back down, since a bucket predicts the majority that it ends with."""
    narrow, majority, above = tile.codes.dtype.type, walk.majority, walk.above
    for step in range(items):
        i = at(abs(items - 1 - step))  # LLVM runs scalar code if it sees the rows go backwards
        for j in range(lanes):
            final, upper, lower = majority[j], above[j], tile.closed[i, j]
            above[j] = final if tile.known[i, j] else upper
            majority[j] = lower if tile.opens[i, j] else final
        for j in range(lanes):
            side = tile.sides[i, j]
            predicted = above[j] * (side == narrow(_UP)) + majority[j] * (side == narrow(_DOWN))
            is_right = narrow(predicted << _SHIFT | fold) == tile.codes[i, j]
            walk.hits[j] += narrow(tile.weights[i, j] * is_right)


@helper
def _hits_among_missing(missing: np.ndarray) -> int:
    hits = 0
    for fold in range(FOLDS):
        majority = largest = 0
        for c in range(len(missing) >> _SHIFT):
            count = 0
            for other in range(FOLDS):
                count += missing[c << _SHIFT | other] * (other != fold)
            if count > largest:
                majority, largest = c, count
        hits += missing[majority << _SHIFT | fold]
    return hits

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


class _Tile(NamedTuple):
    """Arrays of (item, lane): each lane holds one feature's run."""

    codes: np.ndarray
    weights: np.ndarray
    ends: np.ndarray  # 1 at the last item of a group of equal values
    sources: np.ndarray  # the item whose bucket predicts this one when it is held out, or -1
    opens: np.ndarray  # 1 at the end of a group that opened a bucket
    predictions: np.ndarray  # (fold, item, lane): the class of the item's bucket


class _Walk(NamedTuple):
    """Where each lane stands on its way up."""

    in_group: np.ndarray  # (class, lane)
    in_bucket: np.ndarray  # (class, lane)
    leader: np.ndarray  # the group's majority
    lead: np.ndarray  # and its count
    majority: np.ndarray  # the bucket's
    largest: np.ndarray  # and its count
    bucket_size: np.ndarray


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
    tile = _Tile(*[*np.zeros((5, n + 1, width), dtype), np.zeros((FOLDS, n + 1, width), dtype)])
    walk = _Walk(*np.zeros((2, classes, width), dtype), *np.zeros((5, width), dtype))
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
            walk.bucket_size[j] = 0 if levels[f] else bucket_size
            if columns.gaps[f] < columns.starts[f + 1]:
                hits[f] = _hits_among_missing(run.missing)
        for j in range(lanes):
            for i in range(sizes[j], longest):
                tile.weights[at(i), j] = 0
        for fold in range(FOLDS):
            _build_rules(tile, walk, fold, longest, lanes)
        for i in range(longest):
            for j in range(lanes):
                code, source = tile.codes[i, j], tile.sources[i, j]
                predicted = tile.predictions[at(code & _FOLD), at(max(source, 0)), j]
                is_right = predicted * (source >= 0) == code >> _SHIFT
                hits[at(first + j)] += tile.weights[i, j] * is_right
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
            source = i
            if folds & (folds - 1) == 0:  # the whole group is held out together
                source = -1 if is_nominal else _nearest(run, size, values, start, i)
            for member in range(start, i + 1):
                tile.sources[at(member), j] = source
            start, folds = i + 1, 0


@helper
def _nearest(run: Run, size: int, values: np.ndarray, start: int, end: int) -> int:
    """The last item of the nearest group with a sample of another fold. The upper wins a tie."""
    fold, above = run.codes[at(end)] & _FOLD, end + 1
    while above < size and run.codes[at(above)] & _FOLD == fold:
        above += 1
    below = start - 1
    while below >= 0 and run.codes[at(below)] & _FOLD == fold:
        below -= 1
    if above == size:
        return end  # in the last bucket
    while above + 1 < size and run.places[at(above)] == run.places[at(above + 1)]:
        above += 1
    border = (values[at(run.places[at(max(below, 0))])] + values[at(run.places[at(above)])]) / 2
    return above if (below < 0) | (values[at(run.places[at(end)])] >= border) else end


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
            tile.opens[i, j] = (
                (tile.ends[i, j] > zero)
                & (lead[j] > zero)
                & (largest[j] >= walk.bucket_size[j])
                & (leader[j] != majority[j])
            )
        for j in range(lanes):
            tile.predictions[fold, i, j] = majority[j]
            largest[j] = lead[j] = majority[j] = zero
        for c in range(len(in_group)):
            for j in range(lanes):
                waiting, best, most = in_group[c, j], majority[j], largest[j]
                joining = narrow(waiting * tile.ends[i, j])
                in_group[c, j] = waiting - joining
                count = narrow(in_bucket[c, j] * (1 - tile.opens[i, j]) + joining)
                in_bucket[c, j] = count
                majority[j], largest[j] = narrow(c) if count > most else best, max(count, most)
    for i in range(items - 1, -1, -1):  # a bucket predicts the majority that it ends with
        predictions, opens = tile.predictions[fold, i], tile.opens[i]
        for j in range(lanes):
            before, final = predictions[j], majority[j]
            predictions[j], majority[j] = final, before if opens[j] else final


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

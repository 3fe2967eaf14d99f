"""Cutting each feature into bins of equal frequency."""

import numpy as np

from fsxr.kernels.columns import Run, SortedColumns, gather, new_run
from fsxr.kernels.jit import at, kernel
from fsxr.kernels.stages import stages

MOST_BINS = 256  # a bin's number is one byte


def binned(
    columns: SortedColumns, order: np.ndarray, levels: np.ndarray, drawn: np.ndarray, bins: int
) -> np.ndarray:
    """(feature, sample): the bins of the drawn rows, for the columns in `order`, counted from 0.

    Equal values share the bin of their mid-rank, and each category has its own. A gap joins the
    median, or the commonest category.
    """
    n = int(drawn.sum())
    samples = np.where(drawn, np.cumsum(drawn) - 1, -1)  # as codes, they tell where each value goes
    result, run, ones = np.zeros((len(order), n), np.uint8), new_run(n, n), np.ones(n, np.int64)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    for stage in stages(len(order), 8 * len(drawn)):
        _cut(columns.part(stage), places[stage], levels[stage], samples, ones, run, bins, result)
    return result


@kernel
def _cut(
    columns: SortedColumns,
    places: np.ndarray,
    levels: np.ndarray,
    samples: np.ndarray,
    ones: np.ndarray,
    run: Run,
    bins: int,
    result: np.ndarray,
) -> None:
    for f, place in enumerate(places):
        known = gather(columns, f, samples, ones, run)
        start, number, border, fill, commonest = 0, -1, 0, 0, 0
        while start < known:
            stop = start + 1
            while stop < known and run.places[at(stop)] == run.places[at(start)]:
                stop += 1
            middle = (start + stop) * bins  # a bin is 2 * known of these units wide
            if levels[f] or middle >= border:
                number += 1
                border = (middle // (2 * known) + 1) * 2 * known
            if (stop - start > commonest) if levels[f] else (2 * start < known):
                fill, commonest = number, stop - start
            while start < stop:
                result[place, run.codes[at(start)]] = number
                start += 1
        if known < len(ones):
            for i in range(len(ones)):
                if run.missing[i]:
                    result[place, i] = fill

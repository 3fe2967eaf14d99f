"""info_gain over 100 replicates of sparse text, each size in a fresh process."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import scipy.sparse

import fsxr
from benchmarks.harness import cpu_seconds


def text(samples, features, stored):
    """Counts of words, the first hundred of which occur more often in one class."""
    rng = np.random.default_rng(0)
    rows, columns = rng.integers(samples, size=stored), rng.integers(features, size=stored)
    columns[: stored // 100] %= 100
    rows[: stored // 200] |= 1
    counts = rng.geometric(0.6, stored).astype(float)
    X = scipy.sparse.csc_array((counts, (rows, columns)), (samples, features))
    return fsxr.as_dataset(X, np.arange(samples) % 2)


def votes(data):
    ranks = fsxr.rank(fsxr.score(data, "info_gain", fsxr.resample(data, 100)))
    return fsxr.histogram(ranks).compute()


def sparse_run(*shape):
    """CPU seconds, and the peak memory of the process in GB."""
    votes(text(100, 200, 1000))  # compile
    seconds = cpu_seconds(partial(votes, text(*shape)), repeats=1)
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def main():
    print("| info_gain, 100 replicates, histogram | Stored | Time | Peak memory |")
    print("|---|--:|--:|--:|")
    for samples, stored in ((20_000, 4), (20_000, 2), (20_000, 8), (80_000, 4)):
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            seconds, peak = fresh.submit(sparse_run, samples, 200_000, stored * 10**6).result()
        print(f"| {samples:,} x 200,000 | {stored} million | {seconds:.3g} s | {peak:.2f} GB |")


if __name__ == "__main__":
    main()

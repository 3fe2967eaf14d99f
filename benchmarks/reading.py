"""Reading each format, beside its fastest peer with conversion to a Dataset.

    python -m benchmarks.reading [--genes 60000] [--samples 500]

Text is read in a fresh process, after a small file has loaded the libraries. Memory is the growth
of its peak, in float64 matrices. The other formats are timed in CPU seconds, wide and tall.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

import fsxr
from benchmarks.harness import Row, cpu_seconds, report

REPEATS = 3
PATIENCE = 4  # seconds, after which a reading is not repeated
SHORT, LONG = 100, 20_000  # the sides of the other formats' matrices


def write(folder, genes, samples, form, genes_in_rows):
    """Log expression as text, and a sample sheet."""
    folder.mkdir()
    random = np.random.default_rng(0)
    spellings = np.array([form.format(x) for x in random.uniform(0, 16, 160_000).tolist()], object)
    names, ids = [f"g{at}" for at in range(genes)], [f"s{at}" for at in range(samples)]
    rows, header = (names, ids) if genes_in_rows else (ids, names)
    with (folder / "values.csv").open("w") as file:
        print("id", *header, sep=",", file=file)
        for row in rows:
            cells = spellings[random.integers(len(spellings), size=len(header))]
            print(row, ",".join(cells), sep=",", file=file)
    sheet = pd.DataFrame({"id": ids, "class": np.resize(["ill", "well"], samples)})
    sheet.to_csv(folder / "sheet.csv", index=False)


def with_fsxr(folder):
    return fsxr.read(folder / "values.csv", samples=folder / "sheet.csv")


def with_pandas(folder):
    table = pd.read_csv(folder / "values.csv", index_col=0)
    labels = pd.read_csv(folder / "sheet.csv", index_col=0)["class"]
    return fsxr.as_dataset(table if table.index[0] in labels else table.T, labels)


def measure(reader, folder):
    """Seconds on the clock and of the processors, memory, and the sum of the values."""
    reader(folder / "small")
    before = psutil.Process().memory_info().rss
    clock, processors = time.perf_counter(), time.process_time()
    X = reader(folder / "large")["X"].values
    clock, processors = time.perf_counter() - clock, time.process_time() - processors
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return clock, processors, (peak - before) / X.nbytes, X.sum()


def best(reader, folder):
    """The least of some readings, each in a fresh process."""
    runs = []
    while len(runs) < REPEATS and sum(run[0] for run in runs) < PATIENCE:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            runs.append(pool.submit(measure, reader, folder).result())
    return np.min(runs, axis=0)


def time_text(genes, samples):
    print("| Text | fsxr | pandas | Ratio | Ratio of CPU time | Memory | pandas' |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for layout, count, form, genes_in_rows in [
        ("Genes in rows", genes, "{:.4f}", True),
        ("Samples in rows", genes, "{:.4f}", False),
        ("Genes in rows, 17 digits", genes // 2, "{!r}", True),
    ]:
        with TemporaryDirectory() as folder:
            write(Path(folder, "small"), 500, 20, form, genes_in_rows)
            write(Path(folder, "large"), count, samples, form, genes_in_rows)
            ours, theirs = (best(read, Path(folder)) for read in (with_fsxr, with_pandas))
        np.testing.assert_allclose(ours[3], theirs[3], rtol=1e-12)
        clock, processors = theirs[:2] / ours[:2]
        print(
            f"| {layout}, {count:,} x {samples:,} | {ours[0]:.2f} s | {theirs[0]:.2f} s "
            f"| {clock:.1f}x | {processors:.1f}x | {ours[2]:.1f}x | {theirs[2]:.1f}x |",
            flush=True,
        )


def format_rows():
    from benchmarks.formats import FORMATS, expression  # the fresh processes need none of it

    for name, kind in FORMATS.items():
        for samples, genes in [(SHORT, LONG // kind.thinning), (LONG // kind.thinning, SHORT)]:
            with TemporaryDirectory() as folder:
                file = Path(folder, f"values.{kind.ending}")
                kind.write(expression(samples, genes), file)
                jobs = [partial(read, file) for read in (fsxr.read, kind.read)]
                np.testing.assert_allclose(*(float(job()["X"].data.sum()) for job in jobs))
                ours, theirs = (cpu_seconds(job) for job in jobs)
            yield Row(f"{name}, {samples:,} x {genes:,}", ours, kind.peer, theirs, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=60_000)
    parser.add_argument("--samples", type=int, default=500)
    sizes = parser.parse_args()
    time_text(sizes.genes, sizes.samples)
    print()
    report(format_rows())


if __name__ == "__main__":
    main()

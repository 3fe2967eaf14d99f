"""Whole commands in fresh processes: start-up, compiling, threads and peak memory, by the clock."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.data import SHARED

STUDY = """
import sys, tempfile, time, dask, fsxr
data = fsxr.read(sys.argv[1])
fsxr.Study(fsxr.datasets.synthetic(20, 1200), replicates=2).run(tempfile.mkdtemp(dir="."))
start = time.perf_counter()
with dask.config.set(num_workers=int(sys.argv[2])):
    fsxr.Study(data).run("study.zarr")
open(sys.argv[3], "w").write(str(time.perf_counter() - start))
"""


def process(*arguments, **environment):
    """Seconds and peak gigabytes of Python with these arguments, in an empty folder."""
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        line = [sys.executable, *map(str, arguments)]
        child = subprocess.Popen(line, cwd=folder, env=os.environ | environment, **quiet)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, line)
        return time.perf_counter() - start, usage.ru_maxrss / 1e6


def study_seconds(threads):
    with TemporaryDirectory() as folder:
        process("-c", STUDY, SHARED / "data" / "leukemia.csv.gz", threads, f"{folder}/time")
        return float(Path(folder, "time").read_text())


def rows():
    imports = min(process("-c", "import xarray, dask.array")[0] for _ in range(3))
    helping = min(process("-m", "fsxr", "--help")[0] for _ in range(3))
    yield "Importing xarray and Dask", f"{imports:.2f} s", ""
    yield "`fsxr --help`", f"{helping / imports:.2f} of that", "under 0.25"
    with TemporaryDirectory() as cache:
        cold, warm = (process("-m", "fsxr", "demo", NUMBA_CACHE_DIR=cache)[0] for _ in range(2))
    yield "`fsxr demo`", f"{warm:.1f} s", ""
    yield "Compiling, once", f"{cold - warm:.0f} s, {(cold - warm) / imports:.0f} imports", "20"
    for paper in ("cannas", "james-maan"):
        line = "-m", "fsxr", "reproduce", paper, "--offline"
        seconds, memory = process(*line, FSXR_DATA_DIR=str(SHARED / "data"))
        yield f"`fsxr reproduce {paper}`", f"{seconds:.0f} s, {memory:.2f} GB", ""
    seconds, memory = process("-m", "fsxr", "run", SHARED / "data" / "prostate.csv.gz")
    yield "`fsxr run` on Prostate", f"{seconds:.0f} s, {memory:.2f} GB", "under 1.5 GB"
    one, two = np.array([[study_seconds(1), study_seconds(2)] for _ in range(5)]).T
    yield "The default study of Leukemia, two threads", f"{np.median(two):.1f} s", ""
    least, median, most = np.quantile(one / two, [0, 0.5, 1])
    yield "Two threads against one", f"{median:.2f}x ({least:.2f} to {most:.2f})", "1.8x"


def main():
    print("| Job | Measured | Target |\n|---|--:|--:|")
    for row in rows():
        print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()

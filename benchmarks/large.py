"""The jobs that have a target on the papers' data, on the wide and the tall shape."""

import sys
import warnings

from benchmarks import more_rankers, papers, peers
from benchmarks.data import SHAPES, arrays
from benchmarks.harness import compile_kernels, report

# What the cube costs depends on the ranks alone, and these are quick to make.
QUICK_EIGHT = [*papers.MDL, "fisher", "welch_t", "moderated_t", "wilcoxon"]


def rows(shapes):
    for name in shapes:
        data, _ = SHAPES[name]()
        yield from papers.on_halves(name, data)
        yield papers.cube(name, data, QUICK_EIGHT)
        yield papers.elimination(name, data, peers.RANKERS["svm_rfe"].time(*arrays(data)))
        yield papers.accuracy_curve(name, data)
        yield papers.selection(name, data)
        yield from more_rankers.mrmr(name, data)
        yield more_rankers.multisurf(name, data)
        yield from more_rankers.tests(name, data, 0.2)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compile_kernels()
    report(rows(sys.argv[1:] or ["wide", "tall"]))

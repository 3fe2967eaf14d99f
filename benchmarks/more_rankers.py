"""The field's rankers beside SciPy, fast-select and R's praznik."""

import fsxr
from benchmarks import peers
from benchmarks.data import arrays, microarray, tox
from benchmarks.harness import Row, compile_kernels, cpu_seconds, report
from benchmarks.papers import on_replicates


def once(job, data, ranker, peer):
    ours = cpu_seconds(lambda: fsxr.score(data, ranker).values)
    return Row(job, ours, peer.name, peer.time(*arrays(data)), 2)


def mrmr(name, data):
    if peers.HAS_R:
        ranker = fsxr.Ranker("mrmr", k=50, bins=10)  # praznik cuts ten bins
        yield once(f"{name}: mrmr, 50 features", data, ranker, peers.praznik("MRMR", 50))


def multisurf(name, data):
    return once(f"{name}: multisurf", data, "multisurf", peers.RANKERS["multisurf"])


def tests(name, data, fraction):
    for test in ("welch_t", "wilcoxon"):
        yield on_replicates(f"{name}: {test}", data, test, peers.RANKERS[test], 5, 100, fraction)


def rows():
    yield from mrmr("TOX-171", tox())
    for name, data in {"Leukemia": microarray("leukemia"), "TOX-171": tox()}.items():
        yield multisurf(name, data)
        yield from tests(name, data, 0.2)
        yield from tests(name, data, 0.9)


if __name__ == "__main__":
    compile_kernels()
    report(rows())

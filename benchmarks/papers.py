"""The papers' jobs, beside WEKA, fast-select, scikit-learn and plain Python.

WEKA's SVM-RFE takes minutes; `--quick` leaves out the rows that need it.
"""

import itertools
import sys
import warnings
from tempfile import TemporaryDirectory

from sklearn.feature_selection import RFE
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

import fsxr
from benchmarks import peers, weka
from benchmarks.data import arrays, microarray, tox
from benchmarks.harness import Row, compile_kernels, cpu_seconds, report

MDL = ["chi2", "info_gain", "symmetric_uncertainty", "gain_ratio"]
SEVEN = [*MDL, "one_r", "relieff", "svm_rfe"]
FOUR_SCORES = peers.Peer("WEKA", lambda X, y: weka.seconds(X, y, weka.MDL, rounds=5))


def on_replicates(job, data, rankers, peer, target, n=100, fraction=0.5):
    """The peer is timed on the first replicate, and all take as long."""
    (X, y), draws = arrays(data), fsxr.resample(data, n, fraction).compute()
    drawn = draws.values[0] > 0
    ours = cpu_seconds(lambda: fsxr.score(data, rankers, draws).values)
    job = f"{job}, {n} x {fraction:.0%}"
    return Row(job, ours, peer.name, n * peer.time(X[drawn], y[drawn]), target)


def on_halves(name, data):
    yield on_replicates(f"{name}: four MDL scores", data, MDL, FOUR_SCORES, 50)
    for ranker, target in {"one_r": 100, "relieff": 2, "fisher": 5}.items():
        yield on_replicates(f"{name}: {ranker}", data, ranker, peers.RANKERS[ranker], target)


def cube(name, data, rankers=None):
    ranks = fsxr.rank(fsxr.score(data, rankers, fsxr.resample(data, 100, 0.5))).compute()
    thresholds = fsxr.subsets(ranks)["threshold"].values.tolist()
    theirs = peers.cube(ranks.transpose("replicate", ...).values, thresholds)
    ours = cpu_seconds(lambda: fsxr.similarity(ranks).values)
    return Row(f"{name}: the cube, 8 rankers x 100", ours, "Python sets", theirs, 50)


def elimination(name, data, theirs):
    ours = cpu_seconds(lambda: fsxr.score(data, "svm_rfe").values)
    return Row(f"{name}: svm_rfe, one feature a round", ours, "RFE(SVC)", theirs, 100)


def accuracy_curve(name, data):
    ours = cpu_seconds(lambda: fsxr.evaluate(data, "fisher", range(1, 201)).values)
    theirs = peers.accuracy_curve(*arrays(data), range(1, 201))
    return Row(f"{name}: accuracy, k = 1 to 200", ours, "a fit per k", theirs, 50)


def selection(name, data):
    size = int(fsxr.select(data, "fisher")["selected"].sum())
    ours = cpu_seconds(lambda: fsxr.select(data, "fisher").compute())
    theirs = peers.selection(*arrays(data), 100, size)
    return Row(f"{name}: select with fisher", ours, "scikit-learn", theirs, 30)


def steps():
    leukemia = microarray("leukemia")
    for name, data in {"Leukemia": leukemia, "Prostate": microarray("prostate")}.items():
        yield from on_halves(name, data)
        yield cube(name, data)
    X, y = arrays(leukemia)
    peer = RFE(SVC(kernel="linear", tol=1e-9), n_features_to_select=1)
    yield elimination("Leukemia", leukemia, cpu_seconds(lambda: peer.fit(minmax_scale(X), y)))
    yield accuracy_curve("Leukemia", leukemia)
    yield selection("TOX-171", tox())


def whole_studies():
    colon, leukemia = microarray("colon"), microarray("leukemia")
    on_colon, on_leukemia = (weka.seconds(*arrays(data), weka.SEVEN) for data in (colon, leukemia))

    def table_2():
        for data in (colon, leukemia):
            fsxr.similarity(fsxr.rank(fsxr.score(data, SEVEN)), 20, "overlap").compute()

    def study():
        with TemporaryDirectory() as store:
            fsxr.Study(leukemia).run(store)

    job, both = "Colon and Leukemia: seven rankings, Table 2", on_colon + on_leukemia
    yield Row(job, cpu_seconds(table_2), "WEKA", both, 100)
    once = "WEKA, seven rankings once"
    yield Row("Leukemia: the default study", cpu_seconds(study), once, on_leukemia, 2)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # f_classif's, on constant features
    compile_kernels()
    report(itertools.chain(steps(), [] if "--quick" in sys.argv else whole_studies()))

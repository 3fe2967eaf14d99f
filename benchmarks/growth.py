"""Time and memory with ten times the input, and the share of a study that is spent in kernels."""

import signal
import time
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import walk_stack

import fsxr
from benchmarks.data import microarray
from benchmarks.harness import compile_kernels, cpu_seconds, seconds_and_megabytes

RANKERS = ["info_gain", "one_r", "relieff", "fisher"]
PACKAGE = Path(fsxr.__file__).parent


def costs(features, replicates):
    data = fsxr.datasets.synthetic(60, features)
    draws = fsxr.resample(data, replicates)
    scores = fsxr.score(data, RANKERS, draws).compute()
    ranks = fsxr.rank(scores).compute()
    steps = {
        "score": lambda: fsxr.score(data, RANKERS, draws),
        "rank": lambda: fsxr.rank(scores),
        "similarity": lambda: fsxr.similarity(ranks),
        "stability, Kuncheva": lambda: fsxr.stability(ranks, indices="kuncheva"),
        "stability, Jaccard": lambda: fsxr.stability(ranks, indices="jaccard"),
        "stability_interval": lambda: fsxr.stability_interval(ranks),
        "rank_similarity": lambda: fsxr.rank_similarity(ranks),
        **{
            f"rank_stability, {index}": partial(fsxr.rank_stability, ranks, index)
            for index in ("spearman", "kendall", "rbo")
        },
        "consensus": lambda: fsxr.consensus(ranks, dim="replicate"),
        "redundancy": lambda: fsxr.redundancy(ranks),
        "histogram": lambda: fsxr.histogram(ranks),
        "select": lambda: fsxr.select(data, "fisher", n=replicates),
        "evaluate": lambda: fsxr.evaluate(data, "fisher"),
    }
    return {name: seconds_and_megabytes(lambda s=s: s().compute()) for name, s in steps.items()}


def kernel_share():
    """By sampling, since cProfile slows the Python around the kernels by a tenth of the study."""
    data, spent = microarray("leukemia"), Counter()

    def sample(_, frame):
        # Python hears the signal as a compiled call returns, often in Numba's own code.
        folders = (Path(caller.f_code.co_filename).parent for caller, _ in walk_stack(frame))
        ours = next((folder.name for folder in folders if folder.is_relative_to(PACKAGE)), "")
        spent[ours] += time.process_time() - start - spent.total()

    signal.signal(signal.SIGPROF, sample)
    with TemporaryDirectory() as store:
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
        cpu_seconds(lambda: fsxr.Study(data).run(store), repeats=1)
        signal.setitimer(signal.ITIMER_PROF, 0)
    return spent["kernels"] / spent.total()


def main():
    compile_kernels()
    base, *larger = costs(4000, 50), costs(40_000, 50), costs(4000, 500)
    print("| Step | 10x the features | 10x the replicates |\n|---|--:|--:|")
    for name, (seconds, _) in base.items():
        cells = (f"{of[name][0] / seconds:.1f}x, {of[name][1]:.0f} MB" for of in larger)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\nThe default study of Leukemia spends {kernel_share():.0%} in kernels.")


if __name__ == "__main__":
    main()

"""Time and memory with ten times the input, and the share of a study that is spent in kernels."""

import cProfile
import pstats
from pathlib import Path
from tempfile import TemporaryDirectory

import fsxr
from benchmarks.data import microarray
from benchmarks.harness import compile_kernels, cpu_seconds, seconds_and_megabytes

RANKERS = ["info_gain", "one_r", "relieff", "fisher"]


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
        "histogram": lambda: fsxr.histogram(ranks),
        "select": lambda: fsxr.select(data, "fisher", n=replicates),
        "evaluate": lambda: fsxr.evaluate(data, "fisher"),
    }
    return {name: seconds_and_megabytes(lambda s=s: s().compute()) for name, s in steps.items()}


def kernel_share():
    data, profile = microarray("leukemia"), cProfile.Profile()

    def study(data):
        with TemporaryDirectory() as store:
            fsxr.Study(data).run(store)

    total = cpu_seconds(lambda: profile.runcall(study, data), repeats=1)
    own_times = pstats.Stats(profile).stats.items()
    return sum(t[2] for (file, *_), t in own_times if Path(file).parent.name == "kernels") / total


def main():
    compile_kernels()
    base, *larger = costs(4000, 50), costs(40_000, 50), costs(4000, 500)
    print("| Step | 10x the features | 10x the replicates |\n|---|--:|--:|")
    for name, (seconds, _) in base.items():
        cells = (f"{of[name][0] / seconds:.1f}x, {of[name][1]:.0f} MB" for of in larger)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\nThe default study of Leukemia spends {kernel_share():.0%} in kernels, when profiled.")


if __name__ == "__main__":
    main()

"""Timing WEKA, from Debian's `weka` package, through the shared WekaRank.java."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.data import SHARED

JAR = "/usr/share/java/weka.jar"
MDL = ["chi2", "ig", "su", "gr"]
SEVEN = [*MDL, "oner", "relieff", "svm"]
MOST_VALUES, MOST_COLUMNS = 5_000_000, 12_600


@cache
def _classes():
    folder = TemporaryDirectory()
    source = SHARED / "reference" / "weka" / "WekaRank.java"
    subprocess.run(["javac", "-cp", JAR, "-d", folder.name, source], check=True)
    return folder


def seconds(X, y, evaluators, rounds=1):
    """The CPU time of WEKA's evaluating thread, in the quickest round. Reading is not counted.

    Large data is timed on its first columns, and scaled. No evaluator is cheaper than that.
    """
    folder, width = Path(_classes().name), min(X.shape[1], MOST_VALUES // len(y), MOST_COLUMNS)
    header = [f"@attribute f{f} numeric" for f in range(width)]
    header += [f"@attribute class {{{','.join(map(str, range(y.max() + 1)))}}}", "@data"]
    rows = [",".join(map(str, [*x, c])) for x, c in zip(X[:, :width].tolist(), y, strict=True)]
    text = "\n".join(["@relation data", *header, *rows]).replace("nan", "?")
    (folder / "in.arff").write_text(text)
    arguments = [folder / "in.arff", ",".join(evaluators * rounds), folder / "out.csv"]
    java = ["java", "-cp", f"{JAR}:{folder}", "WekaRank", *arguments]
    lines = subprocess.run(java, check=True, capture_output=True, text=True).stdout.split()
    times = np.array([float(line.split(",")[1]) for line in lines])
    return times.reshape(rounds, -1).sum(axis=1).min() * X.shape[1] / width

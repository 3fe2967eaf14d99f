import numba
import numpy as np

import fsxr


def test_compiling_is_announced_once_and_only_when_it_happens(tmp_path, capsys):
    def said(ranker, store):
        data = fsxr.datasets.synthetic(10, 30)
        study = fsxr.Study(data, ranker, replicates=2, evaluate=False, shuffles=0)
        study.run(tmp_path / store, progress=True)
        return capsys.readouterr().err

    def compiling(X, y):
        return np.arange(numba.njit(lambda width: width)(X.shape[1]))

    assert said(compiling, "cold.zarr").count("Compiling the kernels") == 1
    said("fisher", "first.zarr")
    assert "Compiling" not in said("fisher", "warm.zarr")

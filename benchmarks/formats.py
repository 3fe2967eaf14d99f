"""Each format: how to write a matrix in it, and its fastest reader outside fsxr.

Every peer ends in a Dataset, as `fsxr.read` does.
"""

from collections.abc import Callable
from typing import NamedTuple

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.io
import scipy.io.arff
import scipy.sparse
import xarray as xr
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from fsxr import as_dataset


class Format(NamedTuple):
    ending: str
    write: Callable  # (table, file), where the table's last column is the class
    peer: str
    read: Callable
    thinning: int = 1  # slow formats get fewer values


def expression(samples, genes):
    """Log expression with four decimals, and a class."""
    values = np.random.default_rng(0).integers(16 * 10**4, size=(samples, genes)) / 10**4
    ids = pd.Index([f"s{at}" for at in range(samples)], object, name="id")
    table = pd.DataFrame(values, ids, pd.Index([f"g{at}" for at in range(genes)], object))
    return table.assign(y=np.arange(samples) % 2)


def split(table):
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def mostly_zero(X):
    return scipy.sparse.csr_matrix(np.where(X > 14.4, X, 0))


def write_mat(table, file):
    X, y = split(table)
    scipy.io.savemat(file, {"X": X.to_numpy(), "y": y}, do_compression=True)  # as MATLAB does


def read_mat(file):
    found = scipy.io.loadmat(file, spmatrix=False)
    return as_dataset(found["X"], found["y"].ravel())


def write_mat_73(table, file):
    X, y = split(table)
    with h5py.File(file, "w", userblock_size=512) as root:
        root["X"], root["y"] = X.to_numpy().T, y[None]
    with file.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")


def read_mat_73(file):
    with h5py.File(file) as root:
        return as_dataset(root["X"][()].T, root["y"][0])


def write_h5ad(table, file, stored=np.asarray):
    X, _ = split(table)
    anndata.AnnData(stored(X), table[["y"]], pd.DataFrame(index=X.columns)).write_h5ad(file)


def read_h5ad(file):
    cells = anndata.read_h5ad(file)
    names = {"sample": cells.obs_names.to_numpy(), "feature": cells.var_names.to_numpy()}
    return as_dataset(cells.X, cells.obs["y"].to_numpy()).assign_coords(names)


def write_svmlight(table, file):
    X, y = split(table)
    dump_svmlight_file(mostly_zero(X), y, str(file), zero_based=False)


def write_arff(table, file):
    genes = "".join(f"@attribute {name} numeric\n" for name in table.columns[:-1])
    rows = table.to_csv(index=False, header=False)
    file.write_text(f"@relation r\n{genes}@attribute y {{0,1}}\n@data\n{rows}")


def read_arff(file):
    return as_dataset(*split(pd.DataFrame(scipy.io.arff.loadarff(file)[0])))


def read_zarr(file):
    data = xr.load_dataset(file, engine="zarr", consolidated=False)
    return as_dataset(data["X"], data["y"])


FORMATS = {
    "MAT v5": Format("mat", write_mat, "scipy.io.loadmat", read_mat),
    "MAT v7.3": Format("mat", write_mat_73, "h5py", read_mat_73),
    "h5ad, dense": Format("h5ad", write_h5ad, "anndata.read_h5ad", read_h5ad),
    "h5ad, sparse": Format(
        "h5ad",
        lambda table, file: write_h5ad(table, file, mostly_zero),
        "anndata.read_h5ad",
        read_h5ad,
    ),
    "Parquet": Format(
        "parquet",
        pd.DataFrame.to_parquet,
        "pandas.read_parquet",
        lambda file: as_dataset(*split(pd.read_parquet(file))),
    ),
    "Zarr": Format(
        "zarr",
        lambda table, file: as_dataset(*split(table)).to_zarr(file, consolidated=False),
        "xarray.load_dataset",
        read_zarr,
    ),
    "svmlight": Format(
        "svm",
        write_svmlight,
        "load_svmlight_file",
        lambda file: as_dataset(*load_svmlight_file(file)),
    ),
    "ARFF": Format("arff", write_arff, "scipy.io.arff", read_arff, thinning=4),
    "Excel": Format(
        "xlsx",
        pd.DataFrame.to_excel,
        "pandas.read_excel, calamine",
        lambda file: as_dataset(*split(pd.read_excel(file, index_col=0, engine="calamine"))),
        thinning=20,
    ),
}

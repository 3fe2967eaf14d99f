import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fsxr.kernels.columns import sort_columns


@pytest.mark.parametrize("offset", [0, 1e-310, 1, -1, 2.0**45])
def test_sorted_columns_are_exact_where_values_differ_in_their_last_bits_alone(offset):
    rng = np.random.default_rng(0)
    X = offset + rng.integers(-9, 9, (300, 150)) * np.spacing(float(offset))
    X[:, 120:] = rng.normal(size=(300, 30)).round(1)  # with both signs of zero
    X[rng.random(X.shape) < 0.1] = np.nan
    columns = sort_columns(X)
    for f, (start, gaps) in enumerate(zip(columns.starts, columns.gaps, strict=False)):
        entries, expected = columns.entries[start : start + 300], np.sort(X[:, f])
        assert_array_equal(np.sort(entries >> 1), np.arange(300))
        assert_array_equal(X[entries >> 1, f], expected)
        assert gaps - start == np.count_nonzero(~np.isnan(expected))
        assert_array_equal(entries[1 : gaps - start] & 1, np.diff(expected[: gaps - start]) > 0)

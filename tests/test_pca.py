import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from support import blobs, rng, rotation

from pcashrink import InputError, shrinkage_curve
from pcashrink.projection.pca import fit_pca, project_split

CROSS = np.tile([[3, 0], [-3, 0], [0, 1], [0, -1]], (25, 1))


def test_iris_matches_r():
    deviations = np.sqrt(fit_pca(load_iris().data).eigenvalues * 150 / 149)
    assert_allclose(deviations, [2.0562689, 0.4926162, 0.2796596, 0.1543862], atol=6e-8)


def test_standardized_wine_matches_r():
    published = [2.1692972, 1.5801816, 1.2025273, 0.9586313, 0.9237035, 0.8010350, 0.7423128]
    published += [0.5903367, 0.5374755, 0.5009017, 0.4751722, 0.4108165, 0.3215244]
    eigenvalues = fit_pca(load_wine().data, "standardized").eigenvalues
    assert_allclose(np.sqrt(eigenvalues), published, atol=6e-8)


@pytest.mark.parametrize("X", [CROSS + 1e8, np.float32(CROSS + 1e4)])
def test_large_offset(X):
    assert_allclose(shrinkage_curve(X)["eigenvalue"], [4.5, 0.5])


def test_round_off_is_no_column_but_small_units_are():
    X = np.c_[np.arange(10), np.tile([0.3, 0.1 + 0.2], 5)]
    assert fit_pca(X, "standardized").rank == 1
    assert fit_pca(blobs()[0] * [1, 1, 1e-12, 1e-12, 1, 1], "standardized").rank == 6


def test_rank_is_judged_in_the_precision_of_the_input():
    X = blobs(columns=3)[0] @ rng(1).normal(size=(3, 8))
    for values in X, np.float32(X), pd.DataFrame(np.float32(X)):
        assert len(shrinkage_curve(values)) == 3


def test_tied_loadings_make_the_first_column_positive():
    X = np.array([[1.0, -1], [-1, 1], [2, -2], [-2, 2]])
    for table in X, -X, X[::-1]:
        assert_allclose(fit_pca(table).components, [[0.5**0.5, -(0.5**0.5)]])


def test_small_eigenvalues_are_as_accurate_as_an_svd_across_blocks():
    scales = 10.0 ** -np.arange(10)
    left = np.linalg.qr(np.c_[np.ones(9000), rng(0).normal(size=(9000, 10))]).Q[:, 1:]
    eigenvalues = fit_pca(left * scales @ rotation(10, 1), threads=2).eigenvalues
    assert_allclose(eigenvalues, scales**2 / 9000, rtol=1e-5)


@pytest.mark.parametrize("columns", [5, 200])
def test_a_split_is_projected_by_its_training_rows(columns):
    X = rng(0).normal(size=(40, columns)) * rng(1).uniform(1, 9, columns)
    split = project_split(X, np.arange(30), np.arange(30, 40), "standardized", "euclidean")
    scaled = (X - X[:30].mean(axis=0)) / X[:30].std(axis=0)
    reference = PCA(min(columns, 29), svd_solver="full").fit(scaled[:30]).transform(scaled[30:])
    assert_allclose(np.abs(split.test), np.abs(reference), atol=1e-9)


def test_medians_come_from_the_training_rows():
    X = np.array([[1, 0], [2, 1], [9, 0], [np.nan, 1], [1000, 0], [2000, 1]])
    split = project_split(X, np.arange(3), np.arange(3, 6), "raw", "euclidean")
    assert split.test_rows[0, 0] == 2 - 4


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [np.nan, 3], [4, 1], [0, 0]], "row 1, column 0 holds NaN"),
        (pd.DataFrame({"a": [1, 2, 3], "b": [1, 2, np.inf]}), "row 2, column 'b' holds infinity"),
        (pd.DataFrame({"a": [1, 2, 3], "b": list("xyz")}), "not numbers: 'b'"),
        ([[1, 2], [3, 4]], "at least 3 rows"),
        (np.ones((5, 2)), "no column varies"),
        (np.arange(5), "two dimensions"),
        (CROSS * 1e200, "change the units"),
        (np.broadcast_to(0.0, (10**6, 10**3)), "limit"),
    ],
)
def test_bad_input_names_its_cause(X, message):
    with pytest.raises(InputError, match=message):
        shrinkage_curve(X)

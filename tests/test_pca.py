import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from support import blobs, rng, rotation
from threadpoolctl import threadpool_info, threadpool_limits

from pcashrink import InputError, accuracy_curve, choose_k, shrinkage_curve
from pcashrink.config.settings import Settings
from pcashrink.core import analysis as analysis_module
from pcashrink.core.analysis import Analysis, Folds
from pcashrink.core.dataset import Dataset
from pcashrink.core.folds import Split
from pcashrink.core.pca import fit_pca

CROSS = np.tile([[3, 0], [-3, 0], [0, 1], [0, -1]], (25, 1))


def eigenvalues_of(X, **options):
    return shrinkage_curve(X, **options)["eigenvalue"]


def test_iris_matches_r():
    deviations = np.sqrt(eigenvalues_of(load_iris().data) * 150 / 149)
    assert_allclose(deviations, [2.0562689, 0.4926162, 0.2796596, 0.1543862], atol=6e-8)


def test_standardized_wine_matches_r():
    published = [2.1692972, 1.5801816, 1.2025273, 0.9586313, 0.9237035, 0.8010350, 0.7423128]
    published += [0.5903367, 0.5374755, 0.5009017, 0.4751722, 0.4108165, 0.3215244]
    eigenvalues = eigenvalues_of(load_wine().data, scaling="standardized")
    assert_allclose(np.sqrt(eigenvalues), published, atol=6e-8)


@pytest.mark.parametrize("X", [CROSS + 1e8, np.float32(CROSS + 1e4)])
def test_large_offset(X):
    assert_allclose(eigenvalues_of(X), [4.5, 0.5])


def test_round_off_is_no_column_but_small_units_are():
    X = np.c_[np.arange(10), np.tile([0.3, 0.1 + 0.2], 5)]
    assert len(eigenvalues_of(X, scaling="standardized")) == 1
    assert len(eigenvalues_of(blobs()[0] * [1, 1, 1e-12, 1e-12, 1, 1], scaling="standardized")) == 6


def test_rank_is_judged_in_the_precision_of_the_input():
    X = blobs(columns=3)[0] @ rng(1).normal(size=(3, 8))
    for values in X, np.float32(X), pd.DataFrame(np.float32(X)):
        assert len(shrinkage_curve(values)) == 3


def test_tied_loadings_make_the_first_column_positive():
    X = np.array([[1.0, -1], [-1, 1], [2, -2], [-2, 2]])
    for table in X, -X, X[::-1]:
        assert_allclose(fit_pca(table).components, [[0.5**0.5, -(0.5**0.5)]])


def test_tied_eigenvalues_get_axes_that_round_off_does_not_choose():
    levels = np.indices((4, 4, 3)).reshape(3, -1)
    X = np.hstack([np.eye(column.max() + 1)[column] for column in levels])
    pca = fit_pca(X)
    assert_allclose(pca.eigenvalues, [1 / 3] * 2 + [1 / 4] * 6)
    assert_allclose(fit_pca(rng(0).permutation(X)).components, pca.components, atol=1e-9)
    assert_allclose(np.cov(pca.transform(X).T, bias=True), np.diag(pca.eigenvalues), atol=1e-12)


def test_small_eigenvalues_are_as_accurate_as_an_svd_across_blocks():
    scales = 10.0 ** -np.arange(10)
    left = np.linalg.qr(np.c_[np.ones(9000), rng(0).normal(size=(9000, 10))]).Q[:, 1:]
    eigenvalues = eigenvalues_of(left * scales @ rotation(10, 1), n_jobs=2)
    assert_allclose(eigenvalues, scales**2 / 9000, rtol=1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("scaling", ["raw", "standardized"])
@pytest.mark.parametrize(("rows", "columns"), [(40, 5), (900, 5), (40, 200)])
def test_a_fold_is_projected_by_its_training_rows(rows, columns, scaling, metric):
    X = rng(0).normal(size=(rows, columns)) * rng(1).uniform(1, 9, columns) + 3
    analysis = Analysis(Dataset(X, np.arange(rows) % 3), Settings(metric=metric), scaling)
    for fold in map(analysis.fold, (0, 7, 14)):
        scaled = X / (X[fold.train].std(axis=0) if scaling == "standardized" else 1)
        if metric == "cosine":
            scaled /= np.linalg.norm(scaled, axis=1, keepdims=True)
        if metric == "euclidean":
            scaled -= scaled[fold.train].mean(axis=0)
        assert fold.rank == np.linalg.matrix_rank(scaled[fold.train])
        axes = np.linalg.svd(scaled[fold.train]).Vh[: fold.rank]
        assert_allclose(abs(fold.scores(fold.test)[:]), abs(scaled[fold.test] @ axes.T), atol=1e-9)
        projected = fold.pca.project(fold.X, analysis.rank)
        assert_allclose(pdist(projected.coordinates[:]), pdist(scaled))


def test_folds_from_shared_moments_are_as_accurate_as_an_svd():
    X = rng(0).normal(size=(3000, 8)) * 10.0 ** -np.arange(8) @ rotation(8, 1) + 100
    X[0] += 1e9  # held out of one fold, to whose fit it must not matter
    analysis = Analysis(Dataset(X, np.arange(3000) % 2), Settings())
    fold = next(fold for fold in map(analysis.fold, range(5)) if 0 in fold.test)
    singular = np.linalg.svd(X[fold.train] - X[fold.train].mean(axis=0), compute_uv=False)
    assert_allclose(fold.pca.eigenvalues, singular**2 / len(fold.train), rtol=1e-5)


def test_a_column_that_varies_only_in_held_out_rows_is_constant_in_training():
    X = np.c_[blobs(600)[0], np.full(600, 0.1)]
    X[0, -1] = 7
    analysis = Analysis(Dataset(X), Settings(), "standardized")
    assert [analysis.fold(i).rank - (0 in analysis.fold(i).train) for i in range(5)] == [6] * 5


def test_medians_come_from_the_training_rows():
    data = Dataset(np.array([[1, 0], [2, 1], [9, 0], [np.nan, 1], [1000, 0], [2000, 1]]), gaps=True)
    folds = Folds(data, Settings(), [Split(np.arange(3, 6), repeat=0)])
    fold = Analysis(data, Settings(), folds=folds).fold(0)
    assert fold.unprojected(np.array([3])).coordinates[:][0, 0] == 2 - 4


def test_one_choice_of_k_decomposes_each_projection_once(monkeypatch):
    calls, svd = [], np.linalg.svd
    monkeypatch.setattr(np.linalg, "svd", lambda *a, **k: calls.append(a) or svd(*a, **k))
    choose_k(*blobs(), scaling="raw")
    assert len(calls) == 1 + 5 * 3


def test_scores_that_are_too_many_to_hold_give_the_same_tables(monkeypatch):
    X, y = blobs(300)
    held = choose_k(X, y, scaling="raw")
    monkeypatch.setattr(analysis_module, "MOST_HELD_CELLS", 0)
    pd.testing.assert_frame_equal(choose_k(X, y, scaling="raw"), held)


def test_the_library_runs_blas_on_one_thread():
    class Spy(DummyClassifier):
        def fit(self, X, y):
            seen.update(p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas")
            return super().fit(X, y)

    seen = set()
    with threadpool_limits(2):
        accuracy_curve(*blobs(30, 2), classifier=Spy())
    assert seen == {1}


@pytest.mark.parametrize("continuous", [False, True])
def test_label_variance_lost_is_the_fall_in_least_squares_fit_beyond_chance(continuous):
    X, y = blobs(200, 5)
    y = y + X[:, 0] if continuous else y
    Y, scores = y[:, None] if continuous else np.eye(3)[y], PCA().fit_transform(X)
    fits = [LinearRegression().fit(scores[:, :k], Y).predict(scores[:, :k]) for k in range(1, 6)]
    explained = np.array([r2_score(Y, fit, multioutput="variance_weighted") for fit in fits])
    expected = explained[-1] - explained - np.arange(4, -1, -1) / 199
    assert_allclose(shrinkage_curve(X, y)["label_variance_lost"], expected, atol=1e-12)
    assert "label_variance_lost" not in shrinkage_curve(X)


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
        (np.broadcast_to(0.0, (10**8, 10**4)), "limit"),
    ],
)
def test_bad_input_names_its_cause(X, message):
    with pytest.raises(InputError, match=message):
        shrinkage_curve(X)


@pytest.mark.parametrize("shape", [(300, 420), (420, 300), (300, 300)])
@pytest.mark.parametrize("decades", [1, 9])
def test_the_route_by_the_gram_matrix_is_as_good_as_an_svd(shape, decades):
    random = rng(0)
    X = random.normal(size=shape) * np.logspace(0, -decades, shape[1])
    X[:, -10:] = X[:, :10] + X[:, 10:20]  # these columns and rows add no rank
    X[-20:] = X[:20]
    centred = X - X.mean(axis=0)
    pca, singular = fit_pca(X), np.linalg.svd(centred, compute_uv=False)
    assert pca.rank == min(shape[0] - 21, shape[1] - 10)
    assert_allclose(
        np.sqrt(len(X) * pca.eigenvalues),
        singular[: pca.rank],
        rtol=1e-10,
        atol=1e-14 * singular[0],
    )
    assert_allclose(pca.components @ pca.components.T, np.eye(pca.rank), atol=1e-9)
    assert_allclose(pca.transform(X) @ pca.components, centred, atol=1e-11)

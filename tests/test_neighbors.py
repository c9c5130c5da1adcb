from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.preprocessing import normalize
from support import blobs, rng, rotation
from zadu.measures import trustworthiness_continuity

from pcashrink import InputError, neighbor_curve
from pcashrink.core.pca import fit_pca
from pcashrink.core.projected import Projected
from pcashrink.kernels import work
from pcashrink.kernels.knn.neighbors import neighbor_sums

SCORES = ["recall", "trustworthiness", "continuity"]


def recall(before, after, count):
    """The kernel's twin, from two whole distance matrices."""
    for matrix in before, after:
        np.fill_diagonal(matrix, np.inf)
    found = np.take_along_axis(before, np.argsort(after)[:, :count], axis=1)
    return np.mean(found <= np.sort(before)[:, [count - 1]])


@pytest.mark.parametrize(("rows", "count"), [(40, 3), (1100, 10)])
def test_agrees_with_scikit_learn_and_zadu(rows, count):
    X = blobs(rows, 4)[0]
    scores = PCA().fit_transform(X)
    for row in neighbor_curve(X, n_neighbors=count).itertuples():
        kept = scores[:, : row.k]
        zadu = trustworthiness_continuity.measure(X, kept, k=count)
        assert_allclose(row.trustworthiness, trustworthiness(X, kept, n_neighbors=count))
        assert_allclose(row.trustworthiness, zadu["trustworthiness"])
        assert_allclose(row.continuity, zadu["continuity"])
        assert_allclose(row.recall, recall(cdist(X, X), cdist(kept, kept), count))


def test_cosine_and_dot_recall_agree_with_a_direct_search():
    X = blobs(150)[0] + 3
    unit = normalize(X) @ np.linalg.svd(normalize(X)).Vh[:3].T
    expected = recall(cdist(X, X, "cosine"), -unit @ unit.T, 10)
    assert_allclose(neighbor_curve(X, metric="cosine")["recall"][2], expected)
    uncentred = X @ np.linalg.svd(X).Vh[:3].T
    expected = recall(-X @ X.T, -uncentred @ uncentred.T, 10)
    assert_allclose(neighbor_curve(X, metric="dot")["recall"][2], expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
def test_all_components_keep_the_original_neighbours_despite_a_common_mean(metric):
    X = normalize(rng(0).normal(size=(200, 16)) + 5)
    scores = fit_pca(X, metric=metric).transform(X)
    after = -scores @ scores.T if metric != "euclidean" else cdist(scores, scores)
    assert recall(-X @ X.T, after, 10) == 1
    assert neighbor_curve(X, metric=metric)["recall"].iloc[-1] == 1


def test_ties_cost_nothing():
    grid = np.array(list(product(range(3), repeat=4)), dtype=float)
    assert (neighbor_curve(grid @ rotation(4, 0))[SCORES].iloc[-1] == 1).all()
    # A fifth axis moves only far copies of the grid apart, so k = 4 loses no neighbourhood.
    copies = np.vstack([np.c_[grid * [9, 8, 7, 7] + 99 * i, np.full(81, i % 2)] for i in range(3)])
    assert neighbor_curve(copies @ rotation(5, 1), n_neighbors=2)["recall"][3] == 1


def test_many_neighbours_use_the_other_normaliser():
    X = blobs(8, 3)[0]
    kept = PCA(1).fit_transform(X)
    ranks = np.argsort(np.argsort(cdist(X, X)))
    penalty = np.take_along_axis(ranks - 5, np.argsort(cdist(kept, kept))[:, 1:6], 1).clip(0).sum()
    assert penalty > 0
    assert_allclose(neighbor_curve(X, n_neighbors=5)["trustworthiness"][0], 1 - penalty / (8 * 3))
    table = neighbor_curve(X, n_neighbors=10)
    assert table["trustworthiness"].isna().all()
    assert "undefined" in table["note"][0]


def test_threads_and_shards_change_no_digit():
    X = blobs(300)[0]
    assert neighbor_curve(X, n_jobs=3).equals(neighbor_curve(X))
    rows = Projected.complete(X)
    parts = [neighbor_sums(rows, shard=index, shards=7) for index in range(7)]
    assert (sum(parts) == neighbor_sums(rows)).all()


def test_beyond_the_limit_queries_are_sampled(monkeypatch):
    monkeypatch.setattr(work, "WORK_LIMIT", 0)
    X = blobs(3000, 4)[0]
    sampled, exact = neighbor_curve(X)[:-1], neighbor_curve(X, exact=True)[:-1]
    assert (sampled["queries"][0], exact["queries"][0]) == (500, 3000)
    assert (abs(sampled["recall"] - exact["recall"]) < 4 * sampled["recall_se"]).all()


def test_a_zero_row_has_no_cosine():
    with pytest.raises(InputError, match="row 1 is all zeros"):
        neighbor_curve([[1, 2], [0, 0], [3, 1]], metric="cosine")

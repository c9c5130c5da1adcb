import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from support import blobs, rng, rotation

from pcashrink import shrinkage_curve
from pcashrink.core.pca import fit_pca
from pcashrink.kernels import work
from pcashrink.kernels.example_pairs import collapsed_pairs
from pcashrink.kernels.pairs.shrinkage import pair_sums, shrinkage_table

EXACT = [
    *("mean_shrinkage", "std_shrinkage", "max_shrinkage", "mean_relative_shrinkage"),
    *("mean_squared_loss", "stress", "within_class_relative", "between_class_relative"),
]


def reference(X, y):
    """The kernel's twin: one distance matrix for each k."""
    scores, full = PCA(svd_solver="full").fit_transform(X), pdist(X)
    differ = full > 0
    same = pdist(y[:, None])[differ] == 0
    rows = []
    for k in range(1, X.shape[1] + 1):
        kept = pdist(scores[:, :k])
        s = full - kept
        relative = s[differ] / full[differ]
        values = [s.mean(), s.std(), s.max(), relative.mean(), np.mean(full**2 - kept**2)]
        values += [np.sqrt(s @ s / (full @ full)), relative[same].mean(), relative[~same].mean()]
        rows.append(values + list(np.quantile(relative, [0.5, 0.95, 0.99])))
    return pd.DataFrame(rows, columns=[*EXACT, "relative_p50", "relative_p95", "relative_p99"])


@pytest.mark.parametrize(("rows", "columns"), [(7, 1), (65, 4), (300, 9), (1100, 6)])
def test_agrees_with_pdist(rows, columns):
    X, y = blobs(rows, columns)
    X[-2:] = X[:2]  # duplicates have no relative shrinkage
    table, expected = shrinkage_curve(X, y), reference(X, y)
    assert_allclose(table[EXACT], expected[EXACT], atol=1e-10)
    assert_allclose(table[expected.columns], expected, atol=1e-10 if rows <= 300 else 0.02)
    assert table["exact"].all()
    assert (table["pairs"] == rows * (rows - 1) // 2).all()


@pytest.mark.parametrize("seed", range(5))
def test_invariant_to_rotation_translation_and_row_order(seed):
    X, y = blobs(90, 5, seed=seed)
    order = rng(seed).permutation(90)
    moved = (X @ rotation(5, seed) + 100 * rng(seed).normal(size=5))[order]
    pd.testing.assert_frame_equal(
        shrinkage_curve(moved, y[order]), shrinkage_curve(X, y), atol=1e-9
    )


@pytest.mark.parametrize("seed", range(5))
def test_identity_holds_down_to_the_smallest_error(seed):
    rows = int(rng(seed).integers(12, 200))
    table = shrinkage_curve(rng(seed).standard_t(3, size=(rows, 8)) * 10.0 ** -np.arange(8))
    expected = 2 * rows / (rows - 1) * table["reconstruction_error"]
    assert_allclose(table["mean_squared_loss"], expected, rtol=1e-7)


def test_more_columns_than_rows():
    table = shrinkage_curve(rng(0).normal(size=(20, 100)), np.arange(20) % 2)
    assert table["k"].tolist() == list(range(1, 20))
    assert table.notna().all(axis=None)


@pytest.fixture(params=["exact", "sampled"])
def either_way(request, monkeypatch):
    if request.param == "sampled":
        monkeypatch.setattr(work, "WORK_LIMIT", 0)
        monkeypatch.setattr(work, "SAMPLED_PAIRS", 20_000)


@pytest.mark.usefixtures("either_way")
def test_threads_and_shards_change_no_digit():
    X, y = blobs(900)
    assert shrinkage_curve(X, y, n_jobs=3).to_csv() == shrinkage_curve(X, y).to_csv()
    scores = fit_pca(X).project(X)
    whole = shrinkage_table(scores, y, [pair_sums(scores, y)])
    for count in 4, 50:
        shards = [pair_sums(scores, y, shard=index, shards=count) for index in range(count)]
        assert shrinkage_table(scores, y, shards).to_csv() == whole.to_csv()


def test_beyond_the_limit_a_sample_states_its_true_error(monkeypatch):
    monkeypatch.setattr(work, "WORK_LIMIT", 0)
    monkeypatch.setattr(work, "SAMPLED_PAIRS", 5_000)
    X, y = blobs(300, 3)
    exact = shrinkage_curve(X, y, exact=True)
    samples = pd.DataFrame([shrinkage_curve(X, y, random_state=s).iloc[0] for s in range(60)])
    assert exact["exact"].all()
    assert not samples["exact"].any()
    errors = (samples["mean_shrinkage"] - exact["mean_shrinkage"][0]) / samples["mean_shrinkage_se"]
    assert abs(errors.mean()) < 0.4
    assert 0.75 < errors.std() < 1.25
    assert_allclose(samples[EXACT[3:]].mean(), exact[EXACT[3:]].iloc[0], rtol=0.02)


def test_the_limit_keeps_shuttle_exact():
    assert work.is_exact(58_000, 9)
    assert not work.is_exact(200_000, 16)


def test_the_most_collapsed_pair_of_different_classes_comes_first():
    X, y = blobs(1200)
    scores = fit_pca(X).project(X)
    ratios = np.where(pdist(y[:, None]) > 0, pdist(PCA(2).fit_transform(X)) / pdist(X), np.inf)
    expected = np.transpose(np.triu_indices(1200, 1))[np.argsort(ratios)[:3]]
    assert (
        collapsed_pairs(scores, y, seed=0)[["first", "second"]][:3].values.tolist()
        == expected.tolist()
    )

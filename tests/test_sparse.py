"""Sparse rows give what the same rows give dense, and are never made dense."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support import rng

import pcashrink
from pcashrink import BudgetPCA, InputError, analyze, sparse
from pcashrink.config.settings import Settings
from pcashrink.core.analysis import Analysis
from pcashrink.core.dataset import Dataset
from pcashrink.core.measure import Shard
from pcashrink.core.sparse import axes, projected
from pcashrink.core.sparse.lanczos import leading_eigenpairs
from pcashrink.io.sparse.named import sparse_rows
from pcashrink.kernels import work
from pcashrink.measures.neighbors import Neighbors
from pcashrink.measures.shrinkage import Shrinkage

MAX_K = 6
QUICK = {"cv": {"folds": 3, "repeats": 1}, "order": "none", "duplicates": "exact"}
BY_K = ("spectrum", "shrinkage", "neighbors", "ppca", "accuracy")
VIEWS = ("loadings", "top_loadings", "column_correlations", "pairs", "collisions")


def topics(rows, columns, seed=0, density=0.1):
    """Each of three classes favours some columns."""
    generator, labels = rng(seed), np.arange(rows) % 3
    rates = density * generator.gamma(0.7, 1 / 0.7, (3, columns))
    present = generator.random((rows, columns)) < rates[labels]
    present[:, :2] |= generator.random((rows, 2)) < 0.99
    return present * generator.gamma(2, size=(rows, columns)), labels


X, y = topics(150, 40, density=0.2)
TABLES = {
    "tall": X,
    "wide": topics(45, 120)[0],
    "copies": X[np.arange(150) % 60],
    "far offset": np.c_[X, 1e7 + rng(1).normal(size=150), np.full(150, 0.1), np.zeros(150)],
}


@pytest.fixture
def implicit(monkeypatch):
    """Small matrices then take the way of wide ones, in several blocks and batches."""
    monkeypatch.setattr(sparse, "MOST_TILED_COLUMNS", 0)
    monkeypatch.setattr(sparse, "BLOCK_VALUES", 500)
    monkeypatch.setattr(projected, "QUERIES_AT_ONCE", 64)


def assert_same_tables(ours, dense, names, rtol=1e-6):
    for name in names:
        assert_frame_equal(ours.tables[name], dense.tables[name], rtol=rtol, atol=1e-7, obj=name)


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        (n, m)
        for n in TABLES
        for m in ("euclidean", "cosine", "dot")
        if "far" not in n or m[0] == "e"
    ],
)
def test_implicit_rows_give_the_dense_tables(implicit, name, metric):
    rows = TABLES[name]
    keys = QUICK | {"metric": metric, "max_k": MAX_K, "target": y[: len(rows)]}
    ours, dense = analyze(sp.csr_array(rows), **keys), analyze(rows, **keys)
    assert sparse.is_implicit(ours.outputs.dataset.X)
    assert_same_tables(ours, dense, BY_K + (VIEWS if name != "copies" else VIEWS[:-1]))
    assert ours.tables["theorems"]["holds"].all()
    goals = (
        each.tables["choices"].query("rule in ('recall', 'shrinkage')") for each in (ours, dense)
    )
    assert_frame_equal(*(g[["k", "score", "fallback_k", "fallback_loss"]] for g in goals))
    assert_allclose(ours.transform(sp.csc_array(rows), 4), dense.transform(rows, 4), atol=1e-6)


def test_a_list_that_reaches_the_rank_is_complete(implicit):
    rows = np.c_[X[:, :12], X[:, :12] @ rng(0).random((12, 5))]
    ours, dense = (analyze(each, y, **QUICK) for each in (sp.csr_array(rows), rows))
    assert_same_tables(ours, dense, BY_K)
    assert (ours.answer["rank"], ours.answer["max_k"], ours.k) == (12, None, dense.k)


def test_tied_distances_of_binary_rows_count_as_they_do_dense(implicit):
    rows = (X > 0).astype(float)
    ours, dense = (
        pcashrink.neighbor_curve(each, max_k=8) for each in (sp.csr_array(rows > 0), rows)
    )
    assert_frame_equal(ours, dense)


def test_sampled_pairs_and_queries_are_those_of_dense_rows(implicit, monkeypatch):
    monkeypatch.setattr(work, "WORK_LIMIT", 10**6)
    monkeypatch.setattr(work, "SAMPLED_PAIRS", 5_000)
    rows, labels = topics(700, 30, density=0.3)
    ours, dense = (analyze(e, labels, max_k=4, **QUICK) for e in (sp.csr_array(rows), rows))
    assert not ours.tables["shrinkage"]["exact"].any()
    assert_same_tables(ours, dense, ["shrinkage", "neighbors"])
    assert ours.tables["theorems"]["holds"].all()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", [sp.csr_array, np.asarray])
def test_separate_queries(implicit, metric, kind):
    queries, keys = topics(70, 40, seed=5)[0], {"metric": metric, "max_k": MAX_K}
    ours = pcashrink.neighbor_curve(sp.csr_array(X), queries=kind(queries), **keys)
    assert_frame_equal(ours, pcashrink.neighbor_curve(X, queries=sp.coo_array(queries), **keys))


@pytest.mark.parametrize("measure", [Shrinkage, Neighbors])
def test_shards_and_threads_change_no_digit(implicit, measure):
    data = Dataset(sparse_rows(topics(300, 40)[0]))
    one, two = (measure(Analysis(data, Settings(), "standardized", n, max_k=4)) for n in (1, 2))
    results = one.run(), two.total([two.part(Shard(index, 3)) for index in range(3)])
    whole, joined = (getattr(result, "table", result) for result in results)
    assert joined.equals(whole)


@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csc_array, sp.coo_matrix, sp.lil_array])
def test_narrow_rows_get_every_component_and_the_dense_answer(kind):
    counts = np.round(X).astype(np.int64)
    assert_frame_equal(pcashrink.choose_k(kind(counts), y), pcashrink.choose_k(counts, y))
    target = X[:, :4].sum(axis=1)
    assert_frame_equal(*(pcashrink.regression_curve(each, target) for each in (kind(X), X)))


def test_unsorted_repeated_and_stored_zeros_are_read_and_the_callers_matrix_is_left_alone():
    tidy = sp.coo_array(X)
    order = np.argsort(np.tile(tidy.row, 3), kind="stable")
    values, columns = (
        np.r_[tidy.data / 2, tidy.data / 2, 0 * tidy.data],
        np.r_[tidy.col, tidy.col, 0 * tidy.col],
    )
    messy = sp.csr_array((values[order], columns[order], 3 * sp.csr_array(X).indptr), X.shape)
    result = analyze(messy, scalings="raw")
    assert messy.nnz == 3 * tidy.nnz
    messy.data[:] = 1
    assert_frame_equal(result.tables["spectrum"], analyze(X, scalings="raw").tables["spectrum"])


@pytest.mark.parametrize("shape", [(500, 260), (260, 500)])
@pytest.mark.parametrize("scaling", ["raw", "standardized"])
def test_lanczos_agrees_with_the_svd(implicit, monkeypatch, shape, scaling):
    monkeypatch.setattr(axes, "LARGEST_GRAM", 0)
    rows = topics(*shape)[0]
    result = analyze(sp.csr_array(rows), max_k=20, scalings=scaling)
    Z = (rows - rows.mean(axis=0)) / (rows.std(axis=0).clip(min=1e-9) if scaling != "raw" else 1)
    left, singular, _ = np.linalg.svd(Z, full_matrices=False)
    assert_allclose(result.tables["spectrum"]["eigenvalue"], singular[:20] ** 2 / len(Z), rtol=1e-9)
    scores = result.transform(sp.csr_array(rows), k=20)
    assert_allclose(np.abs(scores), np.abs(left * singular)[:, :20], atol=1e-3)
    assert result.tables["theorems"]["holds"].all()


@pytest.mark.parametrize(
    "values",
    [
        np.repeat([5.0, 4.0, 3.0, 1.0], 150),  # more copies than a block is wide
        np.r_[np.linspace(1, 2, 9), np.zeros(591)],
        np.r_[1e12, 1 / np.arange(1, 600)],
        1 + np.arange(600) * 1e-4,
        np.ones(600),
    ],
)
def test_lanczos_copes_with_ties_low_rank_and_skew(values):
    found, vectors = leading_eigenpairs(lambda block: values[:, None] * block, 600, 40)
    assert_allclose(found, np.sort(values)[::-1][:40], rtol=1e-6, atol=1e-12 * values.max())
    assert_allclose(vectors @ vectors.T, np.eye(40), atol=1e-10)


@pytest.mark.parametrize("size", [530, 700, 1_000])
def test_levels_of_one_size_tie_across_the_cap(size):
    curve = analyze(sp.eye_array(size), max_k=20, scalings="raw").tables["spectrum"]
    assert_allclose(curve["explained_variance"], np.arange(1, 21) / (size - 1))


def held_out(model_of, rows, target):
    predicted = np.empty_like(target)
    for train, test in KFold(3).split(rows):
        predicted[test] = model_of(rows[train]).fit(rows[train], target[train]).predict(rows[test])
    return predicted


def variance_beyond(rows, k=2):
    return np.sum(np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)[k:] ** 2) / len(rows)


@pytest.mark.parametrize(
    ("model", "reference"),
    [
        ("knn", lambda rows: KNeighborsClassifier()),
        ("lda", lambda rows: RidgeClassifier(variance_beyond(rows))),
        ("naive_bayes", lambda rows: GaussianNB()),
        ("logistic", lambda rows: LogisticRegression(max_iter=1000)),
        (KNeighborsClassifier(3), lambda rows: KNeighborsClassifier(3)),
    ],
)
def test_no_reduction_is_a_model_on_the_sparse_rows(implicit, model, reference):
    rows, labels = topics(180, 200, density=0.04)
    keys = {"max_k": 2, "classifiers": [model], "cv": KFold(3), "scalings": "raw"}
    costs = analyze(sp.csr_array(rows), labels, **keys).answer["costs"]
    assert costs["score_on_columns"] == pytest.approx(
        np.mean(held_out(reference, rows, labels) == labels)
    )


def test_a_continuous_target_is_set_against_ridge(implicit):
    target = X @ rng(0).normal(size=40)
    keys = {"max_k": 2, "classifiers": "lda", "cv": KFold(3), "scalings": "raw"}
    result = analyze(sp.csr_array(X), target, **keys)
    predicted = held_out(lambda rows: Ridge(variance_beyond(rows)), X, target)
    assert result.answer["costs"]["score_on_columns"] == pytest.approx(
        r2_score(target, predicted), 1e-3
    )
    assert "Do not reduce" in result.sentence and "ridge regression" in result.sentence


@pytest.mark.parametrize("model", ["boosted_trees", "naive_bayes", "lda"])
def test_rare_classes_are_ranked_on_the_sparse_rows_too(implicit, model):
    keys = QUICK | {"max_k": 2, "classifiers": model, "scoring": "roc_auc", "scalings": "raw"}
    assert analyze(sp.csr_array(X), y, **keys).answer["costs"]["score_on_columns"] > 0.8


def test_an_estimator_that_takes_no_sparse_rows_gives_a_curve_but_no_answer(implicit):
    keys = {"max_k": 3, "classifier": LinearDiscriminantAnalysis()}
    assert_frame_equal(*(pcashrink.accuracy_curve(e, y, **keys) for e in (sp.csr_array(X), X)))
    with pytest.raises(InputError, match="LinearDiscriminantAnalysis takes no sparse rows"):
        pcashrink.choose_k(sp.csr_array(X), y, max_k=3, classifiers=[keys["classifier"]])


def test_budget_pca_in_a_pipeline_reduces_topics_and_passes_the_rest_through():
    rows, labels = topics(900, 600, density=0.05)
    rows = sp.csr_matrix(rows)
    model = make_pipeline(BudgetPCA(max_accuracy_loss=0.02, max_k=10, cv=3), LogisticRegression())
    assert model.fit(rows[:600], labels[:600]).score(rows[600:], labels[600:]) > 0.97
    pca = model[0]
    assert pca.certified_ and 2 <= pca.n_components_ <= 10
    expected = (rows.toarray() - pca.mean_) / pca.scale_ @ pca.components_.T
    assert_allclose(pca.transform(rows), expected, atol=1e-9)
    kept = BudgetPCA(max_k=10).fit(rows)
    assert not kept.use_pca_ and sp.issparse(kept.transform(rows))
    assert_array_equal(kept.inverse_transform(kept.transform(rows)).toarray(), rows.toarray())


def test_copies_of_wide_rows_share_a_fold():
    rows = sp.csr_array(topics(100, 600)[0])[np.arange(200) % 100]
    folds = analyze(rows, np.arange(200) % 100 % 3).tables["folds"]
    assert folds.groupby([folds["row"] % 100, "repeat"])["fold"].nunique().max() == 1


@pytest.mark.system
def test_a_wide_matrix_is_never_made_dense():
    rows = sp.random_array((3_000, 40_000), density=3e-4, rng=0, format="csr")
    rows = sp.hstack([rows, sp.csr_array(topics(3_000, 30)[0])])
    keys = QUICK | {"max_k": 3, "scalings": "raw"}
    analyze(rows.tocsr()[:60], y[:60], **keys).answer  # noqa: B018  The compiler's memory is not counted.
    tracemalloc.start()
    result = analyze(rows, np.arange(3_000) % 3, **keys)
    assert result.answer["max_k"] == 3 and all(map(len, map(result.tables.get, VIEWS)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3_000 * 40_000 / 5


def damaged():
    matrix = sp.csr_array(X)
    matrix.indices[5] = 4_000
    return matrix


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (sp.csr_array(np.where(X[7, 1] == X, np.nan, X)), {}, "row 8, column 'column_2' holds NaN"),
        (sp.csr_array(np.where(X[7, 1] == X, np.inf, X)), {"missing": "median"}, "holds infinity"),
        (sp.csr_array((9, 900)), {}, "no column varies"),
        (sp.csr_array(X * 1j), {}, "give real numbers"),
        (
            sp.csr_array(X * (np.arange(150) != 3)[:, None]),
            {"metric": "cosine"},
            "row 4 is all zeros",
        ),
        (sp.coo_array((10**8, 5)), {}, "100,000,000 rows, and the limit is 10,000,000"),
        (sp.coo_array((5, 10**9)), {}, "sparse columns, and the limit is 2,097,152"),
        (sp.eye_array(3_000), {"max_k": 2_500}, "at most 2,000 components, and `max_k` is 2,500"),
        (sp.csr_array(X), {"target": "kind"}, "no column 'kind' beside it; give `labels`"),
        (sp.csr_array(X), {"layer": "counts"}, "`layer` is for AnnData"),
        (sp.csr_array(X), {"missing_values": [-999]}, "'missing_values' has no use"),
        (damaged(), {}, "damaged"),
    ],
)
def test_bad_input_is_refused_at_once(rows, keys, message):
    with pytest.raises(InputError, match=message):
        analyze(rows, **keys)

"""A list of components that stops early is measured against the rows in their own columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import trustworthiness
from sklearn.metrics import ndcg_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from support import blobs, rng

from pcashrink import BudgetPCA, InputError, analyze, neighbor_curve, shrinkage_curve
from pcashrink.certify.geometry_goals import recall_goal
from pcashrink.config.settings import Settings
from pcashrink.core import analysis as analysis_module
from pcashrink.core.analysis import Analysis, Folds
from pcashrink.core.dataset import Dataset
from pcashrink.core.folds import Split
from pcashrink.core.measure import Shard
from pcashrink.core.pca import fit_pca
from pcashrink.kernels import work
from pcashrink.kernels.example_pairs import collapsed_pairs, sampled_pairs, shown_k
from pcashrink.kernels.knn import neighbors
from pcashrink.measures.likelihood import Likelihood
from pcashrink.measures.neighbors import Neighbors
from pcashrink.measures.new_rows import NewPairs, NewRecall
from pcashrink.measures.shrinkage import Shrinkage
from pcashrink.measures.spectrum import spectrum_table

MAX_K = 3
SOME_MODELS = ["knn", "lda", "naive_bayes", "svm"]
X, y = blobs(90, 7)
TABLES = {
    "tall": X + 2,
    "wide": rng(0).normal(size=(30, 80)) + 1,
    "rank-deficient": np.c_[X[:, :5] @ rng(1).normal(size=(5, 9)), np.ones(90)],
    "copies": X[np.arange(90) % 40],
    "gaps": np.where(rng(2).random(X.shape) < 0.1, np.nan, X),
    "one left": X[:, : MAX_K + 1],
    "rare level": np.c_[X, np.eye(90, 2)],
    "skewed": X * 10.0 ** np.arange(-3, 4),
}
every_space = pytest.mark.parametrize(
    ("metric", "scaling"),
    [(m, s) for m in ("euclidean", "cosine", "dot") for s in ("raw", "standardized")],
)


def analysis_of(name, metric="euclidean", scaling="raw", max_k=MAX_K, **more):
    rows = TABLES[name]
    data = Dataset(rows, y[: len(rows)], gaps=name == "gaps", **more)
    return Analysis(data, Settings(metric=metric, neighbors=4), scaling, max_k=max_k)


def scaled(rows, fitted, metric, scaling):
    """The reference: `rows` in their own columns, scaled as the `fitted` rows say."""
    rows, fitted = (np.where(np.isnan(a), np.nanmedian(fitted, axis=0), a) for a in (rows, fitted))
    rows = rows - fitted.mean(axis=0) * (metric == "euclidean")
    if scaling == "standardized":
        rows = rows / np.where(np.ptp(fitted, axis=0) > 0, fitted.std(axis=0), 1)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) if metric == "cosine" else rows


def recall(queries, rows, axes, metric, left_out=0):
    """Of four neighbours. A row that ties with the last true one counts."""
    before, after = (
        left_out + (cdist(a, b) if metric == "euclidean" else -a @ b.T)
        for a, b in [(queries, rows), (queries @ axes.T, rows @ axes.T)]
    )
    found = np.take_along_axis(before, np.argsort(after)[:, :4], axis=1)
    return np.mean(found <= np.sort(before)[:, [3]] + 1e-9)


def curves(analysis):
    tables = Shrinkage(analysis).run(), Likelihood(analysis).run(), Neighbors(analysis).run().table
    return [spectrum_table(analysis), *tables]


def assert_is_the_start(capped, whole):
    for short, long in zip(curves(capped), curves(whole), strict=True):
        assert_frame_equal(short, long.head(capped.max_k), rtol=1e-7, atol=1e-10)
    assert_array_equal(NewRecall(capped).run().sums, NewRecall(whole).run().sums[:, : capped.max_k])
    short, long = NewPairs(capped).run(), NewPairs(whole).run()
    assert_allclose(short.distances, long.distances)
    assert_allclose(short.scores, long.scores[:, : capped.max_k], atol=1e-9)


def test_the_library_stops_its_curves_early():
    X = load_digits().data
    shrinkage, recall = shrinkage_curve(X, max_k=10), neighbor_curve(X, max_k=10)["recall"]
    assert_frame_equal(shrinkage, shrinkage_curve(X).head(10), rtol=1e-9)
    assert (round(shrinkage["explained_variance"][9], 3), round(recall[9], 3)) == (0.738, 0.668)
    with pytest.raises(InputError, match=r"max_k=2\.5 is refused"):
        shrinkage_curve(X, max_k=2.5)


def test_ten_components_of_digits_are_not_taken_for_all():
    analysis = Analysis(Dataset(load_digits().data), Settings(), max_k=10)
    assert (analysis.rank, analysis.n_components, len(analysis.fold(0).pca.components)) == (
        61,
        10,
        10,
    )
    assert spectrum_table(analysis)["explained_variance"][9] == pytest.approx(0.738, abs=5e-4)
    assert Neighbors(analysis).run().table["recall"][9] == pytest.approx(0.668, abs=5e-4)


@every_space
@pytest.mark.parametrize("name", TABLES)
def test_a_capped_curve_is_the_start_of_the_whole(name, metric, scaling):
    capped, whole = (analysis_of(name, metric, scaling, max_k) for max_k in (MAX_K, None))
    assert_is_the_start(capped, whole)


@every_space
@pytest.mark.parametrize("name", ["tall", "wide", "rank-deficient", "copies", "gaps"])
def test_the_last_k_agrees_with_the_original_columns(name, metric, scaling):
    analysis, rows = analysis_of(name, metric, scaling), TABLES[name]
    spectrum, shrinkage, _, found = (table.iloc[-1] for table in curves(analysis))
    Z = scaled(rows, rows, metric, scaling)
    axes = np.linalg.svd(Z).Vh[:MAX_K]
    scores, lost = Z @ axes.T, pdist(Z) - pdist(Z @ axes.T)
    assert_allclose(spectrum["explained_variance"], np.sum(scores**2) / np.sum(Z**2))
    assert_allclose(spectrum["reconstruction_error"], np.sum((Z - scores @ axes) ** 2) / len(Z))
    Y = np.eye(3)[analysis.data.y] - np.bincount(analysis.data.y) / len(Z)
    fits = [np.sum((a @ np.linalg.lstsq(a, Y, 1e-10)[0]) ** 2) / np.sum(Y**2) for a in (Z, scores)]
    by_chance = (np.linalg.matrix_rank(Z) - MAX_K) / (len(Z) - 1)
    assert_allclose(spectrum["label_variance_lost"], fits[0] - fits[1] - by_chance, atol=1e-10)
    assert_allclose(shrinkage["mean_shrinkage"], lost.mean())
    assert_allclose(shrinkage["max_shrinkage"], lost.max())
    assert_allclose(found["recall"], recall(Z, Z, axes, metric, 1e9 * np.eye(len(Z))))
    if metric == "euclidean" and name != "copies":  # scikit-learn breaks ties by position
        assert_allclose(found["trustworthiness"], trustworthiness(Z, scores, n_neighbors=4))
        assert_allclose(found["continuity"], trustworthiness(scores, Z, n_neighbors=4))


@every_space
@pytest.mark.parametrize("name", ["tall", "wide", "rank-deficient"])
def test_separate_queries_agree_with_the_original_columns(name, metric, scaling):
    rows = TABLES[name]
    queries, grades = (
        rng(3).normal(size=(20, rows.shape[1])),
        rng(4).integers(3, size=(20, len(rows))),
    )
    relevance = np.array([(*place, grade) for place, grade in np.ndenumerate(grades)])
    analysis = analysis_of(name, metric, scaling, queries=queries, relevance=relevance)
    result = Neighbors(analysis).run()
    Q, Z = (scaled(each, rows, metric, scaling) for each in (queries, rows))
    axes = np.linalg.svd(Z).Vh[:MAX_K]
    assert result.recall.shape == (20, MAX_K)
    assert_allclose(result.table["recall"].iloc[-1], recall(Q, Z, axes, metric))
    Q, Z = Q @ axes.T, Z @ axes.T
    nearness = -cdist(Q, Z) if metric == "euclidean" else Q @ Z.T
    assert_allclose(result.table["ndcg"].iloc[-1], ndcg_score(grades, nearness, k=4))


@pytest.mark.parametrize("name", ["tall", "wide", "copies"])
def test_held_out_recall_agrees_with_the_original_columns(name):
    analysis, rows, kept = analysis_of(name), TABLES[name], 0
    for fold in map(analysis.fold, range(5)):
        Z = rows - rows[fold.train].mean(axis=0)
        axes, itself = np.linalg.svd(Z[fold.train]).Vh[:MAX_K], 1e9 * np.eye(len(Z))[fold.test]
        kept += len(fold.test) * recall(Z[fold.test], Z, axes, "euclidean", itself)
    assert_allclose(NewRecall(analysis).run().values[-1], kept / len(rows))


def test_a_fold_whose_training_rows_are_identical_still_has_true_neighbours():
    rows = np.vstack([np.zeros((3, 2)), [[5, 0], [6, 0], [5, 0.5], [9, 0.1]]])
    data, settings = Dataset(rows), Settings(neighbors=1)
    folds = Folds(data, settings, [Split(np.arange(3, 7), repeat=0)])
    # Every score is 0, so the first row is found, and it is no held-out row's true neighbour.
    assert not NewRecall(Analysis(data, settings, folds=folds)).run().values.any()


@pytest.mark.parametrize("limit", [10**6, 7 * 10**6])
def test_a_cap_changes_no_sample(limit, monkeypatch):
    """The first limit samples, and the second just does not. Both lie between two widths."""
    monkeypatch.setattr(work, "WORK_LIMIT", limit)
    monkeypatch.setattr(work, "SAMPLED_PAIRS", 5_000)
    monkeypatch.setattr(neighbors, "MOST_RANKED_CELLS", limit // 300)
    monkeypatch.setattr(analysis_module, "MOST_HELD_CELLS", 0)
    rows, labels = blobs(1200, 8)
    data = Dataset(np.c_[rows, rows], labels)
    capped, whole = (Analysis(data, Settings(), max_k=max_k) for max_k in (1, None))
    assert Shrinkage(capped).run()["exact"][0] == (limit > 10**6)
    assert_is_the_start(capped, whole)


@pytest.mark.parametrize("name", ["tall", "wide", "one left"])
def test_example_pairs_are_those_of_the_whole_list(name):
    capped, whole = analysis_of(name).projected, analysis_of(name, max_k=None).projected
    assert_frame_equal(sampled_pairs(capped, MAX_K, 0), sampled_pairs(whole, MAX_K, 0))
    assert_frame_equal(collapsed_pairs(capped, None, 0), collapsed_pairs(whole, None, 0))
    pca = fit_pca(TABLES[name])
    for k in 1, MAX_K:
        first = pca.first(k)
        assert shown_k(first.eigenvalues, first.residual_variance) == min(
            k, shown_k(pca.eigenvalues)
        )


@pytest.mark.parametrize("measure", [Shrinkage, Neighbors])
def test_shards_and_threads_change_no_digit(measure):
    data = Dataset(*blobs(300, 9))
    one, two = (measure(Analysis(data, Settings(), "raw", n, max_k=4)) for n in (1, 2))
    results = one.run(), two.total([two.part(Shard(index, 3)) for index in range(3)])
    whole, joined = (getattr(result, "table", result) for result in results)
    assert joined.equals(whole)


@pytest.mark.parametrize("max_k", [7, 50])
def test_a_cap_that_reaches_the_rank_changes_nothing(max_k):
    capped, whole = analysis_of("tall", max_k=max_k), analysis_of("tall", max_k=None)
    assert all(map(lambda a, b: a.equals(b), curves(capped), curves(whole)))
    assert recall_goal(capped).answer == recall_goal(whole).answer


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("name", ["tall", "wide", "gaps"])
def test_every_capped_table_is_the_start_of_the_whole(name, continuous):
    rows = TABLES[name]
    target = np.nansum(rows[:, :3], axis=1) if continuous else y[: len(rows)]
    keys = {"missing": "median", "cv": {"folds": 3, "repeats": 1}, "classifiers": SOME_MODELS}
    capped, whole = (analyze(rows, target, max_k=k, **keys) for k in (MAX_K, None))
    for table in "accuracy", "regression", "methods", "spectrum":
        start = whole.tables[table].query("k <= @MAX_K").reset_index(drop=True)
        # The error of R² has an allowance from the best score among the listed ks.
        tables = (
            each.drop(columns="r2_se", errors="ignore") for each in (capped.tables[table], start)
        )
        assert_frame_equal(*tables, rtol=1e-7, atol=1e-10)
    assert capped.tables["theorems"]["holds"].all()
    assert_frame_equal(capped.tables["plane"], whole.tables["plane"])


@pytest.fixture(scope="module")
def digits():
    return load_digits(return_X_y=True)


@pytest.mark.parametrize("aim", ["accuracy", "recall", "shrinkage"])
def test_a_goal_within_the_cap_gets_the_k_that_it_gets_without(digits, aim):
    keys = {"aim": aim, "scalings": "raw", "classifiers": "knn"}
    whole = analyze(*digits, **keys)
    for max_k in whole.k, whole.k + 5:
        capped = analyze(*digits, max_k=max_k, **keys)
        assert (capped.k, capped.certified, capped.use_pca) == (whole.k, True, True)
    short = analyze(*digits, max_k=whole.k - 1, **keys)
    assert (short.k, short.certified, short.use_pca) == (whole.k - 1, False, False)
    assert f"met within the cap of {whole.k - 1} components." in short.sentence


@pytest.mark.parametrize("model", ["knn", "lda", "naive_bayes", "svm"])
def test_a_cap_is_scored_against_the_columns_and_not_its_own_last_k(digits, model):
    X, labels = (each[:600] for each in digits)
    references = {"knn": KNeighborsClassifier(), "lda": LinearDiscriminantAnalysis()}
    references |= {"naive_bayes": GaussianNB(), "svm": SVC(gamma=1 / X.var(axis=0).sum())}
    result = analyze(
        X, labels, max_k=3, classifiers=model, cv=KFold(3), scalings="raw", order="none"
    )
    on_columns = cross_val_score(references[model], X, labels, cv=KFold(3)).mean()
    assert result.answer["costs"]["score_on_columns"] == pytest.approx(on_columns, abs=0.004)
    assert (result.answer["max_k"], result.answer["rank"]) == (3, np.linalg.matrix_rank(X - X[0]))
    assert not result.certified
    with pytest.raises(InputError, match="k = 4 is beyond `max_k`"):
        result.transform(X, k=4)


def test_budget_pca_passes_the_columns_through_rather_than_miss_its_budget(digits):
    X, _ = digits
    for budgets in {"max_shrinkage": 0.05}, {"max_shrinkage": 0.9, "min_recall": 0.9}:
        pca = BudgetPCA(**budgets, max_k=8).fit(X)
        assert (pca.certified_, pca.use_pca_) == (False, False)
        assert pca.sentence_.startswith("Do not reduce")
        assert_array_equal(pca.transform(X), X)
    within = BudgetPCA(max_k=45).fit(X)
    assert within.n_components_ == BudgetPCA().fit(X).n_components_
    expected = PCA(within.n_components_).fit(X).explained_variance_ratio_
    assert_allclose(within.explained_variance_ratio_, expected)


def test_no_index_takes_more_components_than_the_cap():
    vectors = rng(0).normal(size=(300, 12)) @ rng(1).normal(size=(12, 40))
    capped, whole = (
        analyze(vectors, metric="cosine", scalings="raw", max_k=k).tables["search"]
        for k in (6, None)
    )
    assert capped.query("pca")["k"].max() == 6
    keys = ["pca", "k", "precision", "rescored", "rotation", "centred", "factory"]
    both = capped.merge(whole, on=keys)
    assert len(both) >= 70
    # Round-off may move a dimension's greatest value from the last code to the one before.
    np.testing.assert_allclose(both["recall_x"], both["recall_y"], atol=0.003)


def test_a_cap_must_leave_a_component():
    with pytest.raises(InputError, match="`max_k` is 0"):
        analysis_of("tall", max_k=0)

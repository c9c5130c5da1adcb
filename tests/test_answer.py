"""The recommended k. `make calibrate` measures its promise at length; these are its rules."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from support import blobs, rng, rotation

from pcashrink import BudgetPCA, InputError, choose_k, shrinkage_curve
from pcashrink.certify.auto_scaling import choose_scaling
from pcashrink.certify.recommend import Losses, recommend
from pcashrink.config.settings import Settings
from pcashrink.core.analysis import Analysis
from pcashrink.core.dataset import Dataset
from pcashrink.kernels import work
from pcashrink.measures.new_rows import NewRecall


def goal(name, *arguments, **settings):
    return choose_k(*arguments, scaling="raw", **settings).set_index("rule").loc[name]


def answer_for(measured, error, tolerance=0.01):
    ks = np.arange(1, len(measured) + 1)
    errors = np.broadcast_to(error, len(ks))
    losses = Losses.from_errors(len(ks) + 1, len(ks) + 1, ks, np.array(measured), errors)
    return recommend(losses, tolerance)


def decaying(rows, seed, columns=12):
    random, order = rng(seed), np.arange(1, columns + 1)
    latent = random.normal(size=(rows, columns))
    y = latent @ order**-1.5 + 0.2 * random.normal(size=rows) > 0
    return latent / order @ rotation(columns, 0), y.astype(int)


def test_the_rule_steps_down_and_stops_at_the_first_failure():
    assert answer_for([0.2, 0.005, 0.009, 0.005, 0.005], 0.002).k == 4
    assert answer_for([0.2, 0.007, 0.005, 0.005, 0.005], 0.002).k == 3


def test_a_k_that_passes_by_a_wide_margin_is_not_blocked_by_noise_above_it():
    assert answer_for([0.2, 0.005, 0.0, 0.0, 0.009], 0.002).k == 2


def test_too_few_rows_give_the_rank_and_a_fallback_with_a_wider_bound():
    answer = answer_for([0.2, 0.008, 0.02, 0.0], 0.01)
    assert (answer.k, answer.certified, answer.all_needed) == (5, False, False)
    assert (answer.fallback.k, answer.fallback.loss) == (2, pytest.approx(0.038))
    assert answer_for([0.5, 0.4], 0.01).all_needed


def test_a_small_table_gets_a_sentence_that_helps():
    fitted = BudgetPCA(max_accuracy_loss=0.01, scaling="auto").fit(*load_wine(return_X_y=True))
    assert (fitted.n_components_, fitted.certified_) == (13, False)
    assert fitted.fallback_["k"] <= 10
    assert fitted.fallback_["loss"] < 0.06
    assert "178 rows are too few" in fitted.sentence_
    assert f"keep {fitted.fallback_['k']}. With 95% confidence" in fitted.sentence_


def test_the_promises_hold_on_fresh_rows_and_are_not_timid():
    fresh, fresh_y = decaying(6000, seed=100)
    misses, ratios = np.zeros(3), []
    for seed in range(12):
        X, y = decaying(1500, seed)
        choices = choose_k(X, y, scaling="raw", classifiers=["lda"], random_state=seed)
        k = choices["k"][:3].to_numpy(int)
        pca = PCA().fit(X)
        known, new = pca.transform(X), pca.transform(fresh)
        fits = (LinearDiscriminantAnalysis().fit(known[:, :n], y) for n in range(1, 13))
        accuracy = np.array([fit.score(new[:, : fit.n_features_in_], fresh_y) for fit in fits])
        true, found = (cdist(new[:500, :n], known[:, :n]).argsort()[:, :10] for n in (12, k[1]))
        recall = np.mean((true[:, :, None] == found[:, None]).any(axis=2))
        shrinkage = np.quantile(1 - pdist(new[:700, : k[2]]) / pdist(new[:700]), 0.95)
        misses += accuracy[-1] - accuracy[k[0] - 1] > 0.01, recall < 0.9, shrinkage > 0.05
        ratios.append(k[0] / (np.argmax(accuracy >= accuracy[-1] - 0.01) + 1))
    assert misses.max() <= 1
    assert np.median(ratios) <= 2  # a slow decay, which is the hardest case


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("columns", [6, 90])
def test_held_out_recall_agrees_with_brute_force(columns, grouped):
    X, groups = rng(0).normal(size=(60, columns)), np.arange(60) // (3 if grouped else 1)
    analysis = Analysis(Dataset(X, groups=groups if grouped else None), Settings(neighbors=4))
    kept = []
    for fold in map(analysis.fold, range(5)):
        left_out = 1e9 * (groups[fold.test, None] == groups)
        spaces = X, PCA(3, svd_solver="full").fit(X[fold.train]).transform(X)
        true, found = ((cdist(s[fold.test], s) + left_out).argsort()[:, :4] for s in spaces)
        kept.extend((true[:, :, None] == found[:, None]).any(axis=2).ravel())
    assert NewRecall(analysis).run().values[2] == pytest.approx(np.mean(kept))


def test_a_rare_level_that_a_fold_lacks_does_not_flatter_the_goals():
    """Each level that occurs once adds a component, ahead of the last one that pairs need."""
    common = rng(0).normal(size=(3000, 4)) @ np.linalg.cholesky(0.2 * np.eye(4) + 0.8).T
    echoes = np.tile(common, 2) + 0.01 * rng(1).normal(size=(3000, 8))
    X, fresh = np.split(np.c_[common, echoes, np.eye(3000, 10)], [1000])
    two_in_each_fold = PredefinedSplit(np.arange(1000) % 5)
    fitted = BudgetPCA(max_shrinkage=0.05, scaling="standardized", cv=two_in_each_fold).fit(X)
    assert fitted.certified_
    kept = pdist(fitted.transform(fresh[:500])) / pdist(fresh[:500] / fitted.scale_)
    assert np.quantile(1 - kept, 0.95) < 0.05


def test_queries_of_another_kind_need_their_own_k():
    X, queries = decaying(2000, 0)[0], rng(1).normal(size=(400, 12)) / 2
    assert goal("recall", X, queries=queries)["k"] > goal("recall", X)["k"]
    with pytest.raises(InputError, match=r"queries has shape \(400, 11\)"):
        choose_k(X, queries=queries[:, 1:])


def rare_class(rows, rare, hidden):
    """Two common classes in the first component, and a rare one there or in the last."""
    y = np.arange(rows) % 2
    y[:rare] = 2
    X = rng(0).normal(size=(rows, 8)) * [3, 2, 2, 2, 2, 2, 2, 0.02]
    X[:, 0] += 20 * (y == 1) - (0 if hidden else 20) * (y == 2)
    X[:, -1] += hidden * (y == 2)
    return X, y


@pytest.mark.parametrize("rows", [1000, 4000])
def test_a_rare_class_is_not_sacrificed(rows):
    assert goal("accuracy", *rare_class(rows, rows // 200, hidden=True))["k"] == 8


def test_a_class_that_only_a_rival_finds_is_kept_too():
    X, y = rare_class(3000, 15, hidden=True)
    X[:, 1] += (
        12 * np.sign(X[:, 1]) * (y == 1)
    )  # a small edge for 5-NN, which misses the rare class
    X[:, 0] -= 9 * (y == 1)
    row = goal("accuracy", X, y, classifiers=["knn", "lda"], max_accuracy_loss=0.04)
    assert (row["classifier"], row["k"]) == ("knn", 8)


def test_shrinkage_that_only_just_meets_the_goal_has_no_margin_to_be_certified():
    X = decaying(200, 0)[0]
    row = goal("shrinkage", X, max_shrinkage=0.1)
    just_met = np.quantile(1 - pdist(PCA(row["k"]).fit_transform(X)) / pdist(X), 0.97)
    assert goal("shrinkage", X, max_shrinkage=just_met)["k"] > row["k"]


def test_a_rare_class_is_asked_for_no_certificate():
    row = goal("accuracy", *rare_class(2000, 10, hidden=False))
    assert (row["k"], row["certified"]) == (1, True)


def test_a_rare_class_is_topped_up_when_only_a_sample_is_predicted(monkeypatch):
    monkeypatch.setattr(work, "WORK_LIMIT", 0)
    monkeypatch.setattr(work, "SAMPLED_PAIRS", 1000)
    X, y = rare_class(20_000, 20, hidden=True)
    X[:, -1] += 6 * (y == 2)
    assert goal("accuracy", X, y, classifiers=["knn"])["k"] == 8


@pytest.mark.parametrize("seed", range(3))
def test_where_fewer_components_predict_better_the_best_k_is_the_reference(seed):
    random = rng(seed)
    factors = random.normal(size=(2120, 6))
    X = factors @ random.normal(size=(6, 110)) + 0.5 * random.normal(size=(2120, 110))
    y = factors.sum(axis=1) + 0.5 * random.normal(size=2120)
    row = goal("accuracy", X[:120], y[:120])
    assert (row["classifier"], row["certified"]) == ("linear", True)
    assert 6 <= row["k"] <= row["reference_k"] < 40
    model = make_pipeline(PCA(row["k"]), LinearRegression()).fit(X[:120], y[:120])
    assert model.score(X[120:], y[120:]) > 0.94


def test_a_refitted_classifier_is_followed_if_it_is_the_best():
    X, y = decaying(500, 0, columns=5)
    assert goal("accuracy", X, y, classifiers=["knn", "logistic"])["classifier"] == "logistic"


def test_a_users_model_is_refitted_only_where_the_search_needs_it():
    class Counted(LinearDiscriminantAnalysis):
        def fit(self, X, y):
            widths.append(X.shape[1])
            return super().fit(X, y)

    widths, (X, y) = [], blobs(1500, 5, classes=4)
    X = np.c_[X * 10, rng(1).normal(size=(1500, 55)) / 100]
    settings = {"cv": 3, "max_accuracy_loss": 0.04}
    own = goal("accuracy", X, y, classifiers=[Counted()], **settings)
    assert own["k"] == goal("accuracy", X, y, classifiers=["lda"], **settings)["k"] <= 5
    on_the_columns = 3
    assert len(widths) - on_the_columns == 3 * len(set(widths)) <= 3 * 8


def test_scoring_decides_what_may_be_lost():
    y = (np.arange(4000) % 12 == 0).astype(int)
    X = rng(0).normal(size=(4000, 2)) * [10, 1] + np.outer(y, [3, 0.7])
    assert goal("accuracy", X, y, classifiers=["lda"], scoring="accuracy")["k"] == 1
    assert goal("accuracy", X, y, classifiers=["lda"], scoring="roc_auc")["k"] == 2


def spectra():
    peaks = np.exp(-((np.arange(200) - np.array([[40], [90], [150]])) ** 2) / 50)
    return rng(0).random((80, 3)) @ peaks + 1e-4 * rng(1).normal(size=(80, 200))


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (rng(0).normal([44, 17, 200, 4200], [5, 2, 14, 800], (300, 4)), "standardized"),
        (load_wine().data, "standardized"),
        (load_breast_cancer().data, "standardized"),
        (load_digits().data, "raw"),
        (rng(0).normal(size=(500, 384)) / np.arange(1, 385) ** 0.5, "raw"),
        (spectra(), "raw"),
    ],
)
def test_the_scaling_follows_the_units(X, expected):
    assert shrinkage_curve(X, scaling="auto")["scaling"][0] == expected
    assert shrinkage_curve(X, scaling="auto", metric="cosine")["scaling"][0] == "raw"
    assert choose_scaling(Dataset(X), "cosine", ["standardized"])[0] == "standardized"

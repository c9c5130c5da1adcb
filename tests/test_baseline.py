"""What an answer is set against: the right score, the user's own columns, and chance."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from support import rng

from pcashrink import BudgetPCA, analyze, choose_k
from pcashrink.certify import boosting
from pcashrink.config.catalog import QUICK_BOOSTING
from pcashrink.core.scoring import default_scoring
from pcashrink.core.tails import extreme_share


def related_columns(rows, columns=12, seed=0):
    random = rng(seed)
    shared = random.normal(size=(rows, 3)) @ rng(99).normal(size=(3, columns))
    return random.normal(size=(rows, columns)) + 0.6 * shared


def exclusive_or(rows=1_000):
    X = related_columns(rows)
    return X, (X[:, 0] * X[:, 1] > 0).astype(int)


def rare_class(rows, seed=0):
    """The rare class shows in the smallest components, and never enough to be the likelier."""
    X = rng(seed).normal(size=(rows, 8)) * 0.8 ** np.arange(8)
    risk = X[:, 5] / X[:, 5].std() + 1.5 * rng(seed + 1).normal(size=rows)
    return X, (risk > np.quantile(risk, 0.94)).astype(int)


@pytest.mark.parametrize(
    ("counts", "scoring"),
    [
        ([500, 500], "accuracy"),
        ([357, 212], "accuracy"),
        ([200, 100], "accuracy"),
        ([700, 300], "roc_auc"),
        ([990, 10], "roc_auc"),
        ([480, 480, 40], "roc_auc"),
        ([300, 300, 300, 1], "accuracy"),
        ([900, 90, 2], "roc_auc"),
    ],
)
def test_the_default_score_follows_the_classes_shares(counts, scoring):
    assert default_scoring(np.repeat(np.arange(len(counts)), counts)) == scoring


def test_a_rare_class_keeps_its_auc():
    (X, y), (fresh, fresh_y) = rare_class(3_000), rare_class(20_000, seed=5)
    result = analyze(X, y, scalings="raw")
    assert result.answer["scoring"] == "roc_auc"
    assert "ROC AUC" in result.sentence
    fitted = BudgetPCA(max_accuracy_loss=0.01, scaling="raw").fit(X, y)
    assert fitted.n_components_ == result.k >= 6
    auc = [
        cross_val_score(LogisticRegression(), rows, fresh_y, scoring="roc_auc").mean()
        for rows in (fresh, result.transform(fresh))
    ]
    assert auc[0] - auc[1] < 0.01
    assert analyze(X, y, scoring="accuracy").answer["scoring"] == "accuracy"


def test_a_model_that_only_predicts_serves_a_rare_class_by_default():
    class Centroid(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.inner_ = NearestCentroid().fit(X, y)
            self.classes_ = self.inner_.classes_
            return self

        def predict(self, X):
            return self.inner_.predict(X)

    X, y = rare_class(1_000)
    X[:, 0] += 2 * y
    choice = choose_k(X, y, classifiers=[Centroid()], cv=KFold(2), scaling="raw").iloc[0]
    balanced = cross_val_score(Centroid(), X, y, cv=KFold(2), scoring="balanced_accuracy").mean()
    assert choice["score"] == pytest.approx(balanced, abs=0.02)


@pytest.mark.parametrize("model", ["boosted_trees", DecisionTreeClassifier(random_state=0)])
def test_where_no_k_matches_the_columns_the_answer_is_no_pca(model):
    X, y = exclusive_or()
    settings = {"classifiers": ["lda", model], "cv": 3}
    result = analyze(X, y, **settings)
    assert (result.use_pca, result.certified, result.k) == (False, False, 12)
    assert result.sentence.startswith("Do not use PCA")
    assert result.answer["costs"]["score_on_columns"] > result.answer["costs"]["score"] + 0.15
    assert not choose_k(X, y, **settings).iloc[0]["use_pca"]


@pytest.mark.parametrize("budgets", [{}, {"min_recall": 0.5}])
def test_budget_pca_then_passes_the_columns_through(budgets):
    X, y = exclusive_or()
    frame = pd.DataFrame(X * np.arange(1, 13) + 5).add_prefix("x")
    tree = DecisionTreeClassifier(random_state=0)
    fitted = BudgetPCA(max_accuracy_loss=0.01, classifiers=[tree], cv=3, **budgets).fit(frame, y)
    assert (fitted.use_pca_, fitted.certified_, fitted.n_components_) == (False, False, 12)
    assert fitted.sentence_.startswith("Do not use PCA")
    assert np.array_equal(fitted.transform(frame), frame)
    assert np.array_equal(fitted.inverse_transform(fitted.transform(frame)), frame)
    pd.testing.assert_frame_equal(fitted.set_output(transform="pandas").transform(frame), frame)


def test_trees_are_certified_where_the_components_serve_them():
    X = rng(0).normal(size=(1_500, 1)) + 0.3 * rng(1).normal(size=(1_500, 10))
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    result = analyze(X, X.sum(axis=1) > 0, classifiers=[tree], cv=3)
    assert (result.k, result.certified, result.use_pca) == (1, True, True)


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
@pytest.mark.parametrize(
    ("rows", "columns", "gaps"), [(400, 6, False), (400, 6, True), (60, 90, False)]
)
def test_naive_bayes_on_the_columns_is_scikit_learns(rows, columns, gaps, scoring):
    y = np.arange(rows) % 2
    X = (rng(0).normal(size=(rows, columns)) + 0.8 * y[:, None]) * np.geomspace(1, 50, columns) + 3
    X[::9, 1] = np.nan if gaps else X[::9, 1]
    keys = {"classifiers": "naive_bayes", "cv": KFold(5), "missing": "median", "scoring": scoring}
    ours = analyze(X, y, **keys).answer["costs"]["score_on_columns"]
    model = make_pipeline(SimpleImputer(strategy="median"), GaussianNB())
    assert ours == pytest.approx(cross_val_score(model, X, y, cv=KFold(5), scoring=scoring).mean())


def test_a_model_that_no_rotation_changes_never_gets_no_pca():
    result = analyze(*load_wine(return_X_y=True))
    assert (result.k, result.use_pca) == (13, True)
    assert result.answer["costs"]["score_on_columns"] == result.answer["costs"]["score"]


def test_the_booster_tells_of_a_clear_loss():
    X, y = exclusive_or()
    result = analyze(X, y, cv=KFold(4), scalings="raw")
    trees, booster = (
        result.answer["boosted_trees"],
        HistGradientBoostingClassifier(**QUICK_BOOSTING),
    )
    assert trees["on_columns"] == pytest.approx(cross_val_score(booster, X, y, cv=KFold(4)).mean())
    assert trees["clear_loss"]
    assert trees["at_k"] < trees["on_columns"] - 0.15
    assert (
        f"Boosted trees do clearly better with no PCA. Their accuracy is {trees['on_columns']:.1%}"
        in result.sentence
    )


def test_the_booster_is_silent_where_the_components_serve_it():
    X = related_columns(600)
    y = X.sum(axis=1) + rng(5).normal(size=600)
    result = analyze(X, y, cv=KFold(4))
    booster = HistGradientBoostingRegressor(**QUICK_BOOSTING)
    expected = r2_score(y, cross_val_predict(booster, X, y, cv=KFold(4)))
    assert result.answer["boosted_trees"]["on_columns"] == pytest.approx(expected, abs=0.01)
    assert not result.answer["boosted_trees"]["clear_loss"]
    assert "trees" not in result.sentence
    assert analyze(X).answer["boosted_trees"] is None


def test_choose_k_and_budget_pca_run_no_booster(monkeypatch):
    monkeypatch.setattr(boosting, "models_for", None)
    X, y = exclusive_or(300)
    assert choose_k(X, y)["k"][0] == BudgetPCA(max_accuracy_loss=0.01).fit(X, y).n_components_
    with pytest.raises(TypeError):
        _ = analyze(X, y).sentence


@pytest.mark.parametrize("kind", ["classes", "rare", "numbers"])
def test_nothing_is_certified_for_a_target_that_nothing_predicts(kind):
    for seed in range(4):
        noise = rng(100 + seed).normal(size=1_000)
        y = {"classes": noise > 0, "rare": noise > 1.4, "numbers": noise}[kind]
        fitted = BudgetPCA(max_accuracy_loss=0.01).fit(related_columns(1_000, seed=seed), y)
        assert (fitted.informative_, fitted.certified_, fitted.fallback_) == (False, False, None)
        assert fitted.n_components_ == 12
        assert "no model clearly beats guessing" in fitted.sentence_


def test_a_target_that_only_trees_predict_is_informative_and_not_certified():
    result = analyze(*exclusive_or(), classifiers="lda")
    assert (result.answer["informative"], result.certified) == (True, False)
    assert "Boosted trees do clearly better" in result.sentence


def test_a_certified_k_has_a_fallback_if_that_is_much_smaller():
    found = 0
    for seed in range(8):
        X = rng(seed).normal(size=(500, 20)) * 0.93 ** np.arange(20)
        result = analyze(X, X[:, 0] + X[:, 1] + rng(50 + seed).normal(size=500) > 0, scalings="raw")
        choice = result.tables["choices"].iloc[0]
        curve = result.tables["accuracy"].query("classifier == @choice.classifier")
        guess = curve.loc[curve["accuracy"] >= choice["goal"] - 1e-12, "k"].min()
        if result.certified:
            fallback = result.answer["fallback"]
            assert (fallback and fallback["k"]) == (guess if guess <= 0.75 * result.k else None)
            found += fallback is not None
            assert fallback is None or f"keep {fallback['k']}." in result.sentence
    assert found >= 2


def test_an_overfitted_regression_is_never_the_mark():
    """Each spectrum has its own noise, so a few of them throw least squares far off."""
    axis, random = np.linspace(0, 1, 100), rng(0)
    peaks = np.exp(-(((axis - random.random((8, 1))) / 0.15) ** 2))
    amounts = random.lognormal(0, 0.4, size=(200, 8))
    X = amounts @ peaks + 0.002 * random.normal(size=(200, 100)) * random.lognormal(0, 1, (200, 1))
    y = amounts[:, 0] + 0.05 * random.normal(size=200)
    assert max(analyze(X, y, seed=seed, classifiers="lda").k for seed in range(6)) <= 20


def test_heavy_tails_widen_the_interval_and_light_ones_do_not():
    normal = rng(0).normal(size=(600, 10))
    assert extreme_share(np.c_[normal, normal[:, 0] > 2.5]) < 0.005
    squares = (np.exp(normal) - np.exp(normal).mean(axis=0)) ** 2
    expected = np.mean(squares.max(axis=0) / squares.sum(axis=0)) - 2 * np.log(600) / 600
    assert extreme_share(np.exp(normal)) == pytest.approx(expected)
    errors = []
    for X in normal, np.exp(normal):
        y = (X / X.std(axis=0)).sum(axis=1) + 2 * rng(1).normal(size=600)
        errors.append(analyze(X, y, classifiers="lda").tables["regression"]["r2_se"].iloc[-1])
    assert errors[1] > 2 * errors[0]


def test_levels_that_a_fold_lacks_do_not_flatter_a_k():
    """Each lone level adds a component to the whole table, ahead of the one that predicts."""
    random, rows = rng(0), 1_500
    shared, signal = random.normal(size=(2, rows))
    X = np.c_[shared + 0.6 * signal, shared - 0.6 * signal, np.eye(rows)[:, :20]]
    X = np.c_[X, random.normal(size=(rows, 1)) + 0.05 * random.normal(size=(rows, 4))]
    y = signal + 0.3 * random.normal(size=rows)
    result = analyze(X, y, scalings="standardized", classifiers="lda")
    scores = np.c_[result.transform(X), np.ones(rows)]
    assert r2_score(y, scores @ np.linalg.lstsq(scores, y)[0]) > 0.9


def test_the_booster_finds_its_column_among_thousands():
    X = rng(0).normal(size=(150, 1_100))
    X[:, :5] = 0
    trees = analyze(X, X[:, 700] > 0, cv=2).answer["boosted_trees"]
    assert trees["on_columns"] > 0.95
    assert trees["clear_loss"]


def test_classes_that_are_told_apart_are_informative_though_accuracy_is_low():
    y = np.repeat([0, 1, 2, 3], [330, 90, 90, 90])
    X = rng(0).normal(size=(600, 5))
    X[:, 0] += 1.2 * (y > 0)
    result = analyze(X, y, classifiers="knn")
    assert result.answer["costs"]["score"] < 0.55
    assert result.answer["informative"]


def test_a_rare_class_is_informative_under_the_accuracy_that_a_user_sets():
    result = analyze(*rare_class(3_000), scoring="accuracy", classifiers="lda", scalings="raw")
    assert (result.k, result.certified, result.answer["informative"]) == (1, True, True)
    assert "scoring to roc_auc" in result.sentence

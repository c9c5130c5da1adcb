import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import (
    KFold,
    RepeatedStratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import blobs, rng

from pcashrink import InputError, accuracy_curve, choose_k
from pcashrink.core import folds as fold_module
from pcashrink.core.calibration import TRAINING_VARIANCE
from pcashrink.core.folds import assign_folds
from pcashrink.kernels import work

NESTED = {
    "knn": KNeighborsClassifier(),
    "lda": LinearDiscriminantAnalysis(),
    "naive_bayes": GaussianNB(),
}
REFITTED = {
    "logistic": LogisticRegression(max_iter=1000),
    "svm": SVC(),
    "random_forest": RandomForestClassifier(random_state=0),
}


def assert_agrees(X, y, name, estimator, scaling="raw", cv=5):
    for row in accuracy_curve(X, y, classifier=name, scaling=scaling, cv=cv).itertuples():
        scaler = StandardScaler(with_std=scaling == "standardized")
        predicted = cross_val_predict(make_pipeline(scaler, PCA(row.k), estimator), X, y, cv=cv)
        assert_allclose(row.accuracy, np.mean(predicted == y))
        assert_allclose(row.balanced_accuracy, balanced_accuracy_score(y, predicted))
        binomial = np.std(predicted == y, ddof=1) / np.sqrt(len(y))
        assert binomial < row.accuracy_se < 1.6 * binomial


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
@pytest.mark.parametrize("name", NESTED)
def test_nested_classifiers_agree_with_refitted_pipelines(name, scaling):
    X, y = blobs(1500, 5, classes=5)
    assert_agrees(X, np.minimum(y, 3), name, NESTED[name], scaling)


@pytest.mark.parametrize("name", REFITTED)
def test_refitted_classifiers_agree_with_pipelines(name):
    assert_agrees(*blobs(60, 2), name, REFITTED[name], cv=2)


def test_any_estimator_sees_the_real_labels_on_a_thinning_grid():
    X, y = blobs(90, 40)
    estimator = DummyClassifier(strategy="constant", constant="c")
    table = accuracy_curve(X, np.array(["b", "c", "c"])[y], classifier=estimator)
    assert table["k"].tolist() == [*range(1, 11), 13, 17, 22, 29, 38, 40]
    assert_allclose(table["accuracy"], 2 / 3)


def test_repeats_do_not_shrink_the_error_as_new_rows_would():
    X, y = blobs(200)
    repeated = RepeatedStratifiedKFold(n_repeats=9, random_state=0)
    once, often = (accuracy_curve(X, y, classifier="lda", cv=cv) for cv in (5, repeated))
    assert_allclose(often["accuracy_se"], once["accuracy_se"], rtol=0.2)
    assert often["scored_rows"][0] == 200


@pytest.mark.parametrize("name", NESTED)
def test_wide_data_and_threads(name):
    X, y = rng(0).normal(size=(20, 100)), np.arange(20) % 2
    table = accuracy_curve(X, y, classifier=name)
    assert table["k"].tolist() == list(range(1, 20))
    assert table.notna().all(axis=None)
    X, y = blobs(700)
    assert accuracy_curve(X, y, classifier=name, n_jobs=3).equals(
        accuracy_curve(X, y, classifier=name)
    )


def test_collinear_columns_add_no_component():
    X, y = load_iris(return_X_y=True)
    table = accuracy_curve(np.c_[X, X[:, 0] + X[:, 1], X[:, 2] - X[:, 3]], y, classifier="lda")
    assert len(table) == 4
    assert_allclose(table["accuracy"].iloc[-1], 0.98)


@pytest.mark.parametrize("name", NESTED)
def test_no_spread_within_a_class(name):
    table = accuracy_curve(np.tile([[2], [5]], (10, 1)), np.tile([0, 1], 10), classifier=name)
    assert table["accuracy"].tolist() == [1]


def test_a_class_rarer_than_the_folds_counts_and_is_named():
    y = np.repeat([0, 1, 2], [10, 10, 1])
    with pytest.warns(UserWarning, match="'2'"):
        table = accuracy_curve(rng(0).normal(size=(21, 2)) + 50 * y[:, None], y)
    assert_allclose(table["balanced_accuracy"], 2 / 3)


def test_pca_is_fitted_after_the_split():
    y, scores = np.arange(40) % 2, []
    for seed in range(30):
        X = rng(seed).normal(size=(40, 500))
        X[y == 1, :20] += 1
        scores.append(accuracy_curve(X, y)["accuracy"][4])
    assert np.mean(scores) == pytest.approx(0.64, abs=0.03)


def test_groups_stop_a_subject_from_predicting_itself():
    groups = np.repeat(np.arange(60), 8)
    X, y = rng(0).normal(size=(60, 4))[groups] + 0.01 * rng(1).normal(size=(480, 4)), groups % 2
    order = rng(2).permutation(480)
    assert accuracy_curve(X[order], y[order], duplicates="apart")["accuracy"].iloc[-1] > 0.99
    for cv in 5, None, np.int64(5):
        table = accuracy_curve(X[order], y[order], groups=groups[order], cv=cv)
        assert table["accuracy"].iloc[-1] < 0.7
    with pytest.warns(UserWarning, match="both sides of a split"):
        accuracy_curve(X[order], y[order], groups=groups[order], cv=KFold())


def test_copies_of_a_row_do_not_predict_each_other():
    copies = rng(0).permutation(np.repeat(np.arange(150), 5))
    X, y = rng(1).normal(size=(150, 6))[copies], copies % 2
    assert accuracy_curve(X, y)["accuracy"].max() < 0.62
    assert accuracy_curve(X, y, duplicates="apart")["accuracy"].min() > 0.8
    assert choose_k(X, y, scaling="raw")["accuracy"].max() < 0.62


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", [*NESTED, "logistic"])
def test_roc_auc_agrees_with_scikit_learn(name, classes):
    X, y = blobs(150, 4, classes)
    table = accuracy_curve(X, y, classifier=name, scoring="roc_auc")
    for row in table.itertuples():
        pipeline = make_pipeline(PCA(row.k), (NESTED | REFITTED)[name])
        assert_allclose(row.roc_auc, cross_val_score(pipeline, X, y, scoring="roc_auc_ovr").mean())


def test_the_error_of_roc_auc_is_delongs():
    X, y = blobs(1000, 1, 2, seed=3)
    row = accuracy_curve(X, y, classifier="lda", scoring="roc_auc").iloc[0]
    wins = X[y == 1] > X[y == 0].T
    delong = np.sqrt((wins.mean(axis=0).var() + wins.mean(axis=1).var()) / 500)
    assert row["roc_auc_se"] == pytest.approx(np.sqrt(TRAINING_VARIANCE) * delong, rel=0.06)


def test_a_regressor_is_no_classifier():
    X, y = blobs()
    with pytest.raises(InputError, match="Ridge is a regressor"):
        accuracy_curve(X, y, classifier=Ridge())
    with pytest.raises(InputError, match="Ridge is a regressor"):
        choose_k(X, y, classifiers=[Ridge()])


@pytest.mark.parametrize(("grouped", "most_placed"), [(False, 100), (True, 100), (True, 99)])
def test_folds_are_stratified_and_differ_between_repeats(grouped, most_placed, monkeypatch):
    monkeypatch.setattr(fold_module, "MOST_PLACED_GROUPS", most_placed)
    groups = np.repeat(np.arange(100), 3)
    y = (groups % 5 == 0).astype(int)
    folds = assign_folds(300, y, groups if grouped else None, 5, 2, seed=0)
    for fold_of in folds:
        assert np.bincount(fold_of).tolist() == [60] * 5
        assert np.bincount(fold_of[y == 1]).tolist() == [12] * 5
        assert (np.ptp(fold_of.reshape(100, 3), axis=1) == 0).all() == grouped
    assert (folds[0] != folds[1]).any()


def test_beyond_the_limit_only_knn_samples_rows(monkeypatch):
    monkeypatch.setattr(work, "WORK_LIMIT", 0)
    X, y = blobs(3000, 3)
    sampled, exact = accuracy_curve(X, y), accuracy_curve(X, y, exact=True)
    assert (sampled["scored_rows"][0], sampled["exact"][0]) == (1000, False)
    assert (abs(sampled["accuracy"] - exact["accuracy"]) < 3 * sampled["accuracy_se"]).all()
    assert accuracy_curve(X, y, classifier="lda")["scored_rows"][0] == 3000
    # These rows are pooled into fewer units, which must leave the error as it is.
    binomial = np.sqrt(exact["accuracy"] * (1 - exact["accuracy"]) / 3000)
    assert_allclose(exact["accuracy_se"], np.sqrt(TRAINING_VARIANCE) * binomial, rtol=0.08)


@pytest.mark.parametrize(
    ("y", "message"),
    [([0.1, 0.5, 0.7, 2], "continuous"), ([1] * 4, "one class"), (["a", None, "b", "a"], "row 1")],
)
def test_bad_labels(y, message):
    with pytest.raises(InputError, match=message):
        accuracy_curve(blobs(4)[0], y)

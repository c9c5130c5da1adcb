import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from support import blobs, rng

from pcashrink import choose_k
from pcashrink.certify import classic_rules
from pcashrink.io.sources.builtin import control

GOALS = ["accuracy", "recall", "shrinkage"]


def choices(*arguments, scaling="raw", **settings):
    return choose_k(*arguments, scaling=scaling, **settings).set_index("rule")


def control_choices(name, scaling):
    table, labels, _ = control(name, seed=0)
    return choices(table.frame, labels, scaling=scaling)


def test_breast_cancer_gives_the_known_answers():
    table = choices(*load_breast_cancer(return_X_y=True), scaling="standardized")
    known = {
        "parallel_analysis": 5,
        "kaiser": 6,
        "variance_95": 10,
        "gavish_donoho": 13,
        "minka": 29,
    }
    assert table["k"][list(known)].to_dict() == known
    assert table["recall"]["recall"] >= 0.9
    assert table["relative_p95"]["shrinkage"] < 0.05
    goals = table.loc[GOALS]
    assert ((goals["score_low"] < goals["score"]) & (goals["score"] < goals["score_high"])).all()


@pytest.mark.parametrize("seed", range(6))
def test_minka_agrees_with_scikit_learn(seed):
    X = rng(seed).normal(size=(80, 12)) * np.maximum(1, np.linspace(2 + seed / 2, 0, 12))
    assert choices(X)["k"]["minka"] == PCA("mle").fit(X).n_components_


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
def test_the_rules_find_the_factors_of_the_low_rank_control(scaling):
    rules = ["kaiser", "parallel_analysis", "gavish_donoho", "minka", "ppca_likelihood"]
    assert control_choices("low_rank", scaling)["k"][rules].tolist() == [3] * 5


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
def test_the_hidden_signal_is_kept(scaling):
    table = control_choices("hidden_signal", scaling)
    assert (table["k"]["accuracy"], table["accuracy"]["accuracy"]) == (8, 1)
    assert table["accuracy"]["variance_99"] < 0.6
    assert table["costs_accuracy"]["variance_99"]


def test_variance_is_not_signal():
    y = np.arange(200) % 2
    X = np.c_[100 * rng(0).normal(size=200), y + 0.05 * rng(1).normal(size=200)]
    table = choices(X, y)
    assert table["k"][["accuracy", "variance_99"]].tolist() == [2, 1]
    assert table["explained_variance"]["variance_99"] == pytest.approx(0.99997, abs=5e-6)
    assert table["accuracy"][["accuracy", "variance_99"]].tolist() == pytest.approx(
        [1, 0.5], abs=0.08
    )


def test_no_structure():
    table = choices(rng(0).normal(size=(500, 10)))
    assert table["k"]["parallel_analysis"] == 0
    assert "nothing stands out" in table["note"]["parallel_analysis"]
    assert "needs a target" in table["note"]["accuracy"]


@pytest.mark.parametrize("shape", [(8_000, 30), (40, 6_000)])
def test_rolled_columns_have_the_spectra_of_shuffled_ones(shape):
    X = rng(0).normal(size=(shape[0], 3)) @ rng(1).normal(size=(3, shape[1]))
    X += rng(2).normal(size=shape)
    columns = ((X - X.mean(axis=0)) / X.std(axis=0)).T
    rolled = list(map(classic_rules._roller(columns, seed=0), range(40)))
    shuffled = [rng(draw).permuted(columns, axis=1) for draw in range(40)]
    assert np.array_equal(np.sort(rolled[0], axis=1), np.sort(columns, axis=1))
    largest = ([np.linalg.norm(each, 2) for each in tables] for tables in (rolled, shuffled))
    assert ks_2samp(*largest).pvalue > 0.01
    assert choices(X, scaling="standardized")["k"]["parallel_analysis"] == 3


def test_the_spectral_rules_count_the_zeros_of_dependent_columns():
    levels = rng(0).integers(4, size=(300, 6))
    one_hot = np.hstack([np.eye(4)[column] for column in levels.T])
    mixed = np.c_[one_hot, rng(1).normal(size=(300, 6)) * np.linspace(0.5, 2, 6)]
    exact = rng(2).normal(size=(300, 3)) @ rng(3).normal(size=(3, 10))
    for X in mixed, exact:
        singular, beta = np.linalg.svd(X - X.mean(axis=0), compute_uv=False), X.shape[1] / 300
        omega = 0.56 * beta**3 - 0.95 * beta**2 + 1.82 * beta + 1.43
        k = choices(X)["k"]
        assert k["gavish_donoho"] == np.sum(singular > max(omega * np.median(singular), 1e-9))
        assert k["minka"] == PCA("mle", svd_solver="full").fit(X).n_components_
    assert k["gavish_donoho"] == k["minka"] == 3


def test_under_cosine_the_spectral_rules_still_measure_about_the_mean():
    X = control("low_rank", seed=0)[0].frame.to_numpy() + 30
    unit, rules = X / np.linalg.norm(X, axis=1, keepdims=True), ["kaiser", "gavish_donoho", "minka"]
    assert choices(X, metric="cosine")["k"][rules].equals(choices(unit)["k"][rules])


def test_a_cost_in_accuracy_is_judged_on_paired_rows():
    """The loss is within the error of either accuracy, but no row gains what others lose."""
    y = np.arange(1000) % 2
    X = np.c_[100 * rng(0).normal(size=1000) + 100 * y, np.zeros(1000)]
    X[:70, 1] = 2 * y[:70] - 1
    splits = list(KFold(5, shuffle=True, random_state=0).split(X))
    row = choices(X, y, classifiers=["lda"], cv=splits).loc["variance_99"]
    fewer, full = (
        cross_val_predict(make_pipeline(PCA(k), LinearDiscriminantAnalysis()), X, y, cv=splits) == y
        for k in (1, 2)
    )
    lost = full.astype(int) - fewer
    assert 2 * lost.std() < lost.mean() * np.sqrt(1000) < 2 * fewer.std()
    assert (row["k"], row["costs_accuracy"]) == (1, True)
    assert row["accuracy_loss"] == pytest.approx(lost.mean())


def test_rules_that_do_not_apply_say_why():
    wide = choices(rng(0).normal(size=(40, 100)))
    assert "as many rows" in wide["note"]["minka"]
    assert "no k meets the goal" in wide["note"]["shrinkage"]
    for table in choices(blobs()[0], metric="dot"), choices(blobs(3)[0], [0, 1, 0]):
        assert table["k"].isna().any()
        assert (table["note"][table["k"].isna()] != "").all()

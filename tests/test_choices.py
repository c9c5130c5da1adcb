import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from support import blobs, rng

from pcashrink import choose_k
from pcashrink.classify.folds import assign_folds
from pcashrink.data.builtin import control
from pcashrink.findings.classic_rules import minka
from pcashrink.projection.pca import fit_pca

GOALS = ["accuracy", "recall", "shrinkage"]


def choices(*arguments, **settings):
    return choose_k(*arguments, **settings).set_index("rule")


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
    # Chosen on a part of the rows, the goals hold on the whole table too.
    assert table["recall"]["recall"] >= 0.9
    assert table["relative_p95"]["shrinkage"] < 0.05
    goals = table.loc[GOALS]
    assert ((goals["score_low"] < goals["score"]) & (goals["score"] < goals["score_high"])).all()


@pytest.mark.parametrize("seed", range(6))
def test_minka_agrees_with_scikit_learn(seed):
    X = rng(seed).normal(size=(80, 12)) * np.maximum(1, np.linspace(2 + seed / 2, 0, 12))
    assert minka(fit_pca(X).eigenvalues, 80, 12).k == PCA("mle").fit(X).n_components_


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


def test_rows_set_aside_change_the_score_but_not_the_choice():
    X, y = blobs(400, 8)
    changed = X.copy()
    aside = assign_folds(400, y, None, 4, 1, seed=0)[0] == 0
    changed[aside] = 3 * rng(1).normal(size=(aside.sum(), 8))
    before, after = (choices(table, y).loc[GOALS] for table in (X, changed))
    assert before["k"].equals(after["k"])
    assert (after["score"] < before["score"]).all()


def test_rules_that_do_not_apply_say_why():
    wide = choices(rng(0).normal(size=(40, 100)))
    assert "as many rows" in wide["note"]["minka"]
    assert "no k meets the goal" in wide["note"]["shrinkage"]
    for table in choices(blobs()[0], metric="dot"), choices(blobs(3)[0], [0, 1, 0]):
        assert table["k"].isna().any()
        assert (table["note"][table["k"].isna()] != "").all()

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn import config_context
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import blobs, rng
from threadpoolctl import threadpool_info

from pcashrink import BudgetPCA, InputError, accuracy_curve, choose_k, regression_curve


@parametrize_with_checks(
    [BudgetPCA(), BudgetPCA(min_recall=0.9), BudgetPCA(max_accuracy_loss=0.01)]
)
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def test_gives_the_k_of_choose_k_and_meets_every_budget():
    X, y = load_digits(return_X_y=True)
    X, y = X[:900], y[:900]
    k = choose_k(X, y, max_accuracy_loss=0.02).set_index("rule")["k"]
    pipeline = make_pipeline(BudgetPCA(max_accuracy_loss=0.02), KNeighborsClassifier()).fit(X, y)
    assert (pipeline[0].n_components_, pipeline[0].certified_) == (k["accuracy"], True)
    k = choose_k(X, min_recall=0.8).set_index("rule")["k"]
    assert BudgetPCA(min_recall=0.8).fit(X).n_components_ == k["recall"] < k["shrinkage"]
    fitted = BudgetPCA(0.05, 0.8).fit(X)
    assert fitted.n_components_ == k["shrinkage"]
    reference = PCA(k["shrinkage"], svd_solver="full").fit(X)
    restored = reference.inverse_transform(reference.transform(X))
    assert_allclose(fitted.inverse_transform(fitted.transform(X)), restored, atol=1e-9)


def test_wide_data_is_judged_on_rows_that_it_was_not_fitted_to():
    X, fresh = np.split(rng(0).normal(size=(260, 500)), [60])
    fitted = BudgetPCA(max_shrinkage=0.05).fit(X)
    assert (fitted.n_components_, fitted.certified_) == (59, False)
    assert "Even all of them may miss the goal" in fitted.sentence_
    kept = pdist(fitted.transform(fresh)[:, : fitted.fallback_["k"]]) / pdist(fresh)
    assert 0.5 < np.quantile(1 - kept, 0.95) < fitted.fallback_["loss"] < 0.9


def test_an_accuracy_budget_needs_a_target():
    with pytest.raises(InputError, match="y is None"):
        BudgetPCA(max_accuracy_loss=0.01).fit(blobs()[0])


def test_works_in_a_pipeline_with_data_frames():
    X, y = load_wine(return_X_y=True, as_frame=True)
    step = BudgetPCA(scaling="standardized").set_output(transform="pandas")
    assert cross_val_score(make_pipeline(step, LogisticRegression()), X, y).mean() > 0.95
    assert step.fit_transform(X).columns[:2].tolist() == ["budgetpca0", "budgetpca1"]


def test_a_percentage_is_refused():
    with pytest.raises(InputError, match="max_shrinkage=5"):
        BudgetPCA(max_shrinkage=5).fit(blobs()[0])


def noisy_tail(rows):
    """Two strong columns carry the class. Sixty of noise hurt 5-NN, and hold the distances."""
    y = rng(0).integers(2, size=rows)
    signal = rng(1).normal(size=(rows, 2)) + 2.2 * y[:, None] * [1, -1]
    return np.c_[signal, 0.95 * rng(2).normal(size=(rows, 60))], y


@pytest.mark.parametrize("model", ["knn", KNeighborsClassifier()], ids=["nested", "refitted"])
def test_budgets_that_conflict_are_not_certified(model):
    X, y = noisy_tail(1200)
    accuracy = {"max_accuracy_loss": 0.01, "classifiers": [model]}
    few = BudgetPCA(**accuracy).fit(X, y).n_components_
    many = BudgetPCA(max_shrinkage=0.2).fit(X).n_components_
    scores = [
        cross_val_score(make_pipeline(PCA(k), KNeighborsClassifier()), X, y).mean()
        for k in (few, many)
    ]
    assert few < many < 62 and scores[0] - scores[1] > 0.02
    both = BudgetPCA(max_shrinkage=0.2, **accuracy).fit(X, y)
    assert (both.n_components_, both.certified_, both.fallback_) == (62, False, None)
    assert f"would keep {few} for accuracy and {many} for shrinkage" in both.sentence_
    relaxed = BudgetPCA(max_shrinkage=0.2, **accuracy | {"max_accuracy_loss": 0.15}).fit(X, y)
    assert (relaxed.n_components_, relaxed.certified_) == (many, True)
    assert "15 points of accuracy on new rows, and 95% of the distances" in relaxed.sentence_


@pytest.mark.parametrize("routing", [True, False])
def test_groups_reach_it_through_a_pipeline(routing):
    X, y = blobs()
    groups = np.arange(len(X)) // 4
    pipeline = make_pipeline(BudgetPCA(max_accuracy_loss=0), KNeighborsClassifier())
    with config_context(enable_metadata_routing=routing):
        given = {"groups" if routing else "budgetpca__groups": groups}
        fitted = [pipeline.fit(X, y, **given)]
        search = GridSearchCV(pipeline, {}, cv=GroupKFold(3))
        fitted.append(search.fit(X, y, **given | {"groups": groups}).best_estimator_)
    alone = BudgetPCA(max_accuracy_loss=0).fit(X, y, groups).sentence_
    assert "in 30 groups" in alone
    assert [each[0].sentence_ for each in fitted] == [alone, alone]


def test_a_model_that_cannot_be_fitted_at_a_small_k_only_rules_that_out():
    X = rng(0).normal(size=(400, 8)) * [9, 1, 1, 1, 1, 1, 1, 1]
    y = X[:, 0] + rng(1).normal(size=400)
    for needed in 2, 3:
        fitted = BudgetPCA(
            max_accuracy_loss=0.01, classifiers=[PLSRegression(needed, scale=False)], scaling="raw"
        ).fit(X, y)
        assert (fitted.n_components_, fitted.certified_) == (needed, True)
    curve = regression_curve(X, y, model=PLSRegression(2, scale=False)).set_index("k")
    predicted = cross_val_predict(make_pipeline(PCA(2), PLSRegression(2, scale=False)), X, y)
    assert curve.index[0] == 2
    assert_allclose(curve["r2"][2], r2_score(y, predicted))
    with pytest.raises(InputError, match="PLSRegression cannot be fitted to all 8 components"):
        choose_k(X, y, classifiers=[PLSRegression(9)])


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_the_same_for_a_classifier_whose_cost_elsewhere_is_unknown(scoring):
    X, y = load_digits(return_X_y=True)
    model = make_pipeline(PCA(3), LinearDiscriminantAnalysis())
    choices = choose_k(X[:600], y[:600], classifiers=[model], scoring=scoring).set_index("rule")
    assert choices["k"]["accuracy"] == 3
    unmeasured = choices["accuracy"].isna()
    assert unmeasured.any()
    assert choices["costs_accuracy"].isna().equals(unmeasured)


def test_calls_that_overlap_give_the_callers_blas_its_threads_back():
    """The first call ends while the second, which began under its limit, is still running."""
    first_is_in, second_is_in, first_is_out = Event(), Event(), Event()

    class Waiting(KFold):
        def split(self, *arrays):
            self.tell.set()
            assert self.wait.wait(60)
            return super().split(*arrays)

    def call(tell, wait):
        cv = Waiting(3)
        cv.tell, cv.wait = tell, wait
        accuracy_curve(*blobs(), classifier="lda", cv=cv)

    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    if (before := threads()) == {1}:
        pytest.skip("BLAS has one thread here anyway")
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(call, first_is_in, second_is_in)
        assert first_is_in.wait(60)
        second = pool.submit(call, second_is_in, first_is_out)
        first.result()
        first_is_out.set()
        second.result()
    assert threads() == before

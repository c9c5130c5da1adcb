import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import blobs, rng

from pcashrink import BudgetPCA, InputError, choose_k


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

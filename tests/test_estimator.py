import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import blobs

from pcashrink import BudgetPCA, InputError, neighbor_curve


@parametrize_with_checks([BudgetPCA(), BudgetPCA(min_recall=0.9)])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def test_picks_the_smallest_k_within_each_budget():
    X = blobs(200, 12)[0]
    fitted = BudgetPCA(max_shrinkage=0.1).fit(X)
    scores, k = fitted.transform(X), fitted.n_components_
    enough, too_few = (np.quantile(1 - pdist(scores[:, :n]) / pdist(X), 0.95) for n in (k, k - 1))
    assert enough <= 0.1 < too_few
    reference = PCA(k).fit(X)
    assert_allclose(
        fitted.inverse_transform(scores), reference.inverse_transform(reference.transform(X))
    )
    by_recall = neighbor_curve(X).query("recall >= 0.97")["k"].min()
    assert BudgetPCA(min_recall=0.97).fit(X).n_components_ == by_recall > k
    assert BudgetPCA(0.1, 0.97).fit(X).n_components_ == by_recall


def test_works_in_a_pipeline_with_data_frames():
    X, y = load_wine(return_X_y=True, as_frame=True)
    step = BudgetPCA(scaling="standardized").set_output(transform="pandas")
    assert cross_val_score(make_pipeline(step, LogisticRegression()), X, y).mean() > 0.95
    assert step.fit_transform(X).columns[:2].tolist() == ["budgetpca0", "budgetpca1"]


def test_a_percentage_is_refused():
    with pytest.raises(InputError, match="max_shrinkage=5"):
        BudgetPCA(max_shrinkage=5).fit(blobs()[0])

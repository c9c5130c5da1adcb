import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support import blobs, rng

from pcashrink.config.catalog import CLASSIFIERS
from pcashrink.config.settings import Settings
from pcashrink.core.analysis import Analysis, Folds
from pcashrink.core.dataset import Dataset
from pcashrink.core.folds import given_splits
from pcashrink.core.linalg import random_rotation
from pcashrink.measures.likelihood import Likelihood
from pcashrink.measures.methods import Methods
from pcashrink.measures.scorer import Scorer

X, y = blobs(200, 5)
X /= 10
SPLITS = list(KFold(4).split(X))


@pytest.fixture(scope="module")
def compared():
    data, settings = Dataset(X, y), Settings()
    analysis = Analysis(data, settings, folds=Folds(data, settings, given_splits(SPLITS, len(X))))
    methods, _ = Methods(analysis, Scorer(analysis, exact=False), CLASSIFIERS.values()).run()
    ppca = Likelihood(analysis).run()
    return methods.set_index(["method", "k"]), ppca.set_index("k")


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("method", ["pca", "whitened", "fisher"])
def test_accuracy_agrees_with_pipelines(compared, method, k):
    step = PCA(k, whiten=method == "whitened")
    step = LinearDiscriminantAnalysis(n_components=k) if method == "fisher" else step
    expected = cross_val_score(make_pipeline(step, KNeighborsClassifier()), X, y, cv=SPLITS)
    assert_allclose(compared[0]["accuracy"][method, k], expected.mean())


def test_shrinkage_is_measured_on_held_out_pairs(compared):
    lost = [pdist(X[b]) - pdist(PCA(2).fit(X[a]).transform(X[b])) for a, b in SPLITS]
    assert_allclose(compared[0]["mean_shrinkage"]["pca", 2], np.mean(lost))


def test_only_rescaling_lengthens_and_random_is_the_floor(compared):
    methods = compared[0]
    assert methods["lengthened"]["whitened", 5] > 0.5
    assert methods["lengthened"][["pca", "random"]].max() == 0
    assert (methods["mean_shrinkage"]["random"] > methods["mean_shrinkage"]["pca"])[:-1].all()
    assert methods.loc["fisher"].index.tolist() == [1, 2]


@pytest.mark.parametrize("k", range(1, 6))
def test_ppca_agrees_with_scikit_learn(compared, k):
    assert_allclose(compared[1]["log_likelihood"][k], cross_val_score(PCA(k), X, cv=SPLITS).mean())
    assert_allclose(compared[1]["noise_variance"][k], PCA(k).fit(X).noise_variance_)


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize(
    ("name", "model"), [("lda", LinearDiscriminantAnalysis()), ("naive_bayes", GaussianNB())]
)
def test_each_model_is_scored_on_the_random_axes_itself(compared, name, model, k):
    random, hits = rng(0), []
    for train, test in SPLITS:
        axes = PCA().fit(X[train]).components_.T @ random_rotation(5, random)[:, :k]
        hits.append(model.fit(X[train] @ axes, y[train]).score(X[test] @ axes, y[test]))
    assert_allclose(compared[0][f"{name}_accuracy"]["random", k], np.mean(hits))

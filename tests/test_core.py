"""Measures over the workflow's own folds, whole and in shards."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support import blobs

from pcashrink.config.catalog import CLASSIFIERS, models_for
from pcashrink.config.settings import CrossValidation, Settings
from pcashrink.core.analysis import Analysis
from pcashrink.core.dataset import Dataset
from pcashrink.core.measure import Shard
from pcashrink.measures.likelihood import Likelihood
from pcashrink.measures.methods import Methods
from pcashrink.measures.neighbors import Neighbors
from pcashrink.measures.predictions import Predictions, accuracy_table, score_models
from pcashrink.measures.scorer import Scorer
from pcashrink.measures.shrinkage import Shrinkage

SETTINGS = Settings(cv=CrossValidation(folds=4, repeats=2))
MODELS = models_for(SETTINGS.classifiers, continuous=False)
TABLES = {
    "shrinkage": (Shrinkage, pd.DataFrame),
    "neighbors": (Neighbors, lambda result: result.table),
    "likelihood": (Likelihood, pd.DataFrame),
    "methods": (lambda a: Methods(a, Scorer(a, exact=False)), lambda both: both[0]),
    "accuracy": (lambda a: Predictions(Scorer(a, exact=False), MODELS), accuracy_table),
}


@pytest.mark.parametrize("rows", [60, 600])
@pytest.mark.parametrize(
    ("name", "estimator"),
    [
        ("knn", KNeighborsClassifier()),
        ("lda", LinearDiscriminantAnalysis()),
        ("naive_bayes", GaussianNB()),
    ],
)
def test_models_from_shared_moments_agree_with_pipelines(name, estimator, rows):
    X, y = blobs(rows, 4)
    analysis = Analysis(Dataset(X + 1e6, y), SETTINGS)
    table = accuracy_table(score_models(analysis, [CLASSIFIERS[name]]))
    splitters = [PredefinedSplit(folds) for folds in analysis.folds.assigned]
    pipelines = [make_pipeline(PCA(k), estimator) for k in table["k"]]
    hits = [[cross_val_predict(p, X, y, cv=cv) == y for cv in splitters] for p in pipelines]
    assert_allclose(table["accuracy"], np.mean(hits, axis=(1, 2)))


@pytest.mark.parametrize("with_queries", [False, True])
@pytest.mark.parametrize("name", TABLES)
def test_shards_and_threads_change_no_digit(name, with_queries):
    X, y = blobs(300, 5)
    data, (measure, table) = (
        Dataset(X, y, queries=X[:7] + 1 if with_queries else None),
        TABLES[name],
    )

    def fresh(threads):
        return measure(Analysis(data, SETTINGS, "standardized", threads))

    whole = table(fresh(1).run()).to_csv()
    for count in 3, 11:
        parts = [fresh(2).part(Shard(index, count)) for index in range(count)]
        assert table(fresh(2).total(parts)).to_csv() == whole

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import TimeSeriesSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import blobs, rng

from pcashrink import InputError, choose_k, regression_curve

X = blobs(400, 6)[0] + 50
y = 1e6 + X @ rng(1).normal(size=6) + rng(2).normal(size=400)


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
@pytest.mark.parametrize(
    ("model", "estimator"),
    [("linear", LinearRegression()), ("knn", KNeighborsRegressor()), (Ridge(30), Ridge(30))],
)
def test_agrees_with_a_pipeline_refitted_at_each_k(model, estimator, scaling):
    table = regression_curve(X, y, model=model, scaling=scaling)
    assert " ".join(table).startswith("scaling model k scored_rows r2 r2_se rmse")
    assert table["k"].tolist() == [1, 2, 3, 4, 5, 6]
    for row in table.itertuples():
        scaler = StandardScaler(with_std=scaling == "standardized")
        predicted = cross_val_predict(make_pipeline(scaler, PCA(row.k), estimator), X, y)
        expected = r2_score(y, predicted), root_mean_squared_error(y, predicted)
        assert_allclose((row.r2, row.rmse), expected, rtol=1e-8)


def test_uncentred_scores_are_correlated_and_still_fitted_right():
    for row in regression_curve(X - 48, y, metric="dot").head(5).itertuples():
        pipeline = make_pipeline(TruncatedSVD(row.k, algorithm="arpack"), LinearRegression())
        assert_allclose(row.r2, r2_score(y, cross_val_predict(pipeline, X - 48, y)), rtol=1e-7)


def test_a_time_series_is_scored_on_its_later_rows_alone():
    splitter, drifting = TimeSeriesSplit(4), y + np.arange(400) / 100
    pipeline = make_pipeline(PCA(3), LinearRegression())
    predicted = [pipeline.fit(X[a], drifting[a]).predict(X[b]) for a, b in splitter.split(X)]
    row = regression_curve(X, drifting, cv=splitter).iloc[2]
    assert_allclose(row["r2"], r2_score(drifting[80:], np.concatenate(predicted)))
    assert row["scored_rows"] == 320
    assert choose_k(X, drifting, cv=splitter, scaling="raw")["k"][:3].notna().all()


def test_the_svm_does_not_depend_on_the_targets_units():
    small, large = (regression_curve(X[:100], y[:100] * s, model="svm")["r2"] for s in (1e-3, 1e4))
    assert_allclose(small, large, atol=1e-3)
    assert large.max() > 0.5


def test_whole_numbers_that_are_too_many_for_classes_are_a_continuous_target():
    row = choose_k(*load_diabetes(return_X_y=True), scaling="raw").iloc[0]
    assert (row["classifier"], row["scoring"]) == ("linear", "r2")
    assert row["score"] == pytest.approx(0.49, abs=0.01)


def test_a_classifier_is_no_regressor():
    with pytest.raises(InputError, match="LogisticRegression is a classifier"):
        regression_curve(X, y, model=LogisticRegression())

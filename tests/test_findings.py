import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_wine
from support import blobs, rng

from pcashrink import shrinkage_curve
from pcashrink.classify.accuracy import Scorer, cross_validate
from pcashrink.classify.folds import assign_folds, splits_of
from pcashrink.findings.claims import judge_claims
from pcashrink.findings.correlations import correlation_table
from pcashrink.findings.summary import loss_table


def correlate(X, y, curves=None):
    curves = shrinkage_curve(X, scaling="standardized") if curves is None else curves
    splits = splits_of(assign_folds(len(X), y, None, 5, 1, seed=0))
    scorer = Scorer(y, len(curves))
    tallies = cross_validate(X, scorer, splits, {"knn": "knn"}, "standardized", "euclidean")
    return correlation_table(curves, tallies), curves.assign(accuracy=tallies["knn"].accuracy)


def test_correlations_agree_with_scipy_below_the_rank():
    table, curves = correlate(*load_wine(return_X_y=True))
    assert len(table) == 3
    for row in table.itertuples():
        x, y = curves[row.x][:-1], curves[row.y][:-1]
        assert row.points == 12
        assert_allclose(row.pearson, stats.pearsonr(x, y).statistic)
        assert_allclose(row.spearman, stats.spearmanr(x, y).statistic)
        assert row.pearson_low <= row.pearson <= row.pearson_high


def test_a_real_relation_is_strong():
    assert set(correlate(*blobs(1500, 8, classes=10))[0]["strength"]) == {"strong"}


def test_shuffled_labels_are_never_strong():
    X, y = load_wine(return_X_y=True)
    curves = shrinkage_curve(X, scaling="standardized")
    rows = pd.concat(correlate(X, rng(seed).permutation(y), curves)[0][1:] for seed in range(60))
    assert (rows["pearson"].abs() > 0.7).any()  # so the point estimate alone would mislead
    assert "strong" not in set(rows["strength"])


def test_undefined_correlations_give_their_reason():
    X, y = blobs(70, classes=2)
    flat = correlate(X + 1000 * y[:, None], y)[0].iloc[1]
    assert np.isnan(flat["pearson"])
    assert "flat" in flat["note"]
    assert correlate(X[:, :3], y)[0]["note"].str.contains("fewer than three").all()


def judge(strengths):
    """Claims for datasets whose correlations with accuracy have these strengths."""
    rows = []
    for index, strength in enumerate(strengths):
        shared = {"dataset": index, "scaling": "raw", "x": "reconstruction_error"}
        rows.append(
            shared
            | {"classifier": "", "y": "mean_shrinkage", "pearson": 0.99, "strength": "strong"}
        )
        r = {"strong": -0.9, "weak": 0.1, "unclear": -0.75 + 0.1 * (index % 3)}[strength]
        rows.append(
            shared | {"classifier": "knn", "y": "accuracy", "pearson": r, "strength": strength}
        )
    return judge_claims(
        pd.DataFrame(rows), pd.DataFrame(columns=["scaling", "classifier"]), np.array([20]), 0
    )


@pytest.mark.parametrize(
    ("strengths", "verdict", "words"),
    [
        (["strong"] * 4, "inconclusive", "4 datasets are too few"),
        (["strong"] * 18 + ["weak"] * 2, "contradicted", "on 18 of 20 datasets"),
        (["strong"] * 8 + ["weak"] * 12, "mixed", "wrong as a general rule"),
        (["weak"] * 20, "supported", "holds"),
        (["unclear"] * 9, "inconclusive", "cannot tell"),
    ],
)
def test_verdicts_follow_the_numbers(strengths, verdict, words):
    claims = judge(strengths)
    assert claims["claim_2"]["verdicts"][0]["verdict"] == verdict
    assert words in claims["claim_2"]["verdicts"][0]["sentence"]
    assert words in claims["claim_2"]["headline"]
    first = "supported" if len(strengths) > 4 else "inconclusive"
    assert claims["claim_1"]["verdicts"][0]["verdict"] == first
    assert claims["claim_1"]["noise_baseline"]["pearson"] == pytest.approx(0.987, abs=0.003)


def test_loss_is_taken_at_the_first_k_with_95_percent_of_the_variance():
    keys = {"dataset": "d", "scaling": "raw", "k": [1, 2, 3]}
    shrinkage = dict.fromkeys(["mean_relative_shrinkage", "within_class_relative"], 0.25)
    curves = (
        keys | shrinkage | {"explained_variance": [0.9, 0.96, 1], "between_class_relative": 0.5}
    )
    accuracy = keys | {"classifier": "knn", "accuracy": [0.5, 0.7, 0.8]}
    (row,) = loss_table(pd.DataFrame(curves), pd.DataFrame(accuracy)).itertuples()
    assert_allclose(
        [row.k, row.accuracy_loss, row.relative_error, row.class_gap], [2, 0.1, 0.04, 0.25]
    )

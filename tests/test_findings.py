"""Correlations along k, and the verdicts that follow from them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from support import rng

from pcashrink.measures.score import mean_score
from pcashrink.study.across import median_of
from pcashrink.study.claims import judge_claims, noise_correlation
from pcashrink.study.correlations import correlation_table
from pcashrink.study.sentences import count_sentence

KS = np.arange(1, 13)
CURVES = pd.DataFrame(
    {"k": KS, "reconstruction_error": 0.7**KS, "mean_shrinkage": (12.0 - KS) ** 2, "exact": True}
)
RANDOM = pd.DataFrame({"k": KS, "accuracy": np.sin(KS / 6), "mean_shrinkage": np.cos(KS / 4)})
RISING = 0.9 - 0.5 * 0.7**KS


def hits(accuracy, rows, seed=0):
    """Rows keep their difficulty from one k to the next, in part."""
    random = rng(seed)
    ease = 0.8 * random.normal(size=(rows, 1)) + 0.6 * random.normal(size=(rows, len(accuracy)))
    return (ease < stats.norm.ppf(accuracy)).astype(float)


def correlate(right, curves=CURVES, groups=None):
    return correlation_table(curves, RANDOM, {"knn": mean_score(right, groups)})


def test_correlations_and_baselines_agree_with_scipy_below_the_rank():
    right = hits(RISING, 200)
    table, curves = correlate(right), CURVES.assign(accuracy=right.mean(axis=0))[:-1]
    assert len(table) == 3
    for row in table.to_dict("records"):
        x, y = curves[row["x"]], curves[row["y"]]
        pairs = {"": (x, y), "inverse_k_": (1 / KS[:-1], y), "random_": (x, RANDOM[row["y"]][:-1])}
        for prefix, pair in pairs.items():
            assert_allclose(row[f"{prefix}pearson"], stats.pearsonr(*pair).statistic)
            assert_allclose(row[f"{prefix}spearman"], stats.spearmanr(*pair).statistic)
        assert row["points"] == 11
        assert row["pearson_low"] <= row["pearson"] <= row["pearson_high"]
        assert row["spearman_low"] <= row["spearman"] <= row["spearman_high"]


def test_a_models_random_baseline_is_its_own_or_none():
    score, random = mean_score(hits(RISING, 200)), RANDOM.assign(lda_accuracy=np.log(KS))
    table = correlation_table(CURVES, random, dict.fromkeys(["lda", "svm"], score))
    of_error = table.query("x == 'reconstruction_error'").set_index("classifier")["random_pearson"]
    own = stats.pearsonr(CURVES["reconstruction_error"][:-1], np.log(KS)[:-1]).statistic
    assert of_error["lda"] == pytest.approx(own)
    assert np.isnan(of_error["svm"])


def test_intervals_cover_a_correlation_that_noise_weakens():
    truth = 0.8 - 0.15 * 0.7**KS
    rows = pd.DataFrame([correlate(hits(truth, 100, seed)).iloc[1] for seed in range(40)])
    assert rows["pearson"].median() > -0.9  # the estimates fall well short of the true -1
    for coefficient in "pearson", "spearman":
        assert np.isclose(rows[f"{coefficient}_low"], -1).mean() >= 0.93


def test_many_rows_tell_strong_from_weak():
    columns = ["strength", "spearman_strength"]
    assert (
        list(correlate(hits(RISING, 20_000), groups=np.arange(20_000) % 200).loc[1, columns])
        == ["strong"] * 2
    )
    assert list(correlate(hits(0.7 + 0.2 * np.cos(2 * KS), 1_000)).loc[1, columns]) == ["weak"] * 2


def test_a_flat_truth_is_never_strong():
    few = CURVES[:5]
    rows = pd.concat(correlate(hits(np.full(5, 0.6), 100, seed), few)[1:] for seed in range(30))
    assert (rows["pearson"].abs() > 0.7).any()  # so the point estimate alone would mislead
    assert "strong" not in {*rows["strength"], *rows["spearman_strength"]}


def test_the_units_of_the_error_change_nothing():
    right, tiny = hits(RISING, 100), CURVES["reconstruction_error"] * 1e-300
    pd.testing.assert_frame_equal(
        correlate(right, CURVES.assign(reconstruction_error=tiny)), correlate(right)
    )


def test_undefined_correlations_and_intervals_give_their_reason():
    flat = correlate(np.ones((50, 12))).iloc[1]
    assert np.isnan(flat["pearson"])
    assert "accuracy is flat" in flat["note"]
    assert (
        correlate(hits(RISING[:3], 50), CURVES[:3])["note"].str.contains("fewer than three").all()
    )
    grouped = correlate(hits(RISING, 90), groups=np.arange(90) % 9).iloc[1]
    assert grouped[["pearson_low", "spearman_high"]].isna().all()
    assert (grouped["strength"], grouped["note"][:8]) == ("unclear", "9 rows o")


@pytest.mark.parametrize(("count", "rank"), [(6, 1), (9, 2), (16, 4), (37, 13)])
def test_a_median_has_the_interval_of_the_sign_test(count, rank):
    values = rng(count).normal(size=count)
    median = median_of(pd.Series([*values, np.nan]))
    assert (median.low, median.high) == tuple(stats.quantile_test(values).confidence_interval())
    assert [median.low, median.high] == np.sort(values)[[rank - 1, -rank]].tolist()


def test_noise_agrees_with_scikit_learn():
    pca = PCA()
    scores = pca.fit_transform(rng(3).normal(size=(60, 8)))
    error = [pca.explained_variance_[k:].sum() for k in range(1, 8)]
    shrinkage = [np.mean(pdist(scores) - pdist(scores[:, :k])) for k in range(1, 8)]
    assert_allclose(noise_correlation(60, 8, 3), stats.pearsonr(error, shrinkage).statistic)


def judge(by_pearson, by_spearman=None, baseline=-0.95):
    """Claims for datasets whose correlations with accuracy have these strengths."""
    rows = []
    for index, both in enumerate(zip(by_pearson, by_spearman or by_pearson, strict=True)):
        r = {"strong": -0.9, "weak": 0.1, "unclear": -0.75 + 0.1 * (index % 3)}
        shared = {"dataset": index, "scaling": "raw", "x": "reconstruction_error"}
        shared |= {"inverse_k_pearson": baseline, "random_pearson": baseline}
        first = ("", "mean_shrinkage", 0.99, 1.0, "strong", "strong")
        second = ("knn", "accuracy", r[both[0]], r[both[1]], *both)
        names = ("classifier", "y", "pearson", "spearman", "strength", "spearman_strength")
        rows += [shared | dict(zip(names, row, strict=True)) for row in (first, second)]
    return judge_claims(pd.DataFrame(rows), pd.Series([20]), 0)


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
    (second,) = claims["claim_2"]["verdicts"]
    assert (second["verdict"], second["robust_verdict"]) == (verdict, verdict)
    assert second["survives"]
    assert words in second["sentence"]
    assert words in claims["claim_2"]["headline"]
    first = "supported" if len(strengths) > 4 else "inconclusive"
    assert claims["claim_1"]["verdicts"][0]["verdict"] == first


@pytest.mark.parametrize(
    ("by_spearman", "robust", "words"),
    [
        (["strong"] * 8 + ["weak"] * 12, "mixed", "wrong as a general rule"),
        (["weak"] * 20, "inconclusive", "cannot tell"),
    ],
)
def test_the_headline_claims_only_what_survives_spearman(by_spearman, robust, words):
    claim = judge(["strong"] * 20, by_spearman)["claim_2"]
    (verdict,) = claim["verdicts"]
    assert (verdict["verdict"], verdict["robust_verdict"]) == ("contradicted", robust)
    assert not verdict["survives"]
    assert words in claim["headline"]
    assert "typical dataset" not in claim["headline"]


@pytest.mark.parametrize(
    ("baseline", "words"),
    [
        (-0.95, "only that both curves follow k"),
        (-0.8997, "only that both curves follow k"),  # a sure lead of 0.0003
        (-0.3, "beats both baselines in 1 of 1"),
    ],
)
def test_the_headline_says_what_the_baselines_show(baseline, words):
    headline = judge(["strong"] * 10, baseline=baseline)["claim_2"]["headline"]
    assert f"plain 1/k gives {baseline:.2f}" in headline
    assert words in headline


def test_a_claim_says_which_datasets_its_counts_leave_out():
    rows = pd.DataFrame(
        {
            "dataset": ["a", "a", "flat", "flat", "half", "half"],
            "pearson": [1, 1, None, None, 1, None],
        }
    )
    assert count_sentence(rows[:2], 1) == ""
    assert count_sentence(rows, 4) == (
        "The study has 4 datasets. These counts leave out 1 dataset without classes; and flat, "
        "with too few components or a flat curve; and half in some settings, with too few "
        "components or a flat curve."
    )

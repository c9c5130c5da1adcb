"""The contents of claims.json. The dataset is the unit, and controls are never pooled."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from pcashrink.arrays import sums_beyond
from pcashrink.study import sentences
from pcashrink.study.across import FEWEST_DATASETS, median_of, spearman_interval
from pcashrink.study.coefficients import STRONG, pearson, spearman
from pcashrink.study.losses import KEPT_VARIANCE, LEVELS, PREDICTORS
from pcashrink.study.noisy_curve import RESAMPLES
from pcashrink.study.predictors import compare_predictors
from pcashrink.study.verdicts import ERROR, Judgement, Verdict, first_verdicts, second_verdicts

NOISE_ROWS = 500

Document = dict[str, object]


def judge_claims(correlations: pd.DataFrame, ranks: pd.Series, seed: int) -> Document:
    """The paper's two claims. `ranks` sets the width of the noise that the first is tried on."""
    first, second = first_verdicts(correlations), second_verdicts(correlations)
    columns = int(np.clip(ranks.median(), 4, 200)) if len(ranks) else 20
    noise = noise_correlation(NOISE_ROWS, columns, seed)
    datasets = correlations["dataset"].nunique()

    def counted(y: str) -> str:
        return sentences.count_sentence(correlations[correlations["y"] == y], datasets)

    return {
        "datasets": datasets,
        "strong": STRONG,
        "resamples": RESAMPLES,
        "claim_1": {
            "statement": "Reconstruction error and shrinkage correlate strongly.",
            "headline": sentences.first_headline(first, noise),
            "count_sentence": counted("mean_shrinkage"),
            "baseline_sentence": sentences.noise_sentence(noise),
            "noise_baseline": {"rows": NOISE_ROWS, "columns": columns, "pearson": noise},
            "verdicts": [
                _record("Error tracks shrinkage", verdict) | {"lowest_r": verdict.lowest_r}
                for verdict in first
            ],
        },
        "claim_2": {
            "statement": "Neither correlates strongly with accuracy.",
            "headline": sentences.second_headline(second),
            "count_sentence": counted("accuracy"),
            "baseline_sentence": sentences.baseline_sentence(second),
            "verdicts": [_record("Error or shrinkage tracks accuracy", each) for each in second],
        },
    }


def judge_predictors(levels: pd.DataFrame, predictors: pd.DataFrame) -> Document:
    """The entry `prediction`, from losses_by_level.csv and predictors.csv."""
    comparisons = compare_predictors(levels, predictors)
    return {
        "statement": "What predicts the score that PCA loses?",
        "headline": sentences.prediction_headline(comparisons),
        "levels": LEVELS,
        "results": [
            asdict(each) | {"best": each.best, "sentence": sentences.comparison_sentence(each)}
            for each in comparisons
        ],
    }


def judge_usual_level(losses: pd.DataFrame) -> Document:
    """The entry `practical`: what 95% of the variance costs, from losses.csv."""
    results = [
        {
            "scaling": scaling,
            "classifier": classifier,
            "datasets": len(rows),
            "accuracy_loss": asdict(median_of(rows["accuracy_loss"])),
            "worst_accuracy_loss": rows["accuracy_loss"].max(),
            "predictors": {
                name: _rank_correlation(rows, name)
                for name in (*PREDICTORS[:2], "class_gap", *PREDICTORS[2:])
            },
        }
        for (scaling, classifier), rows in losses.groupby(["scaling", "classifier"])
    ]
    return {"kept_variance": KEPT_VARIANCE, "results": results}


def noise_correlation(rows: int, columns: int, seed: int) -> float:
    """Pearson's r of error and mean shrinkage on Gaussian noise, over every pair."""
    X = np.random.default_rng(seed).normal(size=(rows, columns))
    axes, singular, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    first, second = np.triu_indices(rows, 1)
    squares, mean_distance = np.zeros(len(first)), np.empty(columns)
    for place, scores in enumerate((axes * singular).T):
        squares += (scores[first] - scores[second]) ** 2
        mean_distance[place] = np.sqrt(squares).mean()
    return float(pearson(sums_beyond(singular**2)[:-1], mean_distance[-1] - mean_distance[:-1]))


def _record(subject: str, verdict: Verdict) -> Document:
    def entries(judgement: Judgement) -> Document:
        record = asdict(judgement)
        if "classifier" not in verdict.setting:  # the first claim has only the error's r
            record["r"] = record["r"][ERROR]
        return record

    return {
        **verdict.setting,
        **entries(verdict.pearson),
        "datasets": verdict.pearson.datasets,
        "sentence": sentences.verdict_sentence(subject, verdict),
        "spearman": entries(verdict.spearman),
        "survives": verdict.survives,
        "robust_verdict": verdict.robust,
        "baselines": {null: asdict(baseline) for null, baseline in verdict.baselines.items()},
    }


def _rank_correlation(losses: pd.DataFrame, predictor: str) -> dict[str, float]:
    x, loss = losses[[predictor, "accuracy_loss"]].dropna().to_numpy(float).T
    if len(x) < FEWEST_DATASETS or np.ptp(x) == 0 or np.ptp(loss) == 0:
        return dict.fromkeys(["spearman", "low", "high"], np.nan)
    rho = spearman(x, loss)
    low, high = spearman_interval(rho, np.array(len(x)))
    return {"spearman": float(rho), "low": float(low), "high": float(high)}

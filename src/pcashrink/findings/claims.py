"""Verdicts on the paper's two claims. The dataset is the unit, and controls are never pooled."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from pcashrink.arrays import Array, sums_beyond
from pcashrink.findings.correlations import RESAMPLES, STRONG, pearson, resample, spearman, strength
from pcashrink.findings.summary import KEPT_VARIANCE
from pcashrink.geometry.pairs import distances_by_k
from pcashrink.geometry.work import sample_pairs
from pcashrink.projection.pca import fit_pca

# With fewer, even the whole range of the values covers their median less than 95% of the time.
FEWEST_DATASETS = 6
STRONG_BY_CHANCE = 0.05  # a generous bound on how often a weak relation is called strong
STRENGTHS = ("strong", "unclear", "weak", "undefined")
PREDICTORS = ("relative_error", "mean_relative_shrinkage", "class_gap")
ENDINGS = {
    "supported": "The claim holds.",
    "contradicted": "The claim is wrong for the typical dataset.",
    "mixed": "The claim is wrong as a general rule.",
    "inconclusive": "These datasets cannot tell.",
}

Verdict = dict[str, Any]


def judge_claims(
    correlations: pd.DataFrame, losses: pd.DataFrame, ranks: Array, seed: int
) -> dict[str, Any]:
    """The contents of claims.json, from the tables of the datasets that are not controls."""
    with_accuracy = correlations["y"] == "accuracy"
    first = [
        {"scaling": scaling, **_first_claim(rows, seed)}
        for scaling, rows in correlations[~with_accuracy].groupby("scaling")
    ]
    each = ["scaling", "classifier"]
    second = [
        {**dict(zip(each, keys, strict=True)), **_second_claim(rows, seed)}
        for keys, rows in correlations[with_accuracy].groupby(each)
    ]
    practical = [
        {**dict(zip(each, keys, strict=True)), **_practical(rows, seed)}
        for keys, rows in losses.groupby(each)
    ]
    baseline = noise_baseline(int(np.clip(np.median(ranks), 4, 200)) if len(ranks) else 20, seed)
    return {
        "datasets": correlations["dataset"].nunique(),
        "strong": STRONG,
        "resamples": RESAMPLES,
        "claim_1": {
            "statement": "Reconstruction error and shrinkage correlate strongly.",
            "headline": _first_headline(first, baseline["pearson"]),
            "noise_baseline": baseline,
            "verdicts": first,
        },
        "claim_2": {
            "statement": "Neither correlates strongly with accuracy.",
            "headline": _second_headline(second),
            "verdicts": second,
        },
        "practical": {"kept_variance": KEPT_VARIANCE, "results": practical},
    }


def noise_baseline(columns: int, seed: int, rows: int = 500) -> dict[str, Any]:
    """Claim 1's correlation on Gaussian noise, over every pair."""
    X = np.random.default_rng(seed).normal(size=(rows, columns))
    pca = fit_pca(X)
    pairs = sample_pairs(rows, rows**2, seed)
    mean_distance = np.array([each.mean() for each in distances_by_k(pca.transform(X), *pairs)])
    r = pearson(sums_beyond(pca.eigenvalues)[:-1], mean_distance[-1] - mean_distance[:-1])
    return {"rows": rows, "columns": columns, "pearson": float(r)}


def _median(values: pd.Series, seed: int) -> Verdict:
    known = values.dropna().to_numpy(float)
    low = high = None
    if len(known) >= FEWEST_DATASETS:
        medians = np.median(known[resample(len(known), seed)], axis=1)
        low, high = np.quantile(medians, [0.025, 0.975]).tolist()
    return {"median": float(np.median(known)) if len(known) else None, "low": low, "high": high}


def _strength(interval: Verdict) -> str:
    return "unclear" if interval["low"] is None else strength(interval["low"], interval["high"])


def _counts(strengths: pd.Series) -> dict[str, int]:
    counted = Counter(strengths.fillna("").replace("", "undefined"))
    return {name: counted[name] for name in STRENGTHS}


def _judged(counts: dict[str, int]) -> int:
    return sum(counts.values()) - counts["undefined"]


def _stated(subject: str, verdict: str, counts: dict[str, int], r: Verdict) -> Verdict:
    judged = _judged(counts)
    if judged == 0:
        sentence = "No dataset has a defined correlation, so there is nothing to judge."
    else:
        interval = "" if r["low"] is None else f", 95% interval {r['low']:.3f} to {r['high']:.3f}"
        sentence = (
            f"{subject} strongly on {counts['strong']} of {judged} datasets and weakly on "
            f"{counts['weak']} (median r = {r['median']:.3f}{interval}). "
            + (ENDINGS[verdict] if judged >= FEWEST_DATASETS else _too_few(judged))
        )
    return {"verdict": verdict, "sentence": sentence, "datasets": judged, "counts": counts}


def _too_few(datasets: int) -> str:
    subject = "One dataset is" if datasets == 1 else f"{datasets} datasets are"
    return f"{subject} too few to tell what holds in general."


def _first_claim(rows: pd.DataFrame, seed: int) -> Verdict:
    r = _median(rows["pearson"], seed)
    verdict = {"strong": "supported", "weak": "contradicted"}.get(_strength(r), "inconclusive")
    stated = _stated("Error tracks shrinkage", verdict, _counts(rows["strength"]), r)
    return {**stated, "r": r, "lowest_r": rows["pearson"].min()}


def _second_claim(rows: pd.DataFrame, seed: int) -> Verdict:
    """The claim says "neither", so a dataset counts as strong if either correlation is."""
    rows = rows.assign(strength=rows["strength"].fillna("").replace("", "undefined"))
    counts = _counts(rows.groupby("dataset")["strength"].agg(lambda s: min(s, key=STRENGTHS.index)))
    by_x = {str(x): part["pearson"] for x, part in rows.groupby("x")}
    r = {x: _median(values, seed) for x, values in by_x.items()}
    if _judged(counts) < FEWEST_DATASETS:
        verdict = "inconclusive"
    elif any(_strength(interval) == "strong" for interval in r.values()):
        verdict = "contradicted"
    elif bdtrc(counts["strong"] - 1, _judged(counts), STRONG_BY_CHANCE) < 0.05:
        verdict = "mixed"
    elif all(_strength(_median(values.abs(), seed)) == "weak" for values in by_x.values()):
        verdict = "supported"
    else:
        verdict = "inconclusive"
    subject = "Error or shrinkage tracks accuracy"
    return {**_stated(subject, verdict, counts, r["reconstruction_error"]), "r": r}


def _practical(rows: pd.DataFrame, seed: int) -> Verdict:
    """Across datasets, does anything that needs no classifier predict the accuracy lost?"""
    predictors = {}
    for name in PREDICTORS:
        x, loss = rows[[name, "accuracy_loss"]].dropna().to_numpy(float).T
        rho = low = high = None
        if len(x) >= FEWEST_DATASETS and np.ptp(x) > 0 and np.ptp(loss) > 0:
            draws = resample(len(x), seed)
            rho = float(spearman(x, loss))
            low, high = np.quantile(spearman(x[draws], loss[draws]), [0.025, 0.975]).tolist()
        predictors[name] = {"spearman": rho, "low": low, "high": high}
    return {
        "datasets": len(rows),
        "accuracy_loss": _median(rows["accuracy_loss"], seed),
        "worst_accuracy_loss": rows["accuracy_loss"].max(),
        "predictors": predictors,
    }


def _span(values: list[Any], form: str = "") -> str:
    low, high = format(min(values), form), format(max(values), form)
    return low if low == high else f"{low} to {high}"


def _ending(verdicts: list[Verdict]) -> str:
    most = max(verdict["datasets"] for verdict in verdicts)
    kinds = Counter(verdict["verdict"] for verdict in verdicts)
    if most < FEWEST_DATASETS:
        return _too_few(most)
    if len(kinds) == 1:
        return ENDINGS[next(iter(kinds))]
    if set(kinds) == {"mixed", "contradicted"}:
        return ENDINGS["mixed"]
    return "By setting, the verdict is " + ", ".join(f"{k} in {n}" for k, n in kinds.items()) + "."


def _tally(verdicts: list[Verdict]) -> str:
    strong = _span([verdict["counts"]["strong"] for verdict in verdicts])
    return f"{strong} of {_span([verdict['datasets'] for verdict in verdicts])} datasets"


def _first_headline(verdicts: list[Verdict], noise: float) -> str:
    if not (judged := [verdict for verdict in verdicts if verdict["datasets"]]):
        return "No dataset has enough components to correlate error with shrinkage."
    medians = _span([verdict["r"]["median"] for verdict in judged], ".3f")
    return (
        f"Reconstruction error tracks shrinkage strongly on {_tally(judged)} (median r = "
        f"{medians}); pure noise gives r = {noise:.3f}. {_ending(judged)}"
    )


def _second_headline(verdicts: list[Verdict]) -> str:
    if not (judged := [verdict for verdict in verdicts if verdict["datasets"]]):
        return "No dataset has an accuracy curve to correlate."
    settings = ", depending on scaling and classifier" if len(judged) > 1 else ""
    return (
        "The paper says that neither tracks accuracy strongly. One or both do on "
        f"{_tally(judged)}{settings}. {_ending(judged)}"
    )

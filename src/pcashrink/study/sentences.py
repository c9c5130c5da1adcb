"""The study's findings in words. A headline claims only what both coefficients support."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from pcashrink.study.across import FEWEST_DATASETS
from pcashrink.study.predictors import Comparison
from pcashrink.study.verdicts import ERROR, Verdict

ENDINGS = {
    "supported": "The claim holds.",
    "contradicted": "The claim is wrong for the typical dataset.",
    "mixed": "The claim is wrong as a general rule.",
    "inconclusive": "These datasets cannot tell.",
}
MEASURES = {
    "relative_error": "reconstruction error",
    "mean_relative_shrinkage": "shrinkage",
    "recall_lost": "recall lost",
    "label_variance_lost": "label variance lost",
}
TARGETS = {
    "classes": ("with classes", "accuracy"),
    "continuous": ("with a continuous target", "R²"),
}


def verdict_sentence(subject: str, verdict: Verdict) -> str:
    pearson, spearman = verdict.pearson, verdict.spearman
    if pearson.datasets == 0:
        return "No dataset has a defined correlation, so there is nothing to judge."
    r = pearson.r[ERROR]
    interval = "" if np.isnan(r.low) else f", 95% interval {r.low:.3f} to {r.high:.3f}"
    second_opinion = "" if verdict.survives else f", and the verdict is {spearman.verdict}"
    return (
        f"{subject} strongly on {pearson.counts['strong']} of {_datasets(pearson.datasets)} and "
        f"weakly on {pearson.counts['weak']} (median r = {r.median:.3f}{interval}). By Spearman's "
        f"correlation it is strong on {spearman.counts['strong']}{second_opinion}. "
        + _ending([verdict])
    )


def first_headline(verdicts: Sequence[Verdict], noise: float) -> str:
    if not (judged := _judged(verdicts)):
        return "No dataset has enough components to correlate error with shrinkage."
    medians = span((verdict.pearson.r[ERROR].median for verdict in judged), ".3f")
    strong = span(min(v.pearson.counts["strong"], v.spearman.counts["strong"]) for v in judged)
    return (
        f"Reconstruction error tracks shrinkage strongly on {strong} of {_out_of(judged)} (median "
        f"r = {medians}). {_ending(judged)} {noise_sentence(noise)}"
    )


def noise_sentence(noise: float) -> str:
    return f"Even pure noise gives r = {noise:.3f}, so a high r says little about any data."


def count_sentence(correlations: pd.DataFrame, datasets: int) -> str:
    """Why a claim counts fewer than the study's datasets, from the claim's own correlations."""
    is_undefined = correlations["pearson"].isna().groupby(correlations["dataset"])
    always, ever = is_undefined.all(), is_undefined.any()
    causes = []
    if without_classes := datasets - len(always):
        causes.append(f"{_datasets(without_classes)} without classes")
    for names, when in (
        (always.index[always], ""),
        (ever.index[ever & ~always], " in some settings"),
    ):
        if len(names):
            causes.append(f"{in_prose(names)}{when}, with too few components or a flat curve")
    if not causes:
        return ""
    return f"The study has {_datasets(datasets)}. These counts leave out {'; and '.join(causes)}."


def second_headline(verdicts: Sequence[Verdict]) -> str:
    if not (judged := _judged(verdicts)):
        return "No dataset has an accuracy curve to correlate."
    by_pearson = span(verdict.pearson.counts["strong"] for verdict in judged)
    by_spearman = span(verdict.spearman.counts["strong"] for verdict in judged)
    settings = ", depending on scaling and classifier" if len(judged) > 1 else ""
    return (
        f"The paper says that neither tracks accuracy strongly. Along k, one or both do on "
        f"{by_pearson} of {_out_of(judged)} by Pearson's correlation and on {by_spearman} by "
        f"Spearman's{settings}. {_ending(judged)} {baseline_sentence(judged)}"
    ).strip()


def baseline_sentence(verdicts: Sequence[Verdict]) -> str:
    """What the null baselines make of the error's correlation with accuracy."""
    if not (judged := _judged(verdicts)):
        return ""

    def under(null: str) -> list[float]:
        return [r for verdict in judged if not np.isnan(r := verdict.baselines[null].median)]

    own = span((verdict.pearson.r[ERROR].median for verdict in judged), ".2f")
    sentence = f"The error's median r is {own}; plain 1/k gives {span(under('inverse_k'), '.2f')}"
    if random := under("random"):
        on_random_axes = span(random, ".2f")
        sentence += f", and the same model on random axes {on_random_axes}"
    if _most_datasets(judged) < FEWEST_DATASETS:
        return f"{sentence}. Any two curves that follow k correlate, whatever the data."
    better = sum(all(null.error_is_better for null in v.baselines.values()) for v in judged)
    if better == 0:
        return f"{sentence}, so the correlation may show only that both curves follow k."
    return f"{sentence}. It clearly beats both baselines in {better} of {len(judged)} settings."


def prediction_headline(comparisons: Sequence[Comparison]) -> str:
    if not comparisons:
        return "No dataset but a control has a target, so there is no loss to predict."
    return " ".join(map(comparison_sentence, comparisons))


def comparison_sentence(comparison: Comparison) -> str:
    kind, score = TARGETS[comparison.target]
    if comparison.settings == 0:
        return (
            f"To tell what predicts the {score} lost takes {FEWEST_DATASETS} datasets {kind} that "
            f"drop components and differ in their loss; this study has "
            f"{_datasets(comparison.datasets)} of that kind."
        )
    opening = f"Across {comparison.datasets} datasets {kind}"
    if (best := comparison.best) is None:
        means = in_prose(f"{MEASURES[n]} {p.mean:.2f}" for n, p in comparison.predictors.items())
        return f"{opening}, nothing clearly predicts the {score} lost (mean Spearman's ρ: {means})."
    top, beaten = comparison.predictors[best], comparison.beaten_by(best)
    close = [name for name in comparison.predictors if name != best and name not in beaten]

    def rivals(names: list[str]) -> str:
        return in_prose(f"{MEASURES[n]} ({comparison.predictors[n].mean:.2f})" for n in names)

    clauses = [f"clearly better than {rivals(beaten)}"] if beaten else []
    clauses += [f"not clearly better than {rivals(close)}"] if close else []
    return (
        f"{opening}, {MEASURES[best]} predicts the {score} lost (mean Spearman's ρ = "
        f"{top.mean:.2f}, 95% interval {top.low:.2f} to {top.high:.2f}). It is "
        f"{', but '.join(clauses)}."
    )


def span(values: Iterable[float], form: str = "") -> str:
    """The range of some numbers, or the one number to which they all round."""
    ordered = sorted(values)
    low, high = format(ordered[0], form), format(ordered[-1], form)
    return low if low == high else f"{low} to {high}"


def in_prose(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def _ending(verdicts: Sequence[Verdict]) -> str:
    if (most := _most_datasets(verdicts)) < FEWEST_DATASETS:
        subject = "One dataset is" if most == 1 else f"{most} datasets are"
        return f"{subject} too few to tell what holds in general."
    kinds = Counter(verdict.robust for verdict in verdicts)
    if len(kinds) == 1:
        return ENDINGS[next(iter(kinds))]
    if set(kinds) == {"mixed", "contradicted"}:
        return ENDINGS["mixed"]
    tally = in_prose(f"{kind} in {count}" for kind, count in kinds.most_common())
    return f"Of {len(verdicts)} settings, the verdict that both coefficients support is {tally}."


def _judged(verdicts: Sequence[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.pearson.datasets]


def _most_datasets(verdicts: Sequence[Verdict]) -> int:
    return max(verdict.pearson.datasets for verdict in verdicts)


def _out_of(verdicts: Sequence[Verdict]) -> str:
    return _datasets(span(verdict.pearson.datasets for verdict in verdicts))


def _datasets(count: int | str) -> str:
    return "1 dataset" if str(count) == "1" else f"{count} datasets"

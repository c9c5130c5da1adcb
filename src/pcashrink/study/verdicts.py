"""Verdicts on the paper's two claims, under Pearson's correlation and again under Spearman's."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from scipy.special import bdtrc

from pcashrink.study.across import ALPHA, FEWEST_DATASETS, Median, median_of
from pcashrink.study.coefficients import strength

STRONG_BY_CHANCE = 0.05  # a generous bound on how often a weak relation is called strong
NOTICEABLE_R = 0.01  # however sure a smaller lead in r is, it is not called clear
STRENGTHS = ("strong", "unclear", "weak", "undefined")
NULLS = ("inverse_k", "random")
ERROR = "reconstruction_error"


@dataclass(frozen=True)
class Judgement:
    """What one coefficient says. `r` has a median for each measure, error or shrinkage."""

    verdict: str
    counts: dict[str, int]
    r: dict[str, Median]

    @property
    def datasets(self) -> int:
        return _judged(self.counts)


@dataclass(frozen=True)
class Baseline(Median):
    """Pearson's r under a null, and whether the error's own is clearly larger in size."""

    error_is_better: bool


@dataclass(frozen=True)
class Verdict:
    """A claim in one setting: a scaling and, for the second claim, a classifier."""

    setting: dict[str, str]
    pearson: Judgement
    spearman: Judgement
    baselines: dict[str, Baseline]
    lowest_r: float

    @property
    def survives(self) -> bool:
        return self.pearson.verdict == self.spearman.verdict

    @property
    def robust(self) -> str:
        """The most that both coefficients support."""
        if self.survives:
            return self.pearson.verdict
        both = {self.pearson.verdict, self.spearman.verdict}
        return "mixed" if both == {"mixed", "contradicted"} else "inconclusive"


Judge = Callable[[pd.DataFrame, str, str], Judgement]


def first_verdicts(correlations: pd.DataFrame) -> list[Verdict]:
    """Does error track shrinkage?"""
    rows = correlations[correlations["y"] == "mean_shrinkage"]
    return _verdicts(rows, ["scaling"], _judge_first)


def second_verdicts(correlations: pd.DataFrame) -> list[Verdict]:
    """Does neither track accuracy?"""
    rows = correlations[correlations["y"] == "accuracy"]
    return _verdicts(rows, ["scaling", "classifier"], _judge_second)


def _verdicts(correlations: pd.DataFrame, keys: list[str], judge: Judge) -> list[Verdict]:
    verdicts = []
    for setting, rows in correlations.groupby(keys):
        of_error = rows[rows["x"] == ERROR]
        verdict = Verdict(
            setting=dict(zip(keys, map(str, setting), strict=True)),
            pearson=judge(rows, "pearson", "strength"),
            spearman=judge(rows, "spearman", "spearman_strength"),
            baselines={null: _baseline(of_error, null) for null in NULLS},
            lowest_r=of_error["pearson"].min(),
        )
        verdicts.append(verdict)
    return verdicts


def _judge_first(rows: pd.DataFrame, coefficient: str, strengths: str) -> Judgement:
    r = median_of(rows[coefficient])
    verdict = {"strong": "supported", "weak": "contradicted"}.get(_strength(r), "inconclusive")
    return Judgement(verdict, _counts(rows, strengths), {ERROR: r})


def _judge_second(rows: pd.DataFrame, coefficient: str, strengths: str) -> Judgement:
    counts = _counts(rows, strengths)
    by_x = {str(x): part[coefficient] for x, part in rows.groupby("x")}
    r = {x: median_of(values) for x, values in by_x.items()}
    p_value = bdtrc(counts["strong"] - 1, _judged(counts), STRONG_BY_CHANCE)  # of so many strong
    if _judged(counts) < FEWEST_DATASETS:
        verdict = "inconclusive"
    elif any(_strength(median) == "strong" for median in r.values()):
        verdict = "contradicted"
    elif p_value < ALPHA:
        verdict = "mixed"
    elif all(_strength(median_of(values.abs())) == "weak" for values in by_x.values()):
        verdict = "supported"
    else:
        verdict = "inconclusive"
    return Judgement(verdict, counts, r)


def _baseline(rows: pd.DataFrame, null: str) -> Baseline:
    under_null = rows[f"{null}_pearson"]
    r, lead = median_of(under_null), median_of(rows["pearson"].abs() - under_null.abs())
    return Baseline(r.median, r.low, r.high, error_is_better=lead.low > NOTICEABLE_R)


def _counts(rows: pd.DataFrame, strengths: str) -> dict[str, int]:
    """The second claim says "neither", so a dataset counts by its stronger correlation."""
    places = rows[strengths].fillna("").replace("", "undefined").map(STRENGTHS.index)
    counted = Counter(places.groupby(rows["dataset"]).min())
    return {name: counted[place] for place, name in enumerate(STRENGTHS)}


def _judged(counts: dict[str, int]) -> int:
    return sum(counts.values()) - counts["undefined"]


def _strength(r: Median) -> str:
    return strength(r.low, r.high)

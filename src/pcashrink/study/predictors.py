"""Across datasets, which measure that needs no model predicts the score that is lost?"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.study.across import (
    FEWEST_DATASETS,
    around_correlation,
    fisher_z,
    jackknife_margin,
    spearman_interval,
)
from pcashrink.study.coefficients import spearman
from pcashrink.study.losses import PREDICTORS

SETTING = ["target", "scaling", "model", "kept_variance"]
MEASURED = ["score_loss", *PREDICTORS]


@dataclass(frozen=True)
class Predictor:
    """One measure's rank correlation with the loss: its mean and its range over the settings."""

    mean: float
    low: float
    high: float
    lowest: float
    highest: float
    clear: int  # settings whose own interval lies above 0


@dataclass(frozen=True)
class Difference:
    """The first measure's mean correlation less the second's, on the same datasets."""

    first: str
    second: str
    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    """The measures compared for one kind of target. All of its intervals hold together."""

    target: str
    datasets: int
    settings: int
    predictors: dict[str, Predictor]
    differences: list[Difference]

    @property
    def best(self) -> str | None:
        """The measure with the highest mean correlation, among those clearly above 0."""
        clear = [name for name, predictor in self.predictors.items() if predictor.low > 0]
        return max(clear, key=lambda name: self.predictors[name].mean, default=None)

    def beaten_by(self, name: str) -> list[str]:
        """The measures that this one clearly does better than."""
        ahead = [d.second for d in self.differences if d.first == name and d.low > 0]
        return [d.first for d in self.differences if d.second == name and d.high < 0] + ahead


def predictor_table(levels: pd.DataFrame) -> pd.DataFrame:
    """The columns of predictors.csv. The intervals of one kind of target hold together."""
    rows = []
    for setting, all_rows in levels.groupby(SETTING):
        losses = _informative(all_rows)
        rho = _correlations(losses) if _can_be_ranked(losses) else np.full(len(PREDICTORS), np.nan)
        rows += [(*setting, name, len(losses), r) for name, r in zip(PREDICTORS, rho, strict=True)]
    table = pd.DataFrame(rows, columns=[*SETTING, "predictor", "datasets", "spearman"])
    table[["low", "high"]] = np.nan
    for _, family in table.dropna(subset="spearman").groupby("target"):
        rho, datasets = family["spearman"].to_numpy(), family["datasets"].to_numpy()
        interval = spearman_interval(rho, datasets, len(family))
        table.loc[family.index, ["low", "high"]] = np.column_stack(interval)
    return table


def compare_predictors(levels: pd.DataFrame, table: pd.DataFrame) -> list[Comparison]:
    """For each kind of target, the correlations of `predictor_table` averaged over settings."""
    return [
        _compare(str(target), rows, table[table["target"] == target])
        for target, rows in levels.groupby("target")
    ]


def _compare(target: str, levels: pd.DataFrame, table: pd.DataFrame) -> Comparison:
    settings = [rows for _, rows in _informative(levels).groupby(SETTING) if _can_be_ranked(rows)]
    if not settings:
        return Comparison(target, levels["dataset"].nunique(), 0, {}, [])
    datasets = pd.Index(pd.concat(settings)["dataset"].unique())
    count = np.array(len(datasets))
    means = np.mean([_correlations(rows) for rows in settings], axis=0)
    jackknife = np.mean([_leave_each_out(rows, datasets) for rows in settings], axis=0)
    pairs = list(combinations(range(len(PREDICTORS)), 2))
    family = len(PREDICTORS) + len(pairs)

    margins = jackknife_margin(fisher_z(jackknife, count), family)
    low, high = around_correlation(means, count, margins)
    predictors = {}
    for place, name in enumerate(PREDICTORS):
        own = table[table["predictor"] == name]
        spread = own["spearman"].min(), own["spearman"].max()
        clear = int((own["low"] > 0).sum())
        predictors[name] = Predictor(means[place], low[place], high[place], *spread, clear)

    differences = []
    for first, second in pairs:
        gap = means[first] - means[second]
        margin = float(jackknife_margin(jackknife[:, first] - jackknife[:, second], family))
        interval = max(gap - margin, -2), min(gap + margin, 2)
        differences.append(Difference(PREDICTORS[first], PREDICTORS[second], gap, *interval))
    return Comparison(target, len(datasets), len(settings), predictors, differences)


def _informative(levels: pd.DataFrame) -> pd.DataFrame:
    """Where nothing is dropped, every measure would get credit for predicting a loss of 0."""
    return levels[levels["k"] < levels["rank"]].dropna(subset=MEASURED)


def _can_be_ranked(rows: pd.DataFrame) -> bool:
    return len(rows) >= FEWEST_DATASETS and rows["score_loss"].nunique() > 1


def _correlations(rows: pd.DataFrame) -> Array:
    values = rows[MEASURED].to_numpy(float).T
    return spearman(values[1:], values[0])


def _leave_each_out(rows: pd.DataFrame, datasets: pd.Index) -> Array:
    """One setting's correlations without each of the datasets in turn: datasets x predictors."""
    values = rows[MEASURED].to_numpy(float).T
    others = np.array([np.delete(np.arange(len(rows)), place) for place in range(len(rows))])
    result = np.tile(_correlations(rows), (len(datasets), 1))
    without = spearman(values[1:, others], values[0, others])
    result[datasets.get_indexer(pd.Index(rows["dataset"]))] = without.T
    return result

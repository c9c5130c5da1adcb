"""Cross-validated accuracy, or R², for every k."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, thinning_grid
from pcashrink.config.catalog import Model
from pcashrink.core.analysis import Analysis
from pcashrink.core.fold import Fold
from pcashrink.core.measure import FoldMeasure, Part
from pcashrink.core.squat import MOST_SQUAT_CELLS
from pcashrink.measures.scorer import Scorer
from pcashrink.measures.tally import Tally

ACCURACY_COLUMNS = [
    *("classifier", "k", "scored_rows", "accuracy", "accuracy_se", "balanced_accuracy", "exact"),
    *("balanced_accuracy_se", "roc_auc", "roc_auc_se"),
]
REGRESSION_COLUMNS = ["model", "k", "scored_rows", "r2", "r2_se", "rmse", "exact"]


class Predictions(FoldMeasure[dict[str, Tally]]):
    """Each model's tally. One that is not nested is refitted at `ks`, by default a grid."""

    label = "folds"

    def __init__(self, scorer: Scorer, models: Sequence[Model], ks: Array | None = None) -> None:
        super().__init__(scorer.analysis)
        self.scorer, self.models = scorer, models
        self.grid = thinning_grid(self.analysis.n_components) if ks is None else ks

    def folds(self) -> list[int]:
        return self.analysis.folds.every_repeat

    @property
    def side_by_side(self) -> bool:
        """An estimator is fitted on one thread, so a single k would leave the others idle."""
        is_one_fit = len(self.grid) == 1 and not any(model.nested for model in self.models)
        is_small = self.analysis.data.X.size <= MOST_SQUAT_CELLS
        return super().side_by_side or (is_one_fit and is_small)

    def on_fold(self, fold: Fold) -> Part:
        return {m.name: self.scorer.on_fold(fold, m, self._ks(m)) for m in self.models}

    def add_up(self, parts: Sequence[Part]) -> dict[str, Tally]:
        def tally(model: Model) -> Tally:
            own = [part.get(model.name, {}) for part in parts]
            return self.scorer.add_up(model, self._ks(model), self.folds(), own)

        return {model.name: tally(model) for model in self.models}

    def _ks(self, model: Model) -> Array:
        if model.on_columns:
            return np.array([self.analysis.columns_k])
        return self.analysis.ks if model.nested else self.grid


def baselines(analysis: Analysis, models: Sequence[Model]) -> list[Model]:
    """The same on the columns, where the last listed k is no stand-in for those."""
    return [model.without_pca for model in models if model.feels_rotation or analysis.is_capped]


def score_models(analysis: Analysis, models: Sequence[Model]) -> dict[str, Tally]:
    if analysis.data.y is None or not models:
        return {}
    return Predictions(Scorer(analysis, analysis.settings.exact), models).run()


def tally_at(scorer: Scorer, model: Model, ks: Sequence[int] | Array) -> Tally:
    """Refit a model at these ks. The tally lacks those at which it cannot be fitted."""
    return Predictions(scorer, [model], np.array(ks)).run()[model.name]


def accuracy_table(tallies: Mapping[str, Tally]) -> pd.DataFrame:
    """The columns of accuracy.csv."""

    def rows(name: str, tally: Tally) -> pd.DataFrame:
        scores = {"accuracy": tally.score("accuracy")}
        scores["balanced_accuracy"] = tally.score("balanced_accuracy")
        if tally.placements is not None:
            scores["roc_auc"] = tally.score("roc_auc")
        values = {scoring: score.values for scoring, score in scores.items()}
        errors = {f"{scoring}_se": score.standard_error for scoring, score in scores.items()}
        return _curve(tally).assign(classifier=name, **values, **errors)

    return _joined([rows(*each) for each in tallies.items()], ACCURACY_COLUMNS)


def regression_table(tallies: Mapping[str, Tally]) -> pd.DataFrame:
    """The columns of regression.csv."""

    def rows(name: str, tally: Tally) -> pd.DataFrame:
        r2 = tally.score("r2")
        return _curve(tally).assign(
            model=name, r2=r2.values, r2_se=r2.standard_error, rmse=tally.rmse
        )

    return _joined([rows(*each) for each in tallies.items()], REGRESSION_COLUMNS)


def _curve(tally: Tally) -> pd.DataFrame:
    counts = {"scored_rows": int(tally.scored_rows), "exact": np.bool_(tally.complete)}
    return pd.DataFrame({"k": tally.ks, **counts})


def _joined(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)

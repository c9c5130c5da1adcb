"""Score each model at every k, and PCA beside its alternatives, all fitted inside the folds."""

from typing import Any

import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.settings import Scoring
from pcashrink.core.folds import fold_table
from pcashrink.core.measure import Measure
from pcashrink.measures.likelihood import Likelihood
from pcashrink.measures.methods import Methods
from pcashrink.measures.predictions import (
    Predictions,
    accuracy_table,
    baselines,
    regression_table,
    score_models,
)
from pcashrink.measures.scorer import Scorer
from pcashrink.measures.tally import Tally
from pcashrink.steps.outputs import Scaled, output, transient


def measures(scaled: Scaled) -> list[Measure[Any]]:
    of_the_target = [] if scaled.dataset.y is None else [_predictions(scaled)]
    return [Likelihood(scaled.analysis), _methods(scaled), *of_the_target]


@output
def folds(scaled: Scaled) -> pd.DataFrame:
    rows, own_splits = scaled.dataset.rows, scaled.outputs.own_splits
    if not own_splits:
        return fold_table(scaled.outputs.folds.assigned, rows)
    table = pd.DataFrame([{"row": rows[s.test], "repeat": s.repeat} for s in own_splits])
    table["fold"] = table.groupby("repeat").cumcount()
    return table.explode("row").astype(int).sort_values(["row", "repeat"], ignore_index=True)


@output
def ppca(scaled: Scaled) -> pd.DataFrame:
    return scaled.total(Likelihood(scaled.analysis))


@output
def methods(scaled: Scaled) -> pd.DataFrame:
    return _compared(scaled)[0]


@output
def tallies(scaled: Scaled) -> dict[str, dict[str, Array]]:
    """Of the named models. The rule for k refits a caller's own only where it has to look."""
    if scaled.dataset.y is None or not (predictions := _predictions(scaled)).models:
        return {}
    return {name: tally.arrays() for name, tally in scaled.total(predictions).items()}


@output
def accuracy(scaled: Scaled) -> pd.DataFrame:
    return accuracy_table({} if scaled.dataset.continuous else _every_tally(scaled))


@output
def regression(scaled: Scaled) -> pd.DataFrame:
    return regression_table(_every_tally(scaled) if scaled.dataset.continuous else {})


@output
def unit_scores(scaled: Scaled) -> dict[str, dict[str, Array]]:
    """Each model's score by independent unit, and that of a random projection, to resample."""
    scoring: Scoring = "r2" if scaled.dataset.continuous else "accuracy"
    baseline = {name: tally for name, tally in _compared(scaled)[1].items() if name == "random"}
    return {name: vars(t.score(scoring)) for name, t in (_every_tally(scaled) | baseline).items()}


@output
def _every_tally(scaled: Scaled) -> dict[str, Tally]:
    models, stored = scaled.outputs.models, scaled["tallies"]
    named = {model.name: Tally(**stored[model.name]) for model in models if model.name in stored}
    own = [model for model in models if model.estimator is not None]
    return named | score_models(scaled.analysis, own)


@output
def _compared(scaled: Scaled) -> tuple[pd.DataFrame, dict[str, Tally]]:
    return scaled.total(_methods(scaled))


def _predictions(scaled: Scaled) -> Predictions:
    named = [model for model in scaled.outputs.models if model.estimator is None]
    return Predictions(_scorer(scaled), [*named, *baselines(scaled.analysis, named)])


def _methods(scaled: Scaled) -> Methods:
    if scaled.dataset.labels is None:
        return Methods(scaled.analysis, None)
    # The comparison keeps to the work limit, even under `exact`.
    scorer = Scorer(scaled.analysis, exact=False) if scaled.settings.exact else _scorer(scaled)
    return Methods(scaled.analysis, scorer, scaled.outputs.models)


@transient
def _scorer(scaled: Scaled) -> Scorer:
    """One for the models and the comparison, which then share the 5-NN of PCA."""
    return Scorer(scaled.analysis, scaled.settings.exact)

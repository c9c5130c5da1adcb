"""A quick check of what PCA costs boosted trees, which split on one column at a time."""

from dataclasses import dataclass

import numpy as np

from pcashrink.certify.evaluation import Evaluation
from pcashrink.config.catalog import models_for
from pcashrink.config.settings import Scoring
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import NOTICEABLE
from pcashrink.measures.predictions import Predictions
from pcashrink.measures.scorer import Scorer

ENOUGH_UNITS = 2_000  # held out, to see a loss of a point or two
ENOUGH_OF_OTHER_CLASSES = 300  # than the commonest


@dataclass(frozen=True)
class BoostedTrees:
    scoring: Scoring
    on_columns: float
    at_k: float
    clear_loss: bool
    beats_chance: bool


class _QuickPredictions(Predictions):
    label = "boosted trees"

    def folds(self) -> list[int]:
        """As many of the first repeat as hold enough rows."""
        data, folds = self.analysis.data, self.analysis.folds
        first, held_out = folds.first_repeat, np.zeros(self.analysis.rows, dtype=bool)
        for count, index in enumerate(first, 1):
            held_out[folds.splits[index].test] = True
            units = held_out.sum() if data.units is None else len(np.unique(data.units[held_out]))
            commonest = 0 if data.labels is None else np.bincount(data.labels[held_out]).max()
            if units >= ENOUGH_UNITS and held_out.sum() - commonest >= ENOUGH_OF_OTHER_CLASSES:
                return first[:count]
        return first


def boosted_trees(analysis: Analysis, k: int) -> BoostedTrees:
    (model,) = models_for(["boosted_trees"], analysis.data.continuous)
    models = [model, model.without_pca]
    scorer = Scorer(analysis, analysis.settings.exact)
    at_k, on_columns = _QuickPredictions(scorer, models, np.array([k])).run().values()
    evaluation = Evaluation(model, analysis.scoring, at_k, analysis.most_testable, on_columns)
    score = evaluation.with_columns
    tolerance = max(analysis.settings.goals.accuracy, NOTICEABLE)
    is_clear = score.loss_from(-1).clearly_exceeds(tolerance)[0]
    return BoostedTrees(
        analysis.scoring,
        on_columns=evaluation.columns_score,
        at_k=float(score.values[0]),
        clear_loss=bool(is_clear),
        beats_chance=evaluation.beats_chance,
    )

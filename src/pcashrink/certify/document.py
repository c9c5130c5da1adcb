"""The one answer of a run: the contents of answer.json."""

import numpy as np
import pandas as pd

from pcashrink.certify.boosting import BoostedTrees
from pcashrink.certify.outcome import Outcome
from pcashrink.config.settings import Aim, Settings
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import PLATEAU
from pcashrink.core.dataset import Dataset
from pcashrink.errors import InputError

OF_THE_TREES = ("scoring", "on_columns", "at_k", "clear_loss")


def aim_of(data: Dataset, settings: Settings) -> Aim:
    if settings.aim == "accuracy" and data.y is None:
        raise InputError(
            "`aim` is accuracy, but there is no target; set `target`, or another `aim`"
        )
    searched = settings.metric != "euclidean" or data.queries is not None
    if data.cells and data.queries is None:  # their full-rank neighbours are mostly noise
        return settings.aim or "signal"
    return settings.aim or ("recall" if searched or data.y is None else "accuracy")


def answer_document(
    analysis: Analysis,
    outcome: Outcome,
    choice: "pd.Series[float]",
    paragraphs: list[str],
    scaling_reason: str,
    trees: BoostedTrees | None,
) -> dict[str, object]:
    """`choice` is the outcome's row of choices.csv."""
    settings, answer, evaluation = analysis.settings, outcome.answer, outcome.evaluation
    goal, fallback = getattr(settings.goals, outcome.aim, PLATEAU), answer.fallback
    searched_by = "documents" if analysis.data.queries is None else "queries"
    costs = {name: choice[name] for name in ("explained_variance", "relative_p95", "recall")}
    loss = outcome.level + goal - outcome.score if evaluation else choice["accuracy_loss"]
    costs |= {"score": choice["accuracy"], "score_loss": round(loss, 12)}
    low, high = outcome.interval if evaluation else (np.nan, np.nan)
    costs |= {"score_low": low, "score_high": high}
    costs["score_on_columns"] = evaluation.columns_score if evaluation else np.nan
    of_signal = {"k_range": outcome.k_range} if outcome.k_range else {}
    return {
        "aim": outcome.aim,
        "scaling": analysis.scaling,
        "k": answer.k,
        **of_signal,
        "rank": answer.baseline_k,
        "max_k": analysis.n_components if analysis.is_capped else None,
        "certified": answer.certified,
        "use_pca": answer.use_pca,
        "informative": answer.informative or bool(trees and trees.beats_chance),
        "sentence": " ".join(paragraphs),
        "paragraphs": paragraphs,
        "fallback": {"k": fallback.k, "loss": fallback.loss} if fallback else None,
        "goal": goal,
        "level": float(outcome.level) if evaluation or of_signal else goal,
        "scoring": evaluation.scoring if evaluation else None,
        "model": evaluation.model.name if evaluation else None,
        "reference_k": answer.reference_k,
        "scaling_reason": scaling_reason,
        "metric": settings.metric,
        "searched_by": searched_by if outcome.aim == "recall" else None,
        "costs": {name: None if np.isnan(cost) else float(cost) for name, cost in costs.items()},
        "boosted_trees": trees and {key: getattr(trees, key) for key in OF_THE_TREES},
    }

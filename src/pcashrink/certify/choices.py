"""Every goal's and every classic rule's k, beside what that k costs."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from pcashrink.certify.classic_rules import classic_rules, habits
from pcashrink.certify.evaluation import Evaluation
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.sentences import note
from pcashrink.config.settings import Aim
from pcashrink.core.analysis import Analysis
from pcashrink.measures.score import Score

COSTS = ["explained_variance", "mean_relative_shrinkage", "relative_p95", "recall"]
COLUMNS = [
    *("rule", "k", *COSTS, "classifier", "accuracy", "accuracy_loss", "costs_accuracy"),
    *("goal", "score", "score_low", "score_high", "note"),
    *("certified", "fallback_k", "fallback_loss", "reference_k", "scoring"),
    *("use_pca", "informative"),
]
LOSS_COLUMNS = ["model", "scoring", "k", "score_loss", "score_loss_se"]
MAY_BE_UNKNOWN = ("certified", "costs_accuracy", "use_pca", "informative")
WHOLE_NUMBERS = dict.fromkeys(("k", "fallback_k", "reference_k"), "Int64")


def choice_table(
    analysis: Analysis, outcomes: Mapping[Aim, Outcome], curves: pd.DataFrame
) -> pd.DataFrame:
    """The columns of choices.csv."""
    classic = classic_rules(analysis, curves["log_likelihood"].to_numpy())
    classic |= habits(analysis) if "signal" in outcomes else {}
    rows: dict[str, Mapping[str, object]] = {"accuracy": {"note": "needs a target"}}
    rows |= {aim: _goal_row(analysis, outcome) for aim, outcome in outcomes.items()}
    rows |= {rule: asdict(choice) for rule, choice in classic.items()}
    table = pd.DataFrame([{"rule": rule, **row} for rule, row in rows.items()])
    table = table.astype(WHOLE_NUMBERS).join(curves.set_index("k")[COSTS], on="k")
    if evaluation := outcomes["accuracy"].evaluation if "accuracy" in outcomes else None:
        table = table.join(_accuracy_costs(evaluation, analysis.settings.goals.accuracy), on="k")
        table["classifier"], table["scoring"] = evaluation.model.name, evaluation.scoring
    # A model that is refitted is measured at some k only. Elsewhere the cost is unknown.
    return table.reindex(columns=COLUMNS).astype(dict.fromkeys(MAY_BE_UNKNOWN, "boolean"))


def score_loss_table(evaluation: Evaluation | None) -> pd.DataFrame:
    """The columns of score_loss.csv: `accuracy_loss` at every k that the goal's model was tried."""
    if evaluation is None:
        return pd.DataFrame(columns=LOSS_COLUMNS)
    loss, names = _loss(evaluation), (evaluation.model.name, evaluation.scoring)
    error = np.where(np.isfinite(loss.sampling_error), loss.sampling_error, np.nan)
    columns = *names, loss.ks, loss.values, error
    return pd.DataFrame(dict(zip(LOSS_COLUMNS, columns, strict=True)))


def _goal_row(analysis: Analysis, outcome: Outcome) -> dict[str, object]:
    answer, fallback = outcome.answer, outcome.answer.fallback
    return {
        "k": answer.k,
        "goal": outcome.level,
        "score": outcome.score,
        "score_low": outcome.interval[0],
        "score_high": outcome.interval[1],
        "note": note(analysis, outcome),
        "certified": answer.certified,
        "fallback_k": fallback.k if fallback else None,
        "fallback_loss": fallback.loss if fallback else float("nan"),
        "reference_k": answer.reference_k,
        "use_pca": answer.use_pca,
        "informative": answer.informative,
    }


def _loss(evaluation: Evaluation) -> Score:
    """Against the columns, or against all components if those do better."""
    baseline = -1 if evaluation.rotation_loss > 0 else len(evaluation.score.ks) - 1
    return evaluation.with_columns.loss_from(baseline)


def _accuracy_costs(evaluation: Evaluation, tolerance: float) -> pd.DataFrame:
    score, loss = evaluation.with_columns, _loss(evaluation)
    costs = {
        "accuracy": score.values,
        "accuracy_loss": loss.values,
        "costs_accuracy": loss.clearly_exceeds(tolerance),
    }
    return pd.DataFrame(costs, index=score.ks)

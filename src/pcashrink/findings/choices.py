"""Every rule's k, beside what that k costs."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.findings.classic_rules import Choice

COSTS = ["explained_variance", "mean_relative_shrinkage", "relative_p95", "recall"]
COLUMNS = [
    *("rule", "k", *COSTS, "classifier", "accuracy", "accuracy_loss", "costs_accuracy"),
    *("goal", "score", "score_low", "score_high", "note"),
]


def choice_table(
    by_goal: Mapping[str, Mapping[str, Any]],
    classic: Mapping[str, Choice],
    curves: pd.DataFrame,
    accuracy: pd.DataFrame,
    allowed_loss: float,
) -> pd.DataFrame:
    """The columns of choices.csv.

    `curves` has one row a k, of spectrum, shrinkage and neighbours. `accuracy` has one row for
    each classifier and k. The costs come from these, and so from all the rows.
    """
    rules = {**by_goal, **{rule: asdict(choice) for rule, choice in classic.items()}}
    table = pd.DataFrame([{"rule": rule, **row} for rule, row in rules.items()])
    table["k"] = table["k"].astype("Int64")
    table = table.join(curves.set_index("k")[COSTS], on="k")
    table["costs_accuracy"] = False
    if len(accuracy):
        at_full_rank = accuracy.groupby("classifier")["accuracy"].last()
        classifier = by_goal["accuracy"].get("classifier", at_full_rank.idxmax())
        curve = accuracy[accuracy["classifier"] == classifier].set_index("k")
        table = table.join(curve[["accuracy", "accuracy_se"]], on="k")
        loss = at_full_rank[classifier] - table["accuracy"]
        table["classifier"], table["accuracy_loss"] = classifier, loss
        table["costs_accuracy"] = loss > np.maximum(allowed_loss, 2 * table["accuracy_se"])
    return table.reindex(columns=COLUMNS).fillna({"note": ""})

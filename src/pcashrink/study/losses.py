"""The score that is lost at a level of variance, beside the measures that might predict it."""

import pandas as pd

LEVELS = (0.8, 0.9, 0.95, 0.99)
KEPT_VARIANCE = 0.95  # the level in common use
PREDICTORS = ("relative_error", "mean_relative_shrinkage", "recall_lost", "label_variance_lost")
CURVE = ["dataset", "target", "scaling", "model"]


def score_curves(accuracy: pd.DataFrame, regression: pd.DataFrame) -> pd.DataFrame:
    """Accuracy and R² as one table of `score_loss`, against the score with all components."""
    parts = [
        accuracy.rename(columns={"classifier": "model", "accuracy": "score"}).assign(
            target="classes"
        ),
        regression.rename(columns={"r2": "score"}).assign(target="continuous"),
    ]
    table = pd.concat([part[[*CURVE, "k", "score"]] for part in parts], ignore_index=True)
    table = table.astype({"k": int, "score": float})
    at_rank = table.groupby(CURVE)[["k", "score"]].transform("last", skipna=False)
    return table.assign(rank=at_rank["k"], score_loss=at_rank["score"] - table["score"])


def level_table(curves: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The columns of losses_by_level.csv: for each level, the first scored k that keeps it.

    `curves` has one row for each dataset, scaling and k, of spectrum, shrinkage and neighbours.
    """
    table = scores.merge(curves, on=["dataset", "scaling", "k"])
    table["relative_error"] = 1 - table["explained_variance"]
    table["recall_lost"] = 1 - table["recall"]
    table = table.merge(pd.DataFrame({"kept_variance": LEVELS}), how="cross")
    keeps = table["explained_variance"] >= table["kept_variance"] - 1e-12
    each = [*CURVE, "kept_variance"]
    first = table[keeps].drop_duplicates(each).sort_values(each, ignore_index=True)
    return first[[*each, "k", "rank", "score_loss", *PREDICTORS]]


def loss_table(levels: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """The columns of losses.csv: the classifiers at 95% of the variance, with the class gap."""
    table = levels[(levels["target"] == "classes") & (levels["kept_variance"] == KEPT_VARIANCE)]
    gap = curves["between_class_relative"] - curves["within_class_relative"]
    table = table.merge(curves[["dataset", "scaling", "k"]].assign(class_gap=gap))
    table = table.rename(columns={"model": "classifier", "score_loss": "accuracy_loss"})
    geometry = ["relative_error", "mean_relative_shrinkage", "class_gap"]
    keys = ["dataset", "scaling", "classifier", "k"]
    return table[[*keys, "accuracy_loss", *geometry, "recall_lost", "label_variance_lost"]]

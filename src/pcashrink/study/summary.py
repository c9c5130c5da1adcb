"""Tables across datasets. Each takes the datasets' own tables, stacked under `dataset`."""

from typing import get_args

import pandas as pd

from pcashrink.config.settings import Scaling

KEYS = ["dataset", "scaling"]
SCALINGS = get_args(Scaling)
ANSWER_COLUMNS = [
    *("dataset", "control", "rows", "features", "target", "aim", "scaling", "k", "rank"),
    *("certified", "fallback_k", "fallback_loss", "model", "scoring", "score_loss"),
    *("variance_95_k", "variance_95_loss", "sentence", "use_pca", "informative"),
    *("order", "groups", "near_copies", "synthetic_rows", "max_k"),
    *(f"variance_95_{what}_{each}" for each in SCALINGS for what in ("k", "loss")),
]


def summary_table(
    datasets: pd.DataFrame, spectra: pd.DataFrame, correlations: pd.DataFrame
) -> pd.DataFrame:
    """The columns of summary.csv. A dataset without classes has one row for each scaling."""

    def pearson(x: str, y: str, name: str, keys: list[str]) -> pd.DataFrame:
        rows = correlations[(correlations["x"] == x) & (correlations["y"] == y)]
        return rows[[*keys, "pearson"]].rename(columns={"pearson": name})

    each = [*KEYS, "classifier"]
    with_accuracy = pearson("reconstruction_error", "accuracy", "r_error_accuracy", each).merge(
        pearson("mean_shrinkage", "accuracy", "r_shrinkage_accuracy", each)
    )
    table = (
        spectra.groupby(KEYS, as_index=False)
        .agg(rank=("k", "max"))
        .merge(datasets)
        .merge(pearson("reconstruction_error", "mean_shrinkage", "r_error_shrinkage", KEYS))
        .merge(with_accuracy, how="left")
        .fillna({"classifier": ""})
    )
    correlated = ["r_error_shrinkage", "r_error_accuracy", "r_shrinkage_accuracy"]
    return table[[*each, "rows", "features", "rank", *correlated, "control"]].sort_values(each)


def on_one_score(choices: pd.DataFrame, accuracy: pd.DataFrame) -> pd.DataFrame:
    """Where the datasets with classes differ in their `scoring`, their losses are of accuracy."""
    of_classes = choices["scoring"].notna() & (choices["scoring"] != "r2")
    if choices.loc[of_classes, "scoring"].nunique() < 2:
        return choices
    curve, keys = accuracy.sort_values("k"), [*KEYS, "classifier"]
    losses = curve.groupby(keys)["accuracy"].transform("last") - curve["accuracy"]
    at_choice = choices[[*keys, "k"]].merge(curve.assign(loss=losses), how="left")["loss"]
    is_other = of_classes & (choices["scoring"] != "accuracy")
    return choices.assign(accuracy_loss=choices["accuracy_loss"].mask(is_other, at_choice.array))


def rule_table(
    choices: pd.DataFrame, datasets: pd.DataFrame, summary: pd.DataFrame
) -> pd.DataFrame:
    """How each rule for k fares, over the datasets on which it gives a k of at least 1."""
    table = choices[choices["k"] > 0].merge(summary[[*KEYS, "rank"]].drop_duplicates())
    table = table.merge(datasets[["dataset", "target"]])
    # choices.csv holds a continuous target's R² in the columns for accuracy.
    loss, costs = table["accuracy_loss"].astype(float), table["costs_accuracy"].eq(True)
    classes, continuous = table["target"] == "classes", table["target"] == "continuous"
    table = table.assign(
        kept=table["k"] / table["rank"],
        fallback=table["fallback_k"].astype(float) / table["rank"],
        certified=table["certified"].astype("boolean"),
        accuracy_loss=loss.where(classes),
        costs_accuracy=costs & classes,
        r2_loss=loss.where(continuous),
        costs_r2=costs & continuous,
    )
    by_rule = table.groupby(["scaling", "rule"])
    fares = by_rule.agg(
        datasets=("k", "size"),
        median_share_of_rank=("kept", "median"),
        median_relative_p95=("relative_p95", "median"),
        median_recall=("recall", "median"),
        median_accuracy_loss=("accuracy_loss", "median"),
        worst_accuracy_loss=("accuracy_loss", "max"),
        costs_accuracy=("costs_accuracy", "sum"),
        with_classes=("accuracy_loss", "count"),
        median_r2_loss=("r2_loss", "median"),
        worst_r2_loss=("r2_loss", "max"),
        costs_r2=("costs_r2", "sum"),
        with_continuous=("r2_loss", "count"),
        median_fallback_share_of_rank=("fallback", "median"),
    )
    fares["certified"] = by_rule["certified"].sum(min_count=1)
    return choices[["scaling", "rule"]].drop_duplicates().merge(fares.reset_index())


def answer_table(
    answers: pd.DataFrame, datasets: pd.DataFrame, choices: pd.DataFrame
) -> pd.DataFrame:
    """The columns of answers.csv. `answers` has each answer.json as a row, its keys flattened."""
    names = {
        "k": "variance_95_k",
        "accuracy_loss": "variance_95_loss",
        "classifier": "model",
        "scoring": "scoring",
    }
    usual = choices.loc[choices["rule"] == "variance_95", [*KEYS, *names]].rename(columns=names)
    # An answer names a model only if its aim is accuracy, but its costs always come from one.
    table = answers.drop(columns=["model", "scoring"]).merge(datasets).merge(usual, on=KEYS)
    for scaling, rows in usual.set_index("dataset").groupby("scaling"):
        at_95 = rows[["variance_95_k", "variance_95_loss"]].add_suffix(f"_{scaling}")
        table = table.join(at_95, on="dataset")
    table = table.rename(columns={"costs_score_loss": "score_loss"}).reindex(columns=ANSWER_COLUMNS)
    counts = [name for name in ANSWER_COLUMNS if name.endswith("_k") or "_k_" in name]
    return table.astype(dict.fromkeys([*counts, "groups"], "Int64"))

"""Tables across datasets. Each takes the datasets' own tables, stacked under `dataset`."""

import pandas as pd

KEYS = ["dataset", "scaling"]
KEPT_VARIANCE = 0.95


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


def loss_table(curves: pd.DataFrame, accuracy: pd.DataFrame) -> pd.DataFrame:
    """At the first scored k that keeps 95% of the variance: accuracy lost, and its predictors."""
    each = [*KEYS, "classifier"]
    table = accuracy[[*each, "k", "accuracy"]].merge(curves, on=[*KEYS, "k"])
    table["accuracy_loss"] = table.groupby(each)["accuracy"].transform("last") - table["accuracy"]
    table["relative_error"] = 1 - table["explained_variance"]
    table["class_gap"] = table["between_class_relative"] - table["within_class_relative"]
    table = table[table["explained_variance"] >= KEPT_VARIANCE - 1e-12].drop_duplicates(each)
    predictors = ["relative_error", "mean_relative_shrinkage", "class_gap"]
    return table[[*each, "k", "accuracy_loss", *predictors]]


def rule_table(choices: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """How each rule for k fares, over the datasets on which it gives a k of at least 1."""
    table = choices[choices["k"] > 0].merge(summary[[*KEYS, "rank"]].drop_duplicates())
    table["kept"] = table["k"] / table["rank"]
    fares = table.groupby(["scaling", "rule"], as_index=False).agg(
        datasets=("k", "size"),
        median_share_of_rank=("kept", "median"),
        median_relative_p95=("relative_p95", "median"),
        median_recall=("recall", "median"),
        median_accuracy_loss=("accuracy_loss", "median"),
        worst_accuracy_loss=("accuracy_loss", "max"),
        costs_accuracy=("costs_accuracy", "sum"),
    )
    return choices[["scaling", "rule"]].drop_duplicates().merge(fares)

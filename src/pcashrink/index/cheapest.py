"""The row of search.csv to build, and a sentence that says so."""

from typing import TypedDict, cast

import pandas as pd

PRECISION_WORDS = {"int4": "4 bits a dimension", "binary": "1 bit a dimension"}


class Row(TypedDict):
    """A row of search.csv. An empty cell is None."""

    pca: bool
    k: int
    precision: str
    bytes: int
    rescored: int
    recall: float
    recall_low: float


class Cheapest(Row):
    needs_full_vectors: bool
    without_rescoring: Row | None  # the cheapest row for those who keep no full vectors


def cheapest(table: pd.DataFrame, goal: float) -> Cheapest | None:
    """The index with the fewest bytes whose certified recall meets the goal.

    Parameters
    ----------
    table : DataFrame
        The rows of search.csv for one scaling.
    goal : float
        The recall that `recall_low` must reach.

    Returns
    -------
    dict or None
        The row, with `needs_full_vectors` and `without_rescoring`. Among rows of one size the
        simpler wins: first the one that needs no rescoring, then the one that needs no PCA.

    Examples
    --------
    >>> table = pd.DataFrame({"bytes": [96, 384], "recall_low": [0.6, 1]})
    >>> table = table.assign(pca=False, rescored=0)
    >>> cheapest(table, 0.9)["bytes"]
    384
    """
    passing = table[table["recall_low"] >= goal].sort_values(
        ["bytes", "rescored", "pca", "recall_low"], ascending=[True, True, True, False]
    )
    if "rotation_seed" in passing:  # empty cells have made floats of it
        passing = passing.astype({"rotation_seed": "Int64"})
    rows = cast(list[Row], passing.astype(object).where(passing.notna(), None).to_dict("records"))
    if not rows:
        return None
    return {
        **rows[0],
        "needs_full_vectors": rows[0]["rescored"] > 0,
        "without_rescoring": next((row for row in rows if not row["rescored"]), None),
    }


def describe(row: Cheapest | None, goal: float | None = None) -> str:
    """One sentence on what `cheapest` returned."""
    level = "the goal" if goal is None else f"{100 * goal:g}% recall"
    if row is None:
        return f"No index that was tried can be certified for {level}."
    sentence = f"The cheapest index certified for {level} takes {_index(row)}"
    if row["needs_full_vectors"]:
        sentence += f", if the full vectors are kept to rescore its top {row['rescored']:,}"
        if alone := row["without_rescoring"]:
            sentence += f"; without them it takes {_index(alone)}"
    return f"{sentence}."


def _index(row: Row) -> str:
    size = f"{row['bytes']:,} {'byte' if row['bytes'] == 1 else 'bytes'} a vector"
    dimensions = f"k = {row['k']:,}" if row["pca"] else "no PCA"
    precision = PRECISION_WORDS.get(row["precision"], row["precision"])
    return f"{size} ({dimensions}, {precision}, recall {row['recall']:.1%})"

"""The row of search.csv to build, and sentences that say so."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcashrink.config.engines import ENGINE_NAMES, Engine

Row = dict[str, Any]  # of search.csv. An empty cell is None
PRECISION_WORDS = {
    "int4": "4 bits a dimension",
    "int2": "2 bits a dimension",
    "int1": "TurboQuant's 1 bit a dimension",
    "binary": "1 bit a dimension",
    "pq": "a product quantizer",
    "rabitq": "RaBitQ",
}


def cheapest(table: pd.DataFrame, goal: float) -> Row | None:
    """The index with the fewest bytes, codebooks included, whose certified recall meets the goal.

    Parameters
    ----------
    table : DataFrame
        The rows of search.csv for one scaling.
    goal : float
        The recall that `recall_low` must reach.

    Returns
    -------
    dict or None
        The row, with `needs_full_vectors` and `without_rescoring`, the cheapest row for those who
        keep none. Among rows of one size the simpler wins: first the one that needs no rescoring,
        then the one that needs no PCA.

    Examples
    --------
    >>> table = pd.DataFrame({"total_bytes": [96, 384], "recall_low": [0.6, 1]})
    >>> table = table.assign(pca=False, rescored=0)
    >>> cheapest(table, 0.9)["total_bytes"]
    384
    """
    passing = table[table["recall_low"] >= goal].sort_values(
        ["total_bytes", "rescored", "pca", "recall_low"], ascending=[True, True, True, False]
    )
    if "rotation_seed" in passing:  # empty cells have made floats of it
        passing = passing.astype({"rotation_seed": "Int64"})
    cells = passing.astype(object).where(passing.notna(), None)
    rows = [{str(name): cell for name, cell in row.items()} for row in cells.to_dict("records")]
    if not rows:
        return None
    return rows[0] | {
        "needs_full_vectors": rows[0]["rescored"] > 0,
        "without_rescoring": next((row for row in rows if not row["rescored"]), None),
    }


def describe(row: Row | None, goal: float, engine: Engine) -> str:
    """What `cheapest` returned, in words."""
    level, place = f"{100 * goal:g}% recall", ENGINE_NAMES[engine]
    if row is None:
        return f"In {place}, no index that was tried can be certified for {level}."
    text = f"In {place}, the cheapest index certified for {level} takes {_index(row)}."
    if not row["needs_full_vectors"]:
        return text
    text += (
        f" It counts on rescoring its top {row['rescored']:,} by the full vectors, kept on disk."
    )
    if alone := row["without_rescoring"]:
        return f"{text} Without them it takes {_index(alone)}."
    return f"{text} Without them no index that was tried will do."


def _index(row: Mapping[str, Any]) -> str:
    size = f"{row['bytes']:,} {'byte' if row['bytes'] == 1 else 'bytes'} a vector"
    if round(row["total_bytes"], 1) > row["bytes"]:
        size += f", or {row['total_bytes']:,.1f} with its codebooks"
    dimensions = f"k = {row['k']:,}" if row["pca"] else "no PCA"
    precision = PRECISION_WORDS.get(row["precision"], row["precision"])
    return f"{size} ({dimensions}, {precision}, recall {row['recall']:.1%})"

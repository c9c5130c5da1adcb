"""The row of search.csv to build, and sentences that say so."""

from typing import Any

import pandas as pd

from pcashrink.config.engines import ENGINE_NAMES, Engine
from pcashrink.config.scores import counted, exact_percent

Row = dict[str, Any]  # of search.csv. An empty cell is None
NOTABLE_CODEBOOKS = 1.1  # codebooks that add less than this factor are left to the page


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


def describe(row: Row | None, goal: float, engine: Engine, width: int) -> str:
    """What `cheapest` returned, in words. `width` is that of the full vectors."""
    level, place = f"{exact_percent(goal)} of the neighbours", ENGINE_NAMES[engine]
    if row is None:
        return f"In {place}, no index that was tried is sure to find {level}."
    text = (
        "A search index can also compress the numbers, and may then keep another number of "
        f"components. In {place}, the cheapest that finds {level} takes "
        f"{counted(row['bytes'], 'byte')} a vector, in place of {4 * width:,}."
    )
    if row["total_bytes"] >= NOTABLE_CODEBOOKS * row["bytes"]:
        text += f" With the tables that its vectors share, the total is {row['total_bytes']:,.1f}."
    if not row["needs_full_vectors"]:
        return text
    text += (
        f" It needs the full vectors on disk, to rank its best {row['rescored']:,} results again."
        " That is called rescoring."
    )
    if alone := row["without_rescoring"]:
        return f"{text} Without it the cheapest takes {counted(alone['bytes'], 'byte')}."
    return f"{text} Without it no index that was tried will do."

"""Selections from a result table that hold whether it came from a CSV or from memory.

A gap may be NaN, None, `pd.NA` or "", and a table that does not apply may lack its columns.
"""

from typing import Any

import numpy as np
import pandas as pd

from pcashrink.arrays import Array


def where(table: pd.DataFrame, **cells: object) -> pd.DataFrame:
    for column, cell in cells.items():
        if len(table):
            table = table.loc[_cells(table, column) == cell]
    return table


def filled(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows that have a value in the column."""
    if column not in table:
        return table.iloc[:0]
    has_value = _cells(table, column) != ""
    return table if has_value.all() else table.loc[has_value]


def numbers(table: pd.DataFrame, column: str) -> Array:
    """With NaN for a gap."""
    return table[column].to_numpy(float, na_value=np.nan) if len(table) else np.empty(0)


def distinct(table: pd.DataFrame, column: str) -> list[str]:
    """In the order of first appearance."""
    return list(dict.fromkeys(map(str, _cells(table, column)))) if len(table) else []


def groups(table: pd.DataFrame, column: str) -> dict[str, pd.DataFrame]:
    """The rows for each text in a column, in the order of first appearance."""
    if table.empty:
        return {}
    return {str(text): rows for text, rows in table.groupby(_cells(table, column), sort=False)}


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """Rows for a template, with None for a gap."""
    return [
        {column: None if pd.isna(cell) or cell == "" else cell for column, cell in row.items()}
        for row in table.to_dict("records")
    ]


def _cells(table: pd.DataFrame, column: str) -> Array:
    cells: Array = np.array(table[column].array, dtype=object)
    cells[pd.isna(cells)] = ""
    return cells

"""Lines and cells below a header that are no part of its table."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.errors import InputError, listing
from pcashrink.io.cells import as_text, is_word
from pcashrink.io.read.text.lines import JUDGED_COLUMNS
from pcashrink.io.table import Table

STRAY_SHARE = 0.2  # of the rows


def repeats_header(frame: pd.DataFrame, cells: list[str]) -> list[int]:
    """The rows where files that were joined end to end give their header again."""
    if len(cells) < 2:
        return []
    rows = np.arange(len(frame))
    for position, cell in enumerate(cells[:JUDGED_COLUMNS]):
        if cell and len(rows):
            column = frame.iloc[rows, position]
            if column.dtype.kind != "O":
                return []
            rows = rows[as_text(column).str.lstrip("\ufeff").to_numpy() == cell]
    return rows.tolist()


def titles_of_more_tables(
    frame: pd.DataFrame,
    line_numbers: Array,
    filled: Array,
    headers: list[int],
    titles: Collection[str],
) -> list[int]:
    """The rows that repeat one of the table's `titles`, as on a new page. Any other title stops.

    A title is a lone word or more. It stands above a header, or between a blank line and rows.
    """
    if frame.shape[1] < 3 or frame.dtypes.iloc[0].kind != "O":
        return []
    sizes = frame.notna().to_numpy().sum(axis=1)[filled]
    after_blank = np.diff(filled, prepend=-1) > 1
    is_full, is_header = sizes >= max(3, np.median(sizes)), np.isin(filled, headers)
    again = []
    for place in np.flatnonzero(sizes[:-1] == 1):
        cell = frame.iloc[filled[place], 0]
        heads_a_table = is_header[place + 1] or (after_blank[place] and is_full[place + 1])
        if not (heads_a_table and isinstance(cell, str) and is_word(cell)) or cell[0] == "#":
            continue
        if cell.strip() not in titles:
            raise InputError(
                f"line {line_numbers[filled[place]]} ({listing([cell.strip()])}) is the title of "
                "another table; save each table in a file of its own, or remove that line"
            )
        again.append(filled[place])
    return again


def stray_columns(table: Table, header: list[str], names: list[str]) -> dict[str, str]:
    """The columns beyond the header's last name that few rows reach, each with its reason."""
    last = max(place for place, cell in enumerate(header) if cell)
    beyond = table.frame[[name for name in names[last + 1 :] if name in table.frame]].notna()
    stray = beyond.loc[:, beyond.mean() <= STRAY_SHARE]
    if stray.empty:
        return {}
    first = table.place(int(stray.any(axis=1).argmax()))
    return dict.fromkeys(stray.columns, f"a few cells beyond the header, from {first} on")

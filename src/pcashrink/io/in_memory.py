"""Data frames and arrays that a caller gives in place of files. They are read by the same rules."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError
from pcashrink.io.matrix import no_cosine, numeric_matrix
from pcashrink.io.read.lists import unpack_cells
from pcashrink.io.read.summaries import only_samples
from pcashrink.io.read.typed import frame_as_table
from pcashrink.io.table import Table, column_names


@dataclass(frozen=True)
class InMemory:
    """What is None here comes from a file or a column, if at all."""

    data: pd.DataFrame | Array | None = None
    target: Any = None  # one value for each row
    groups: Any = None
    queries: Any = None

    @property
    def source(self) -> dict[str, str]:
        is_frame = isinstance(self.data, pd.DataFrame)
        return {"kind": "memory", "title": "a data frame" if is_frame else "an array"}

    def column(self, key: str, table: Table) -> pd.Series | None:
        """The values of `target` or `groups`, for the rows of the table."""
        if (given := getattr(self, key)) is None:
            return None
        rows = len(table.frame if self.data is None else self.data)
        values = one_a_row(given, rows, key)
        if isinstance(self.data, pd.DataFrame):
            if _is_in_another_order(given, self.data.index):
                raise InputError(
                    f"`{key}` has the data's index in another order; pass {key}.loc[data.index], "
                    f"or {key}.to_numpy() to go by position"
                )
            values = values.take(table.frame.index.to_numpy())  # a row of totals may have gone
        if key != "target" or not isinstance(values.name, str):
            values = values.rename(column_names([*table.frame.columns, key])[-1])
        return values.set_axis(table.frame.index)


def as_data(data: Any) -> pd.DataFrame | Array:
    """A frame, or a matrix of floats. Neither changes if the caller's does, unless it is mapped."""
    if issparse(data):
        raise InputError("the data is sparse, and centring makes it dense; pass data.toarray()")
    if isinstance(data, pd.DataFrame):
        return data.copy()
    if hasattr(data, "to_pandas"):  # a table of Arrow or Polars
        return as_data(data.to_pandas())
    if isinstance(data, np.ma.MaskedArray):
        return numeric_matrix(np.where(data.mask, np.nan, data.data))
    if isinstance(data, np.memmap):
        return numeric_matrix(data)
    try:
        matrix = np.array(data, order="C")
    except ValueError:
        raise InputError("the rows differ in length; give each all the columns") from None
    if matrix.dtype.kind in "OSU" and matrix.ndim == 2:
        return pd.DataFrame(matrix, columns=column_names([""] * matrix.shape[1])).infer_objects()
    return numeric_matrix(matrix)


def table_of(frame: pd.DataFrame, options: ReadOptions) -> Table:
    # What filtering or joining left of the row numbers says nothing about the rows.
    if frame.index.names == [None] and frame.index.dtype.kind in "iu":
        frame = frame.reset_index(drop=True)
    table = replace(frame_as_table(frame), decimal=options.decimal)
    return unpack_cells(only_samples(table, footnotes=False, summaries=True), options, limited=True)


def one_a_row(values: Any, rows: int, name: str) -> pd.Series:
    """As a column. A masked array's hidden values are missing ones."""
    if np.shape(values) not in ((rows,), (rows, 1)):
        raise InputError(
            f"{name} has shape {np.shape(values)}; give one value for each of {rows} rows"
        )
    if isinstance(values, pd.DataFrame):
        return values.iloc[:, 0]
    return pd.Series(values if np.ndim(values) == 1 else np.ravel(values))


def checked_queries(values: Any, width: int, metric: str) -> Array:
    queries = np.array(numeric_matrix(values))
    if len(queries) == 0 or queries.shape[1] != width:
        raise InputError(
            f"queries has shape {queries.shape}; give rows of {width} columns, as X has"
        )
    if not (finite := np.isfinite(queries)).all():
        row, column = np.argwhere(~finite)[0]
        raise InputError(f"queries holds NaN or infinity in row {row}, column {column}; remove it")
    if metric == "cosine" and not (nonzero := queries.any(axis=1)).all():
        raise no_cosine(f"row {np.argmin(nonzero)} of queries")
    return queries


def _is_in_another_order(values: Any, index: pd.Index) -> bool:
    if not isinstance(values, pd.Series | pd.DataFrame) or values.index.equals(index):
        return False
    return bool(values.index.isin(index).all())

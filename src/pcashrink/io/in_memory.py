"""Data frames and arrays that a caller gives in place of files. They are read by the same rules."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError
from pcashrink.io.matrix import check_finite, no_cosine, numeric_matrix
from pcashrink.io.read.lists import unpack_cells
from pcashrink.io.read.summaries import only_samples
from pcashrink.io.read.typed import frame_as_table
from pcashrink.io.sparse.named import NamedMatrix, sparse_rows
from pcashrink.io.sparse.reading import as_named
from pcashrink.io.table import Table, column_names
from pcashrink.sparse import Matrix, SparseRows


@dataclass(frozen=True)
class InMemory:
    """What is None here comes from a file or a column, if at all."""

    data: pd.DataFrame | Array | NamedMatrix | None = None
    target: Any = None  # one value for each row
    groups: Any = None
    queries: Any = None

    @property
    def source(self) -> dict[str, str]:
        title = "a data frame" if isinstance(self.data, pd.DataFrame) else "an array"
        if isinstance(self.data, NamedMatrix):
            title = "AnnData" if self.data.cells else "a sparse matrix"
        return {"kind": "memory", "title": title}

    def column(self, key: str, table: Table) -> pd.Series | None:
        """The values of `target` or `groups`, for the rows of the table."""
        if (given := getattr(self, key)) is None:
            return None
        rows = len(table.frame if self.data is None else self.data)
        values = one_a_row(given, rows, key)
        frame = self.data.beside if isinstance(self.data, NamedMatrix) else self.data
        if isinstance(frame, pd.DataFrame) and _is_in_another_order(given, frame.index):
            raise InputError(
                f"`{key}` has the data's index in another order; pass {key}.loc[data.index], "
                f"or {key}.to_numpy() to go by position"
            )
        if isinstance(self.data, pd.DataFrame):
            values = values.take(table.frame.index.to_numpy())  # a row of totals may have gone
        if key != "target" or not isinstance(values.name, str):
            values = values.rename(column_names([*table.frame.columns, key])[-1])
        return values.set_axis(table.frame.index)


def as_data(data: Any, options: ReadOptions) -> pd.DataFrame | Array | NamedMatrix:
    """A frame, or a matrix. Neither changes if the caller's does, unless it is mapped."""
    if (named := as_named(data, options)) is not None:
        return named
    if isinstance(data, pd.DataFrame):
        return data.copy()
    if hasattr(data, "to_pandas"):  # a table of Arrow or Polars
        return as_data(data.to_pandas(), options)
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


def checked_queries(values: Any, X: Matrix, metric: str) -> Matrix:
    """Sparse or dense, as the rows that they search are."""
    stored = values.matrix if isinstance(values, SparseRows) else values
    queries = sparse_rows(stored) if issparse(stored) else np.array(numeric_matrix(stored))
    if len(queries) == 0 or queries.shape[1] != X.shape[1]:
        raise InputError(
            f"queries has shape {queries.shape}; give rows of {X.shape[1]} columns, as X has"
        )
    if isinstance(X, SparseRows):
        queries = queries if isinstance(queries, SparseRows) else sparse_rows(queries)
        check_finite(queries, None, "row {} of queries".format)
        if metric == "cosine" and not (lengths := np.diff(queries.matrix.indptr)).all():
            raise no_cosine(f"row {np.argmin(lengths)} of queries")
        return X.like(queries.matrix)
    queries = queries[:]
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

"""Query vectors, which are never the documents under another name."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError, listing
from pcashrink.io import cells, limits
from pcashrink.io.names import ROW_NAMES, is_key_name
from pcashrink.io.read.files import read_table
from pcashrink.io.table import Table, matching
from pcashrink.io.vectors.collection import check_rows, open_vectors
from pcashrink.io.vectors.formats import open_arrays
from pcashrink.io.vectors.shards import is_of_vectors, shard_files

QUERY_NAME = re.compile(r"quer.*|x?q|test")


def read_queries(
    path: Path, options: ReadOptions, features: Sequence[str], documents: str | None = None
) -> tuple[Array, pd.DataFrame]:
    """Query vectors, in any format of vectors or as a table of numbers, and their identifiers.

    If the documents are in this file too, `documents` is the name of their array or column.
    """
    if path.is_dir() or is_of_vectors(path):
        arrays = open_arrays(shard_files(path)[0])
        widths = {name: array.shape[1] for name, array in arrays.items() if array.is_matrix}
        name = _name_of_queries(path, widths, len(features), options, documents)
        vectors = open_vectors(path, ReadOptions(vectors=name or None, metric=options.metric))
        _check_shape(vectors.shape, len(features), path)
        queries = np.concatenate(list(vectors.blocks()))
        if set(vectors.features) == set(features):
            queries = queries.take(pd.Index(vectors.features).get_indexer(pd.Index(features)), 1)
        keys = {name: vectors.column(name) for name in vectors.beside if is_key_name(name)}
        return queries, pd.DataFrame(keys)
    table = read_plain_table(path, options)
    names = [name for name in without_index(table) if is_key_name(name) and name not in features]
    widths = {name: len(dimensions) for name, dimensions in table.vectors.items()}
    if name := _name_of_queries(path, widths, len(features), options, documents):
        columns = table.vectors[name]
    else:
        columns = [name for name in without_index(table) if name not in names]
        if set(features) <= set(columns) and not features[0].startswith("column_"):
            columns = list(features)
    _check_shape((len(table.frame), len(columns)), len(features), path)
    queries = numbers_of(table, columns, path)
    check_rows(queries, options.metric, path)
    return queries, table.frame[names].reset_index(drop=True)


def _name_of_queries(
    path: Path, widths: dict[str, int], width: int, options: ReadOptions, documents: str | None
) -> str | None:
    """Which of a file's arrays or columns of vectors holds the queries; None if it has no such."""
    others = [name for name in widths if name != documents]
    if options.query_vectors:
        if found := matching(options.query_vectors, others):
            return found[0]
        if documents and matching(options.query_vectors, [documents]):
            raise InputError(f"`query_vectors` names the documents, {documents!r}; name another")
        raise InputError(
            f"`query_vectors` names no vectors in {path.name}: {options.query_vectors!r}; "
            f"it holds {listing(filter(None, widths)) or 'none that have a name'}"
        )
    if documents is not None and not others:
        raise InputError(
            f"{path.name} holds the documents, and no other vectors; give the queries in a file "
            "of their own, or leave `queries` out to search by document"
        )
    fitting = [name for name in others if widths[name] == width] or others
    named = [name for name in fitting if QUERY_NAME.fullmatch(name_key(name))]
    if len(chosen := named or fitting) > 1:
        raise InputError(f"{path.name} holds {listing(chosen)}; set `query_vectors` to one of them")
    return chosen[0] if chosen else None


def _check_shape(shape: tuple[int, int], width: int, path: Path) -> None:
    if shape[1] != width:
        raise InputError(
            f"the queries in {path.name} have {shape[1]:,} dimensions, and the collection has "
            f"{width:,}; embed both with one model, and give the numbers alone"
        )
    limits.check_size(shape[0], limits.QUERIES, "queries")


def read_plain_table(path: Path, options: ReadOptions, header: bool | None = None) -> Table:
    """The dataset's keys describe its own file, so only `encoding` applies to this one."""
    plain = ReadOptions(encoding=options.encoding, header=header)
    try:
        table = read_table(path, plain)
    except InputError as error:
        try:  # a first line such as 0,1,2 is in doubt as the head of a dataset; here it is data
            table = read_table(path, plain.replace(header=False))
        except InputError:
            raise InputError(f"{path.name}: {error}") from None
    corner, *others = table.frame.iloc[0]
    if pd.isna(corner) and others == list(range(len(others))):  # pandas numbered the columns
        return read_table(path, plain.replace(header=True))
    return table


def without_index(table: Table) -> list[str]:
    """pandas and R write the numbers of the rows in a first column that has no name."""
    return [name for name in table.frame.columns if name != ROW_NAMES]


def numbers_of(table: Table, columns: list[str], path: Path) -> Array:
    values = np.column_stack([cells.as_floats(table.frame[n], table.decimal) for n in columns])
    if not (finite := np.isfinite(values)).all():
        row, column = np.argwhere(~finite)[0]
        cell = table.frame[columns[column]].iloc[row]
        raise InputError(
            f"{path.name}, {table.place(row)}, column {columns[column]!r} holds "
            f"{'NaN or nothing' if pd.isna(cell) else listing([cell])}; give a number"
        )
    return values

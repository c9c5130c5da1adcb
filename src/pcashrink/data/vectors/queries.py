"""Query vectors, and the judgments that say which rows answer them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data import cells, limits
from pcashrink.data.files import read_table
from pcashrink.data.options import Options, name_key
from pcashrink.data.table import Table
from pcashrink.data.vectors.collection import check_rows, open_vectors
from pcashrink.data.vectors.formats import open_arrays
from pcashrink.data.vectors.shards import SUFFIXES, shard_files
from pcashrink.errors import InputError, listing

# What people call the columns of a file of judgments, without a closing "id" or "index".
JUDGMENT_COLUMNS = (
    ("query", "q", "question", "topic"),
    ("row", "doc", "document", "d", "corpus", "passage"),
    ("grade", "relevance", "relevant", "rel", "score", "label", "rating", "judgment"),
)


def read_queries(path: Path, options: Options, features: Sequence[str]) -> Array:
    """Query vectors, in any format of vectors or as a table of numbers."""
    if path.is_dir() or path.suffix.lower() in SUFFIXES:
        name = _array_of_queries(shard_files(path)[0], options.vectors)
        vectors = open_vectors(path, Options(vectors=name, metric=options.metric))
        _check_shape(vectors.shape, len(features), path)
        queries = np.concatenate(list(vectors.blocks()))
        if set(vectors.features) == set(features):
            queries = queries.take(pd.Index(vectors.features).get_indexer(pd.Index(features)), 1)
        return queries
    table = _table(path, options)
    columns = _without_index(table)
    if set(features) <= set(columns) and not features[0].startswith("column_"):
        columns = list(features)
    _check_shape((len(table.frame), len(columns)), len(features), path)
    queries = _numbers(table, columns, path)
    check_rows(queries, options.metric, path)
    return queries


def read_relevance(path: Path, options: Options, queries: int, rows: int) -> Array:
    """Judgments, one a row: the query, the row and the grade, which is 1 unless it is given."""
    table = _table(path, options)
    if all(map(str.isdecimal, table.frame.columns)):  # a judgment, and no header
        table = _table(path, options, header=False)
    values = _numbers(table, _judgment_columns(table, path), path)
    for column, (what, count) in enumerate({"query": queries, "row": rows}.items()):
        numbers = values[:, column]
        if (wrong := np.flatnonzero((numbers < 0) | (numbers >= count) | (numbers % 1 > 0))).size:
            raise InputError(
                f"{path.name}, {table.place(wrong[0])} names {what} {numbers[wrong[0]]:.15g}, "
                f"which is out of range; give whole numbers from 0 up to {count - 1}"
            )
    judgments = pd.DataFrame(values).reindex(columns=range(3), fill_value=1.0).drop_duplicates()
    if (again := judgments.index[judgments.duplicated([0, 1])]).size:
        raise InputError(
            f"{path.name}, {table.place(again[0])} gives another grade to a query and row that "
            "were judged before; keep one of the two"
        )
    if not (judgments[2] > 0).any():
        raise InputError(f"{path.name} has no grade above 0; give at least one relevant row")
    return judgments.to_numpy()


def _array_of_queries(path: Path, documents: str | None) -> str | None:
    """One file may hold both the documents, which `vectors` names, and the queries."""
    matrices = [name for name, array in open_arrays(path).items() if array.is_matrix]
    if len(matrices) < 2:
        return None
    named = [name for name in matrices if name_key(name).startswith("quer")]
    return named[0] if len(named) == 1 else documents


def _check_shape(shape: tuple[int, int], width: int, path: Path) -> None:
    if shape[1] != width:
        raise InputError(
            f"the queries in {path.name} have {shape[1]:,} dimensions, and the collection has "
            f"{width:,}; embed both with one model, and give the numbers alone"
        )
    limits.check_size(shape[0], limits.QUERIES, "queries")


def _table(path: Path, options: Options, header: bool | None = None) -> Table:
    """The dataset's keys describe its own file, so only `encoding` applies to this one."""
    plain = Options(encoding=options.encoding, header=header)
    try:
        table = read_table(path, plain)
    except InputError as error:
        try:  # a first line such as 0,1,2 is in doubt as the head of a dataset; here it is data
            table = read_table(path, replace(plain, header=False))
        except InputError:
            raise InputError(f"{path.name}: {error}") from None
    corner, *others = table.frame.iloc[0]
    if pd.isna(corner) and others == list(range(len(others))):  # pandas numbered the columns
        return read_table(path, replace(plain, header=True))
    return table


def _judgment_columns(table: Table, path: Path) -> list[str]:
    """By name where a header gives them, and otherwise in order."""
    columns = _without_index(table)
    stems = {name_key(name).removesuffix("id").removesuffix("index"): name for name in columns}
    query, row, grade = (
        next((stems[stem] for stem in spellings if stem in stems), None)
        for spellings in JUDGMENT_COLUMNS
    )
    if query and row and grade:
        return [query, row, grade]
    if query and row:
        if others := list(table.frame[columns].drop(columns=[query, row]).select_dtypes("number")):
            raise InputError(
                f"{path.name} has numbers in {listing(others)}; call that column grade, or drop it"
            )
        return [query, row]
    if len(columns) == 4 and table.frame[columns[1]].isin([0, "Q0"]).all():
        del columns[1]  # TREC's qrels have a column that says nothing
    if len(columns) not in (2, 3):
        raise InputError(
            f"{path.name} has the columns {listing(columns)}; give query,row or query,row,grade"
        )
    return columns


def _without_index(table: Table) -> list[str]:
    """pandas and R write the numbers of the rows in a first column that has no name."""
    return [name for name in table.frame.columns if name != "Unnamed: 0"]


def _numbers(table: Table, columns: list[str], path: Path) -> Array:
    def parsed(column: pd.Series) -> Array:
        if column.dtype.kind in "fiub":
            return column.to_numpy(float, na_value=np.nan)
        return cells.parse_numbers(cells.as_text(column), table.decimal or ".")

    values = np.column_stack([parsed(table.frame[name]) for name in columns])
    if not (finite := np.isfinite(values)).all():
        row, column = np.argwhere(~finite)[0]
        cell = table.frame[columns[column]].iloc[row]
        raise InputError(
            f"{path.name}, {table.place(row)}, column {columns[column]!r} holds "
            f"{'NaN or nothing' if pd.isna(cell) else listing([cell])}; give a number"
        )
    return values

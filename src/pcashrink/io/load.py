"""A user's dataset, from files or from memory: a table, an array or a collection of vectors."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, row_blocks
from pcashrink.config.reading import ReadOptions
from pcashrink.core.dataset import Dataset
from pcashrink.errors import InputError, listing
from pcashrink.io.clean.prepare import prepare, prepare_matrix
from pcashrink.io.encoding import Encoding, Substitutions
from pcashrink.io.in_memory import InMemory, checked_queries, table_of
from pcashrink.io.matrix import numeric_matrix
from pcashrink.io.names import is_id_name, is_key_name
from pcashrink.io.read.files import (
    array_as_table,
    explained,
    map_array,
    read_pieces,
    read_table,
    suffix_of,
)
from pcashrink.io.read.label_files import read_labels
from pcashrink.io.read.lists import unpack_cells
from pcashrink.io.read.typed import frame_as_table
from pcashrink.io.sparse.columns import table_beside, with_columns
from pcashrink.io.sparse.named import NamedMatrix
from pcashrink.io.sparse.reading import as_named, read_named
from pcashrink.io.table import Table, column_names, matching
from pcashrink.io.vectors.collection import Vectors, holds_vectors, mapped_copy, open_vectors
from pcashrink.io.vectors.judgments import Judged, read_relevance
from pcashrink.io.vectors.queries import read_queries
from pcashrink.sparse import SparseRows


class _Matrix(NamedTuple):
    """Features that need no cleaning. `name` is that of their array or column in the file."""

    named: NamedMatrix
    name: str = ""


def load_files(
    files: Mapping[str, Path], options: ReadOptions, scratch: Path, given: InMemory | None = None
) -> Dataset:
    """`files` has any of `path`, `labels`, `queries` and `relevance`, and `given` the rest."""
    given = given or InMemory()
    if options.query_vectors:
        files = {"queries": files["path"], **files}
    labelled = "labels" in files or given.target is not None
    named = read_named(files["path"], options) if given.data is None else given.data
    if isinstance(named, NamedMatrix):
        table, named, options = table_beside(named, options, labelled)
        matrix: _Matrix | None = _Matrix(named)
    elif given.data is None:
        table, matrix = _read(files, options, scratch, labelled)
    elif isinstance(given.data, pd.DataFrame):
        table, matrix = table_of(given.data, options), None
    elif _needs_no_cleaning(array := np.asanyarray(given.data), options, labelled):
        table, matrix = _nothing_beside(array)
    else:
        table, matrix = array_as_table(array), None
    if options.layer and not (matrix and matrix.named.cells):
        raise InputError(
            "`layer` is for AnnData, and for 10x files with several genomes; remove it"
        )

    labels = given.column("target", table)
    if (groups := given.column("groups", table)) is not None:
        table = replace(table, frame=pd.concat([table.frame, groups], axis=1))
        options = options.replace(groups=groups.name)
    if "labels" in files:
        table, labels = read_labels(files["labels"], table, options)
    if matrix is None:
        dataset = prepare(table, options, labels)
    else:
        dataset = prepare_matrix(matrix.named, table, options, labels)

    if given.queries is not None:
        dataset, query_ids = _with_given_queries(dataset, given.queries, options)
    elif "queries" in files:
        documents = _documents_beside_queries(files, matrix, table, dataset)
        dataset, query_ids = _with_queries(dataset, files["queries"], options, documents)
    elif "relevance" in files:
        raise InputError("`relevance` judges queries, and there are none; set `queries`")
    if "relevance" in files:
        return _with_relevance(dataset, files["relevance"], table, query_ids, options)
    return dataset


def _read(
    files: Mapping[str, Path], options: ReadOptions, scratch: Path, labelled: bool
) -> tuple[Table, _Matrix | None]:
    """A table or, for a matrix, the columns beside it. A matrix is mapped from our own copy."""
    path = files["path"]
    if holds_vectors(path, options, searched="queries" in files):
        vectors = open_vectors(path, options, [file for file in files.values() if file != path])
        table = _beside(vectors, options, labelled)
        return table, _Matrix(
            NamedMatrix(mapped_copy(vectors, scratch), vectors.features), vectors.name
        )
    if suffix_of(path) == ".npy":
        with explained(path, options):
            X = numeric_matrix(map_array(path).T if options.transpose else map_array(path))
        if _needs_no_cleaning(X, options, labelled):
            np.save(scratch / "X.npy", np.ascontiguousarray(X))
            return _nothing_beside(map_array(scratch / "X.npy"))
    return read_table(path, options), None


def _needs_no_cleaning(X: Array, options: ReadOptions, labelled: bool) -> bool:
    """Unless a key or a missing value calls for work on its columns."""
    by_column = options.drop or options.categories or options.groups or options.missing_values
    if by_column or (options.target and not labelled):
        return False
    return not any(np.isnan(X[block]).any() for block in row_blocks(X))


def _nothing_beside(X: Array) -> tuple[Table, _Matrix]:
    table = Table(pd.DataFrame(index=range(len(X))), features_only=True)
    return table, _Matrix(NamedMatrix(X, column_names([""] * X.shape[1])))


def _beside(vectors: Vectors, options: ReadOptions, labelled: bool) -> Table:
    """The target, the groups and the identifiers that are stored with the vectors."""
    others = vectors.beside
    named = [name for name in (None if labelled else options.target, options.groups) if name]
    roles = [(matching(name, others) or [name])[0] for name in named]
    if inside := [name for name in roles if name in vectors.features]:
        raise InputError(
            f"{listing(inside)} is one of the vectors' dimensions; give `labels` apart"
        )
    joinable = labelled and len(others) <= 8  # more are unlikely to be worth their memory
    wanted = [
        *roles,
        *(name for name in others if joinable or is_id_name(name) or is_key_name(name)),
    ]
    columns = {name: vectors.column(name) for name in dict.fromkeys(wanted)}
    notes = list(vectors.notes)
    if metadata := [name for name in others if name not in roles]:
        notes.append(
            f"Left out {listing(metadata, 1000)}: the vectors are the data. To `keep` one, save it "
            "as a dimension."
        )
    return Table(pd.DataFrame(columns, index=range(vectors.shape[0])), notes)


def _documents_beside_queries(
    files: Mapping[str, Path], matrix: _Matrix | None, table: Table, dataset: Dataset
) -> str | None:
    """The name of the documents' array or column, if the queries are in the same file."""
    if "path" not in files or not files["queries"].samefile(files["path"]):
        return None
    used = (name for name, columns in table.vectors.items() if columns[0] in dataset.features)
    return matrix.name if matrix and matrix.name else next(used, "")


def _with_queries(
    dataset: Dataset, path: Path, options: ReadOptions, documents: str | None
) -> tuple[Dataset, pd.DataFrame]:
    """And the queries' identifiers."""
    if (named := read_named(path, options, if_present=True)) is not None:
        return _with_given_queries(dataset, named, options)
    encoding = Encoding.from_arrays(dataset.encoding)
    are_raw_rows = any(encoding.feature_levels) or any(encoding.feature_units)
    if are_raw_rows and documents is None and not options.query_vectors:
        return _with_encoded(
            dataset, list(read_pieces(path, encoding.options, encoding.expected()))
        )
    queries, query_ids = read_queries(path, options, list(dataset.features), documents)
    if isinstance(dataset.X, SparseRows):
        return replace(
            dataset, queries=checked_queries(queries, dataset.X, options.metric)
        ), query_ids
    return replace(dataset, queries=queries), query_ids


def _with_given_queries(
    dataset: Dataset, queries: object, options: ReadOptions
) -> tuple[Dataset, pd.DataFrame]:
    if isinstance(queries, pd.DataFrame):
        piece = unpack_cells(frame_as_table(queries), options, limited=False)
        dataset, query_ids = _with_encoded(dataset, [piece])
        queries = dataset.queries
    else:
        named = queries if isinstance(queries, NamedMatrix) else as_named(queries, options, True)
        queries, query_ids = (
            queries if named is None else with_columns(named, dataset.features),
            pd.DataFrame(),
        )
    checked = checked_queries(queries, dataset.X, options.metric)
    return replace(dataset, queries=checked), query_ids


def _with_encoded(dataset: Dataset, pieces: list[Table]) -> tuple[Dataset, pd.DataFrame]:
    """For queries that are raw rows, like the dataset's own."""
    encoding, substitutions = Encoding.from_arrays(dataset.encoding), Substitutions()
    queries = np.vstack([encoding.encode(piece, substitutions) for piece in pieces])
    notes = [*dataset.notes, *(f"In the queries: {line}" for line in substitutions.sentences())]
    query_ids = pd.concat([_keys(piece, dataset) for piece in pieces])
    return replace(dataset, queries=queries, notes=notes), query_ids


def _with_relevance(
    dataset: Dataset, path: Path, table: Table, query_ids: pd.DataFrame, options: ReadOptions
) -> Dataset:
    assert dataset.queries is not None
    notes, asked = list(dataset.notes), Judged("query", len(dataset.queries), query_ids)
    searched = Judged("row", int(table.frame.index[-1]) + 1, _keys(table, dataset))
    relevance = read_relevance(path, options, asked, searched, notes).copy()
    relevance[:, 1] = pd.Index(dataset.rows).get_indexer(pd.Index(relevance[:, 1].astype(int)))
    if lost := np.count_nonzero(relevance[:, 1] < 0):
        notes.append(f"Left out {lost:,} judgments: their rows were dropped.")
    return replace(dataset, relevance=relevance[relevance[:, 1] >= 0], notes=notes)


def _keys(table: Table, dataset: Dataset) -> pd.DataFrame:
    """The columns that judgments may refer to."""
    names = filter(is_key_name, table.frame.columns)
    return table.frame[[name for name in names if name not in dataset.features]]

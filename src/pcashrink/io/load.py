"""A user's dataset, from its files: a table, an array or a collection of vectors."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, row_blocks
from pcashrink.config.reading import ReadOptions
from pcashrink.core.dataset import Dataset
from pcashrink.errors import InputError, listing
from pcashrink.io.clean.identifiers import is_id_name, is_key_name
from pcashrink.io.clean.prepare import prepare, prepare_matrix
from pcashrink.io.encoding import Encoding, Substitutions
from pcashrink.io.matrix import numeric_matrix
from pcashrink.io.read.files import explained, map_array, read_pieces, read_table, suffix_of
from pcashrink.io.read.label_files import read_labels
from pcashrink.io.table import Table, column_names, matching
from pcashrink.io.vectors.collection import Vectors, holds_vectors, mapped_copy, open_vectors
from pcashrink.io.vectors.judgments import Judged, read_relevance
from pcashrink.io.vectors.queries import read_queries


def load_files(files: Mapping[str, Path], options: ReadOptions, scratch: Path) -> Dataset:
    """`files` has the `path` and any of `labels`, `queries` and `relevance`."""
    path, X, features, array_name = files["path"], None, [], None
    if options.query_vectors:
        files = {"queries": path, **files}
    if holds_vectors(path, options, searched="queries" in files):
        vectors = open_vectors(path, options, [file for file in files.values() if file != path])
        table = _beside(vectors, options, labelled="labels" in files)
        X, features = mapped_copy(vectors, scratch), vectors.features
        array_name = vectors.name
    elif (X := _plain_array(path, options, labelled="labels" in files)) is not None:
        table = Table(pd.DataFrame(index=range(len(X))), features_only=True)
        features = column_names([""] * X.shape[1])
    else:
        table = read_table(path, options)
    labels = None
    if "labels" in files:
        table, labels = read_labels(files["labels"], table, options)
    if X is None:
        dataset = prepare(table, options, labels)
    else:
        dataset = prepare_matrix(X, features, table, options, labels)
    if "queries" not in files:
        if "relevance" in files:
            raise InputError("`relevance` judges queries, and there are none; set `queries`")
        return dataset
    documents = None
    if files["queries"].samefile(path):
        used = (name for name, columns in table.vectors.items() if columns[0] in dataset.features)
        documents = array_name or next(used, "")
    return _with_queries(dataset, table, files, options, documents)


def _plain_array(path: Path, options: ReadOptions, labelled: bool) -> Array | None:
    """A `.npy` file, mapped, unless a key or a missing value calls for work on its columns."""
    by_column = options.drop or options.categories or options.groups or options.missing_values
    if suffix_of(path) != ".npy" or by_column or (options.target and not labelled):
        return None
    with explained(path, options):
        X = numeric_matrix(map_array(path).T if options.transpose else map_array(path))
    if any(np.isnan(X[block]).any() for block in row_blocks(X)):
        return None
    return np.ascontiguousarray(X)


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


def _with_queries(
    dataset: Dataset,
    table: Table,
    files: Mapping[str, Path],
    options: ReadOptions,
    documents: str | None,
) -> Dataset:
    """`documents` names their array or column, if the queries' file is the documents' own."""
    encoding, substitutions = Encoding.from_arrays(dataset.encoding), Substitutions()
    are_raw_rows = any(encoding.feature_levels) or any(encoding.feature_units)
    if are_raw_rows and documents is None and not options.query_vectors:
        pieces = list(read_pieces(files["queries"], encoding.options, encoding.expected()))
        queries = np.vstack([encoding.encode(piece, substitutions) for piece in pieces])
        query_ids = pd.concat([_keys(piece, dataset) for piece in pieces])
    else:
        queries, query_ids = read_queries(files["queries"], options, dataset.features, documents)
    notes = [*dataset.notes, *(f"In the queries: {line}" for line in substitutions.sentences())]
    if "relevance" not in files:
        return replace(dataset, queries=queries, notes=notes)
    asked = Judged("query", len(queries), query_ids)
    searched = Judged("row", int(table.frame.index[-1]) + 1, _keys(table, dataset))
    relevance = read_relevance(files["relevance"], options, asked, searched, notes).copy()
    relevance[:, 1] = pd.Index(dataset.rows).get_indexer(pd.Index(relevance[:, 1].astype(int)))
    if lost := np.count_nonzero(relevance[:, 1] < 0):
        notes.append(f"Left out {lost:,} judgments: their rows were dropped.")
    return replace(dataset, queries=queries, relevance=relevance[relevance[:, 1] >= 0], notes=notes)


def _keys(table: Table, dataset: Dataset) -> pd.DataFrame:
    """The columns that judgments may refer to."""
    names = filter(is_key_name, table.frame.columns)
    return table.frame[[name for name in names if name not in dataset.features]]

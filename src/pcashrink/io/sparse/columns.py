"""The columns of a sparse matrix or of cells: those beside it, those that go, and the queries'."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError, listing
from pcashrink.io.sparse.named import BARCODE, LABEL, NamedMatrix
from pcashrink.io.table import Table, column_names
from pcashrink.sparse import Matrix, SparseRows, moved_columns, take_columns

TABLE_KEYS = ("missing_values", "categories", "keep", "vectors")


def table_beside(
    named: NamedMatrix, options: ReadOptions, labelled: bool
) -> tuple[Table, NamedMatrix, ReadOptions]:
    """With the matrix less what `drop` names, and the options that are left to apply."""
    if unused := [key for key in TABLE_KEYS if getattr(options, key)]:
        raise InputError(f"{listing(unused)} has no use with a sparse matrix or cells; remove it")
    named = replace(named, features=named.features or column_names([""] * named.X.shape[1]))
    if options.drop:
        named = _without(named, options.drop)
    frame = named.beside.reset_index(drop=True).reindex(range(len(named)))
    identifiers = column_names([*frame.columns, BARCODE])[-1:] if named.cells else []
    for name in identifiers:
        frame.insert(0, name, named.beside.index.astype(str))
    if named.numbered and not (labelled or options.target) and frame[LABEL].nunique() > 1:
        options = options.replace(target=LABEL)
    if options.target and not labelled and frame.columns.empty:
        raise InputError(f"the matrix has no column {options.target!r} beside it; give `labels`")
    return Table(frame, named.notes, identifiers=identifiers), named, options.replace(drop=())


def with_columns(queries: NamedMatrix, features: Sequence[str]) -> Matrix:
    """In the data's order. libsvm lists only the columns that a file uses."""
    X, theirs = queries.X, queries.features
    if theirs is None or theirs == list(features):
        return X
    places = pd.Index(features).get_indexer(pd.Index(theirs))
    if np.sum(places >= 0) < (1 if queries.numbered else len(features)):
        absent = listing(sorted({*features} - {*theirs}))
        raise InputError(f"the queries lack {absent}; give them the data's columns")
    stored = X.matrix if isinstance(X, SparseRows) else csr_array(X)
    return SparseRows.of(moved_columns(stored, places, len(features)))


def _without(named: NamedMatrix, names: Sequence[str]) -> NamedMatrix:
    features = named.features or []
    header = Table(pd.DataFrame(np.zeros((1, len(features))), columns=features))
    dropped = header.find_all(names, "drop")
    kept = np.flatnonzero(~np.isin(features, dropped))
    return replace(
        named,
        X=take_columns(named.X, kept),
        features=[features[j] for j in kept],
        aliases=[named.aliases[j] for j in kept if named.aliases],
        notes=[*named.notes, f"Left out {listing(dropped, 1000)}: named in `drop`."],
    )

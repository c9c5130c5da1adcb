"""New sparse rows or cells, with their columns put in the run's order."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, row_blocks
from pcashrink.errors import InputError, listing
from pcashrink.io.export import are_of_cells, has_recipe
from pcashrink.io.matrix import check_finite
from pcashrink.io.sparse.named import NamedMatrix, sparse_rows
from pcashrink.sparse import SparseRows, are_counts, moved_columns

MOST_ABSENT = 0.05  # of the run's molecules, and of the variance of its scores


def places_of(matrix: NamedMatrix, arrays: Mapping[str, Array], notes: list[str]) -> Array:
    """For each of its columns, the place among the run's features, or -1."""
    features, width = arrays["features"], matrix.X.shape[1]
    if matrix.numbered:
        return _by_index(np.array(matrix.features, dtype=int), features, notes)
    if matrix.features is None or features[0] == "column_1":
        if width != len(features):
            raise InputError(
                f"the rows have {width:,} columns with no names, and the projection takes "
                f"{len(features):,}; give those, in the run's order"
            )
        return np.arange(width)
    ours = [list(names) for names in (features, arrays.get("aliases", ())) if len(names)]
    theirs = [pd.Index(names) for names in (matrix.features, matrix.aliases) if names]
    # A repeated symbol is numbered by its order, so identifiers win where they match as many.
    ours.sort(key=lambda names: sum(bool(re.search(r"-\d+$", name)) for name in names))
    matches = (pd.Index(known).get_indexer(given) for known in ours for given in theirs)
    places: Array = max(matches, key=lambda found: np.count_nonzero(found >= 0))
    _check_absent(~np.isin(np.arange(len(features)), places), matrix.features, arrays, notes)
    return places


def aligned_blocks(
    matrix: NamedMatrix, places: Array, arrays: Mapping[str, Array]
) -> Iterator[SparseRows]:
    X, width = matrix.X, len(arrays["features"])
    stored = X.matrix if isinstance(X, SparseRows) else X
    values = X.matrix.data if isinstance(X, SparseRows) else X.ravel(order="K")
    if np.isfinite(values.sum()):  # or the better message comes below
        check_like_the_run(values, arrays, matrix.layers)
    for block in (X.blocks() if isinstance(X, SparseRows) else row_blocks(X)) or [slice(0, 0)]:
        rows = sparse_rows(stored[block], copy=False)
        check_finite(rows, matrix.features, partial(_place, block.start))
        yield rows.like(moved_columns(rows.matrix, places, width))


def _place(start: int, row: int) -> str:
    return f"row {start + row} (counted from 0)"


def check_like_the_run(values: Array, arrays: Mapping[str, Array], layers: list[str]) -> None:
    """Counts where the run had logs, or logs where it had counts, would give wrong scores."""
    if not are_of_cells(arrays) or not values.any():
        return
    others = f", or name their layer ({listing(layers)}) with `layer`" if layers else ""
    is_whole, was_whole = are_counts(values), bool(arrays["whole_numbers"])
    if has_recipe(arrays) and not is_whole and (was_whole or values.min() < 0):
        raise InputError(
            "the projection takes raw counts, and normalises them itself, but these values are not "
            f"whole numbers from 0; give the counts{others}"
        )
    if is_whole and not (was_whole or has_recipe(arrays)):
        raise InputError(
            "the projection was fitted to normalised values, and these are raw counts; normalise "
            f"them in the same way{others}"
        )


def _by_index(indices: Array, features: Array, notes: list[str]) -> Array:
    """Only a run on libsvm knows whether the indices start at 0. Another goes by the file."""
    first = int(features[0]) if features[0] in ("0", "1") else indices[0]
    places = np.where(indices - first < len(features), indices - first, -1)
    if unknown := np.count_nonzero(places < 0):
        notes.append(f"Left out {unknown:,} indices that lie beyond the run's.")
    return places


def _check_absent(
    is_absent: Array, given: list[str], arrays: Mapping[str, Array], notes: list[str]
) -> None:
    """Filters drop the genes that a sample hardly has, so a few of little weight count as zero."""
    if not is_absent.any():
        return
    absent = arrays["features"][is_absent]
    if not are_of_cells(arrays):
        raise InputError(f"the rows have no column {listing(absent)}; theirs are {listing(given)}")
    weights = [arrays["eigenvalues"] @ arrays["components"] ** 2]
    weights += [arrays["gene_totals"]] if has_recipe(arrays) else []
    if (share := max(each[is_absent].sum() / each.sum() for each in weights)) > MOST_ABSENT:
        raise InputError(
            f"the genes do not match: the cells lack {len(absent):,} of the run's "
            f"{len(is_absent):,}, such as {listing(absent[:3], 3)}, which hold {share:.0%} of its "
            f"counts or variance. Theirs begin {listing(given[:3])}; give all genes, named as in "
            "the run"
        )
    notes.append(f"Genes that the cells lack, which count as zero: {listing(absent, 5)}.")

"""Whether rows are cells, and whether their values are counts that still need the recipe."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array, compact_counts, row_blocks
from pcashrink.config.reading import ReadOptions
from pcashrink.core.recipe import VARIABLE_GENES
from pcashrink.errors import InputError, listing
from pcashrink.io.matrix import first_stored
from pcashrink.io.sparse.named import sparse_rows
from pcashrink.sparse import Matrix, SparseRows, are_counts, with_values

LARGEST_LOG = 30.0  # no log of a count comes near this


@dataclass(frozen=True)
class Cells:
    X: Matrix
    is_filled: Array  # False for a cell with no counts
    counts: bool
    whole_numbers: bool

    def arrays(self, aliases: list[str], options: ReadOptions) -> dict[str, Array]:
        """For the export: what new cells are held against."""
        arrays = {"aliases": np.array(aliases, str), "layer": np.array(options.layer or "")}
        arrays["whole_numbers"] = np.array(self.whole_numbers)
        if self.counts and isinstance(X := self.X, SparseRows):
            by_block = (X.matrix[block].astype(float).sum(axis=0) for block in X.blocks())
            arrays["gene_totals"] = sum(by_block, np.zeros(X.shape[1]))
        return arrays


def as_cells(X: Matrix, options: ReadOptions, layers: Sequence[str], notes: list[str]) -> Cells:
    """For rows that their source, or the user, says are cells. A table's numbers never say so."""
    is_whole = are_counts(X.matrix.data if isinstance(X, SparseRows) else X.ravel())
    counts = options.preprocess == "counts" or (options.preprocess == "auto" and is_whole)
    if counts and not isinstance(X, SparseRows):
        X = sparse_rows(X)
    largest = (X.matrix.data if isinstance(X, SparseRows) else X).max(initial=0)
    if isinstance(X, SparseRows) and is_whole and largest < 2**32:
        X = X.like(with_values(X.matrix, compact_counts(X.matrix.data)))
    is_filled = filled_rows(X)
    if is_filled.sum() < 3:
        raise InputError(f"{is_filled.sum()} of the cells have any counts; give at least 3 that do")
    notes.append(_recipe_note(X.shape[1]) if counts else _left_alone(options, layers, largest))
    if empty := np.count_nonzero(~is_filled):
        notes.append(
            f"Cells with no counts: {empty:,} of {len(X):,}. They take no part in the fit."
        )
    return Cells(X, is_filled, counts, is_whole)


def filled_rows(X: Matrix) -> Array:
    if isinstance(X, SparseRows):
        return np.asarray(np.diff(X.matrix.indptr) > 0)
    return np.concatenate([X[block].any(axis=1) for block in row_blocks(X)])


def check_not_negative(X: Matrix, names: Sequence[str], row: Callable[[int], str]) -> None:
    if isinstance(X, SparseRows) and X.matrix.data.min(initial=0) < 0:
        place = first_stored(X, X.matrix.data < 0, names, row)
        raise InputError(f"{place} is negative, so it is no count; give raw counts")


def _recipe_note(genes: int) -> str:
    chosen = f"the {VARIABLE_GENES:,} most variable genes" if genes > VARIABLE_GENES else "those"
    return (
        "The values are counts, so they get the usual recipe: each cell is normalised to the "
        f"median total, then log1p, then {chosen} seen in 3 cells or more are kept, inside each "
        "fold. `preprocess: none` turns this off."
    )


def _left_alone(options: ReadOptions, layers: Sequence[str], largest: float) -> str:
    if options.preprocess == "none":
        return "The values are used as they are, with no preprocessing, as `preprocess` says."
    note = "The values are not whole counts, so they are taken as normalised, and left alone."
    if largest > LARGEST_LOG:
        note += f" They reach {largest:,.0f}, so if they are not logged, set `preprocess: counts`."
    return (
        f"{note} If one of {listing(layers)} holds counts, name it in `layer`." if layers else note
    )

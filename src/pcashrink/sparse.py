"""A sparse matrix as rows, which are made dense only a few at a time, or never.

Importing this does not load SciPy, which `pcashrink transform` does without for dense rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from pcashrink.arrays import Array, Rows, blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_TILED_COLUMNS = 512  # up to here, dense tiles are quicker than sparse products, and finer
BLOCK_VALUES = 2**20


@dataclass(frozen=True)
class SparseRows:
    """`matrix` has sorted columns in each row, and none twice.

    A narrow one is read like a mapped file, a dense tile at a time. An `implicit` one is too wide
    for that: it is centred in the algebra, and only its leading components are computed.
    """

    matrix: csr_array
    implicit: bool

    @classmethod
    def of(cls, matrix: csr_array) -> SparseRows:
        return cls(matrix, implicit=matrix.shape[1] > MOST_TILED_COLUMNS)

    def like(self, matrix: csr_array) -> SparseRows:
        """Rows that were made from these, and so are read in the same way."""
        return replace(self, matrix=matrix)

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.matrix.shape
        return rows, columns

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def dtype(self) -> np.dtype[np.generic]:
        return np.dtype(self.matrix.dtype if self.matrix.dtype.kind == "f" else np.float64)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Array, /) -> Array:
        if not isinstance(rows, slice) and rows.ndim > 1:
            return self[rows.ravel()].reshape(*rows.shape, self.shape[1])
        return np.asarray(self.matrix[rows].astype(self.dtype, copy=False).toarray())

    @cached_property
    def row_sums(self) -> Array:
        ones = np.ones(self.shape[1])
        return np.concatenate([[], *(self.matrix[block] @ ones for block in self.blocks())])

    def blocks(self, rows: int | None = None) -> list[slice]:
        """Slices of so many of its rows, or of all. Each repays a vector as long as a row."""
        values = max(BLOCK_VALUES, 8 * self.shape[1])
        size = min(2**13, values * len(self) // max(1, self.matrix.nnz))
        return blocks(len(self) if rows is None else rows, max(1, size))


Matrix = Array | SparseRows


def is_sparse(values: object) -> bool:
    """Whether it is one of SciPy's matrices."""
    return hasattr(type(values), "tocsr")


def is_implicit(X: Rows) -> TypeGuard[SparseRows]:
    return isinstance(X, SparseRows) and X.implicit


def take_rows(X: Matrix, rows: Array) -> Matrix:
    return X.like(X.matrix[rows]) if isinstance(X, SparseRows) else X[rows]


def take_columns(X: Matrix, columns: slice | Array) -> Matrix:
    return X.like(X.matrix[:, columns]) if isinstance(X, SparseRows) else X[:, columns]


def spaced_columns(X: Matrix, step: int) -> Matrix:
    return take_columns(X, slice(None, None, max(1, step)))


def columns_of(X: Matrix) -> Iterator[Array]:
    columns = X.like(X.matrix.T.tocsr()) if isinstance(X, SparseRows) else X.T
    return (np.array(columns[j : j + 1][0]) for j in range(len(columns)))


def moved_columns(matrix: csr_array, places: Array, width: int) -> csr_array:
    """Each column goes to its place among `width`, or is left out if that is -1."""
    kept = np.flatnonzero(places >= 0)
    moves = type(matrix)((np.ones(len(kept)), (kept, places[kept])), (len(places), width))
    return (matrix @ moves).sorted_indices()


def with_values(matrix: csr_array, values: Array) -> csr_array:
    """Other values in the same places, which the two matrices then share."""
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)


def times_by_row(matrix: csr_array, factors: Array) -> csr_array:
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def squared_lengths(matrix: csr_array) -> Array:
    return np.asarray(with_values(matrix, np.square(matrix.data, dtype=float)).sum(axis=1))


def are_counts(values: Array) -> bool:
    """Whether all are whole numbers from 0."""
    parts = (values[block] for block in blocks(len(values), BLOCK_VALUES))
    return all(part.min() >= 0 and np.array_equal(part, np.trunc(part)) for part in parts)

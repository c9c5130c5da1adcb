"""Scaled rows as a sparse matrix less one dense offset."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array, kron

from pcashrink.arrays import Array, Computed
from pcashrink.core.scaling import Scaler
from pcashrink.parallel import ordered_map
from pcashrink.sparse import SparseRows, squared_lengths

Value = TypeVar("Value")
FAR_MEAN = 30.0  # deviations. Such a column has next to no zeros, and its squares would cancel


@dataclass(frozen=True)
class ScaledSparse:
    """`scaler.apply(X[rows])`, which is `stored(...) - offset`."""

    X: SparseRows
    scaler: Scaler
    rows: Array
    threads: int = 1

    @classmethod
    def of(
        cls, X: SparseRows, scaler: Scaler, rows: Array | None = None, threads: int = 1
    ) -> "ScaledSparse":
        return cls(X, scaler, np.arange(len(X)) if rows is None else rows, threads)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.X.shape[1]

    def take(self, places: slice | Array) -> "ScaledSparse":
        return replace(self, rows=self.rows[places])

    def stored(self, places: slice | Array) -> csr_array:
        block = self.scaler.uncentred_sparse(self.X.matrix[self.rows[places]])
        if self._shift.nnz:
            block = block - kron(np.ones((block.shape[0], 1)), self._shift, format="csr")
        if self._is_scaled:
            block.data /= self.scaler.scale[block.indices]
        return block

    @cached_property
    def offset(self) -> Array:
        return np.asarray((self.scaler.mean - self._shift.toarray()[0]) / self.scaler.scale)

    def by_block(self, function: Callable[[csr_array, slice], Value]) -> Iterator[Value]:
        """Of each stored block and its places, in order."""
        parts = self.X.blocks(len(self))
        return ordered_map(lambda part: function(self.stored(part), part), parts, self.threads)

    def onto(self, axes: Array) -> Computed:
        """The rows times the columns of `axes`, computed when they are read."""
        axes, of_offset = np.ascontiguousarray(axes), self.offset @ axes
        return Computed((len(self), axes.shape[1]), lambda b: self.stored(b) @ axes - of_offset)

    def weighted_sums(self, weights: Array) -> Array:
        """Zᵀ weights."""
        sums = sum(self.by_block(lambda block, part: block.T @ weights[part]))
        return np.asarray(sums - np.outer(self.offset, weights.sum(axis=0)))

    def scatter_times(self, axes: Array) -> Array:
        """ZᵀZ axes, in one pass, where the columns that do not vary count as zero."""
        varies = self.scaler.varies[:, None]
        axes = np.ascontiguousarray(axes * varies)
        of_offset = self.offset @ axes

        def of_block(block: csr_array, _: slice) -> tuple[Array, Array]:
            scores = block @ axes - of_offset
            return block.T @ scores, scores.sum(axis=0)

        products, sums = np.zeros(axes.shape), np.zeros(axes.shape[1])
        for product, more in self.by_block(of_block):
            products += product
            sums += more
        return np.asarray((products - np.outer(self.offset, sums)) * varies)

    @cached_property
    def squared_lengths(self) -> Array:
        parts = self.by_block(lambda block, _: squared_lengths(block) - 2 * (block @ self.offset))
        return np.asarray(np.concatenate([[], *parts]) + self.offset @ self.offset).clip(min=0)

    @cached_property
    def _shift(self) -> csr_array:
        """The means that are taken off the stored values themselves."""
        mean = self.scaler.mean
        return csr_array(mean[None] * (np.abs(mean) > FAR_MEAN * self.scaler.deviation))

    @cached_property
    def _is_scaled(self) -> bool:
        return bool(np.any(self.scaler.scale != 1))


def inner_products(block: csr_array, few: csr_array) -> Array:
    """block fewᵀ. The few rows are made dense in the columns that they use, which is quicker."""
    used = np.unique(few.indices)
    return np.asarray(block[:, used] @ few[:, used].T.toarray(order="C"))

"""Sparse rows under a projection. Their residuals would be dense, so they are never formed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pcashrink.arrays import Array, Computed, blocks
from pcashrink.core.projected import Projected, resolution
from pcashrink.core.sparse.scaled import ScaledSparse, inner_products
from pcashrink.progress import with_progress
from pcashrink.sparse import squared_lengths

QUERIES_AT_ONCE = 128
CLOSE = 1e-4  # of two rows' squared lengths. A smaller squared distance has lost digits
PAIRS_AT_ONCE = 1024


@dataclass(frozen=True)
class SparseProjected(Projected):
    """`coordinates` are the scores alone. What lies beyond them comes from `rows`."""

    rows: ScaledSparse

    @property
    def depths(self) -> int:
        return self.n_components + 1

    def take(self, rows: Array, kept: Array | slice = slice(None)) -> "SparseProjected":
        rows = rows[kept]
        scores = self.coordinates[rows]
        return SparseProjected(scores, self.n_components, self.rank, self.rows.take(rows))

    def points(self, rows: Array) -> Array:
        scores = self.coordinates[rows]
        return np.column_stack([scores, _beyond(self.rows.take(rows).squared_lengths, scores)])

    def differences(self, first: Array, second: Array) -> tuple[Array, float]:
        differences = np.zeros((len(first), self.depths))
        differences[:, :-1] = self.coordinates[first]
        floor = resolution(differences)
        differences[:, :-1] -= self.coordinates[second]
        differences[:, -1] = _beyond(self._by_differences(first, second), differences)
        return differences, floor

    def squared_distances(self, few: Array, others: Array) -> Array:
        """Between each of a few rows and each of the others."""
        stored, of_few = self.rows.stored(others), self.rows.stored(few)
        lengths = squared_lengths(of_few)[:, None] + squared_lengths(stored)
        squares = lengths - 2 * inner_products(stored, of_few).T
        first, second = np.nonzero(squares < CLOSE * lengths)
        squares[first, second] = self._by_differences(few[first], others[second])
        return np.asarray(squares, order="C")

    def facing(self, queries: Projected) -> Iterator[tuple[slice, Projected, Array]]:
        """A few queries at a time, each with a coordinate of its own beyond the scores.

        There it stands at `reach`, and a row at their residuals' inner product over `reach`. A
        last coordinate makes up the row's length. Inner products are then the true ones, and so
        are squared distances, but for a constant of the query's that changes no order.
        """
        assert isinstance(queries, SparseProjected)
        parts = blocks(len(queries), QUERIES_AT_ONCE) or [slice(0, 0)]
        for part in with_progress(parts, [1] * len(parts), "neighbours"):
            yield part, *self._towards(queries.rows.stored(part), queries.coordinates[part])

    def _towards(self, stored: csr_array, scores: Array) -> tuple[Projected, Array]:
        offset, count, listed = self.rows.offset, len(scores), self.n_components
        with_offset = stored @ offset - offset @ offset

        def of_residuals(block: csr_array, own_scores: Array) -> Array:
            products = inner_products(block, stored)
            products -= own_scores @ scores.T
            products -= with_offset
            products -= (block @ offset)[:, None]
            return products

        # The residuals' spectral norm leaves no row short of length. Round-off needs a floor.
        lengths = squared_lengths(stored) + offset @ offset
        largest = np.linalg.eigvalsh(of_residuals(stored, scores)).max(initial=0)
        reach = np.sqrt(1.01 * largest + 1e-6 * lengths.max(initial=0)) or 1.0
        squares = self.rows.squared_lengths

        def read(block: slice | Array) -> Array:
            own_scores = self.coordinates[block]
            points = np.zeros((len(own_scores), listed + count + 1))
            points[:, :listed] = own_scores
            products = of_residuals(self.rows.stored(block), own_scores)
            np.divide(products, reach, out=points[:, listed:-1])
            points[:, -1] = _beyond(squares[block], points)
            return points

        searched = Projected(Computed((len(self), listed + count + 1), read), listed, self.rank)
        return searched, np.hstack([scores, reach * np.eye(count, count + 1)])

    def _by_differences(self, first: Array, second: Array) -> Array:
        parts = (
            squared_lengths(self.rows.stored(first[part]) - self.rows.stored(second[part]))
            for part in blocks(len(first), PAIRS_AT_ONCE)
        )
        return np.concatenate([[], *parts])


def _beyond(squares: Array, coordinates: Array) -> Array:
    """The length that these coordinates leave of each vector."""
    left = squares - np.einsum("ij,ij->i", coordinates, coordinates)
    return np.asarray(np.sqrt(left.clip(min=0)))

"""Rows in like units, and their nearest rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array, Rows, blocks, sample_cells, sample_rows

SCALED_CELLS = 1_000_000  # the sample that gives each column's unit
TILE_CELLS = 2**21
PROBED_ROWS, NEIGHBORS = 500, 64


@dataclass(frozen=True)
class Space:
    """Some columns of X, standardized when they are read. A gap stands at the mean."""

    X: Rows
    mean: Array
    weight: Array  # 0 for a column that is left out

    @classmethod
    def of(cls, X: Rows, only_fractions: bool = False) -> "Space":
        known = np.ma.masked_invalid(sample_cells(X, SCALED_CELLS, fewest_rows=200))
        mean, deviation = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        used = deviation > 1e-12 * np.abs(mean)
        if only_fractions:
            used &= np.any(known.filled(0) % 1 > 0, axis=0)
        return cls(X, mean, np.divide(1, deviation, out=np.zeros(len(mean)), where=used))

    @property
    def width(self) -> int:
        return int(np.count_nonzero(self.weight))

    def __getitem__(self, rows: Array) -> Array:
        points = np.asarray((self.X[rows] - self.mean) * self.weight)
        points[np.isnan(points)] = 0.0
        return points

    def tiles(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """The rows, some at a time, with their points."""
        for block in blocks(len(rows), TILE_CELLS // max(PROBED_ROWS, len(self.mean)) + 1):
            yield rows[block], self[rows[block]]


@dataclass(frozen=True)
class Probe:
    """A sample of `among`, each with its nearest others in order."""

    space: Space
    among: Array
    rows: Array
    found: Array
    distances: Array

    @classmethod
    def of(cls, X: Rows, among: Array) -> "Probe":
        space, count = Space.of(X), min(NEIGHBORS, len(among) - 1)
        rows = among[sample_rows(len(among), PROBED_ROWS, seed=0)]
        found, squares = _nearest(space, rows, among, count)
        return cls(space, among, rows, found, np.sqrt(squares.clip(min=1e-12)))


def squared_distances(first: Array, second: Array) -> Array:
    squares = -2 * first @ second.T
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.asarray(squares)


def _nearest(space: Space, rows: Array, among: Array, count: int) -> tuple[Array, Array]:
    """In one pass over `among`, which may be too large to hold."""
    queries, lines = space[rows], np.arange(len(rows))
    weights = np.c_[-2 * queries, np.ones(len(rows))]  # which leave out the query's own length
    found: Array = np.zeros((len(rows), count + 1), dtype=np.int64)
    squares: Array = np.full(found.shape, np.inf)
    for tile, points in space.tiles(among):
        to_tile = weights @ np.c_[points, np.einsum("ij,ij->i", points, points)].T
        limits = squares[:, -1]
        if np.isinf(limits[0]) and len(tile) > count:
            limits = np.partition(to_tile, count)[:, count]
        line, place = np.divmod(np.flatnonzero(to_tile <= limits[:, None]), len(tile))
        every_line = np.append(np.repeat(lines, count + 1), line)
        found, squares = np.append(found, tile[place]), np.append(squares, to_tile[line, place])
        order = np.lexsort([squares, every_line])
        kept = order[np.searchsorted(every_line[order], lines)[:, None] + np.arange(count + 1)]
        found, squares = found[kept], squares[kept]
    # The nearest of all is the query itself.
    return found[:, 1:], squares[:, 1:] + np.einsum("ij,ij->i", queries, queries)[:, None]

"""Rows in like units, and their nearest rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array, blocks, sample_rows

SCALED_CELLS = 1_000_000  # the sample that gives each column's unit
TILE_CELLS = 2**21
PROBED_ROWS, NEIGHBORS = 500, 64


@dataclass(frozen=True)
class Space:
    """Some columns of X, standardized when they are read. A gap stands at the mean."""

    X: Array
    mean: Array
    weight: Array  # 0 for a column that is left out

    @classmethod
    def of(cls, X: Array, only_fractions: bool = False) -> "Space":
        sample = X[sample_rows(len(X), max(200, SCALED_CELLS // X.shape[1]), seed=0)]
        known = np.ma.masked_invalid(sample.astype(float))
        mean, deviation = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        used = deviation > 1e-12 * np.abs(mean)
        if only_fractions:
            used &= (known % 1 > 0).any(axis=0).filled(False)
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
    def of(cls, X: Array, among: Array) -> "Probe":
        space, count = Space.of(X), min(NEIGHBORS, len(among) - 1)
        rows = among[sample_rows(len(among), PROBED_ROWS, seed=0)]
        queries, shape = space[rows], (len(rows), 0)
        found, squares = np.empty(shape, dtype=np.int64), np.empty(shape)
        for tile, points in space.tiles(among):
            to_tile = squared_distances(queries, points)
            to_tile[rows[:, None] == tile] = np.inf
            candidates, to_tile = _least(np.broadcast_to(tile, to_tile.shape), to_tile, count)
            found, squares = _least(np.c_[found, candidates], np.c_[squares, to_tile], count)
        return cls(space, among, rows, found, np.sqrt(squares.clip(min=1e-12)))


def squared_distances(first: Array, second: Array) -> Array:
    squares = -2 * first @ second.T
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.asarray(squares)


def _least(rows: Array, squares: Array, count: int) -> tuple[Array, Array]:
    """The nearest of each line, in order."""
    places = np.argpartition(squares, min(count, squares.shape[1] - 1))[:, :count]
    order = np.argsort(np.take_along_axis(squares, places, axis=1))
    places = np.take_along_axis(places, order, axis=1)
    return np.take_along_axis(rows, places, axis=1), np.take_along_axis(squares, places, axis=1)

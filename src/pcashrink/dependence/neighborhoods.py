"""Rows in like units, and their nearest rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array, Rows, blocks, sample_cells, sample_rows

SCALED_CELLS = 1_000_000  # the sample that gives each column's unit
TILE_ROWS, TILE_CELLS = 512, 2**21  # the most of each
PROBED_ROWS, NEIGHBORS = 500, 64


@dataclass(frozen=True)
class Space:
    """Some columns of X, standardized when they are read. A gap stands at the mean."""

    X: Rows
    mean: Array
    weight: Array  # 0 for a column that is left out

    @classmethod
    def of(cls, X: Rows, only_fractions: bool = False) -> "Space":
        sample = sample_cells(X, SCALED_CELLS, fewest_rows=200)
        is_known = ~np.isnan(sample)
        counts = is_known.sum(axis=0).clip(min=1)
        mean = sample.sum(axis=0, where=is_known) / counts
        deviation = np.sqrt(np.square(sample - mean).sum(axis=0, where=is_known) / counts)
        used = deviation > 1e-12 * np.abs(mean)
        if only_fractions:
            used &= np.any(sample > np.floor(sample), axis=0)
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
        for block in blocks(len(rows), min(TILE_ROWS, TILE_CELLS // len(self.mean) + 1)):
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


class Candidates(NamedTuple):
    query: Array
    row: Array
    square: Array


def squared_distances(first: Array, second: Array) -> Array:
    squares = -2 * first @ second.T
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.asarray(squares)


def _nearest(space: Space, rows: Array, among: Array, count: int) -> tuple[Array, Array]:
    """In one pass over `among`, which may be too large to hold."""
    queries = space[rows]
    weights = np.c_[-2 * queries, np.ones(len(rows))]  # which leave out the query's own length
    shape = len(rows), count + 1
    found, squares = np.zeros(shape, dtype=np.int64), np.full(shape, np.inf)
    waiting: list[Candidates] = []
    for tile, points in space.tiles(among):
        to_tile = weights @ np.c_[points, np.einsum("ij,ij->i", points, points)].T
        limits = squares[:, -1]
        if np.isinf(limits[0]) and len(tile) > count:
            limits = np.partition(to_tile, count)[:, count]
        query, place = np.divmod(np.flatnonzero(to_tile <= limits[:, None]), len(tile))
        waiting.append(Candidates(query, tile[place], to_tile[query, place]))
        if sum(len(each.query) for each in waiting) >= found.size:
            (found, squares), waiting = _merged(found, squares, waiting), []
    found, squares = _merged(found, squares, waiting)
    # The nearest of all is the query itself.
    return found[:, 1:], squares[:, 1:] + np.einsum("ij,ij->i", queries, queries)[:, None]


def _merged(found: Array, squares: Array, waiting: list[Candidates]) -> tuple[Array, Array]:
    """Each query's nearest rows so far, and their squares."""
    numbers, count = np.arange(len(found)), found.shape[1]
    known = Candidates(np.repeat(numbers, count), found.ravel(), squares.ravel())
    query, row, square = map(np.concatenate, zip(known, *waiting, strict=True))
    order = np.argsort(square)  # with the radix sort below, several times as fast as `lexsort`
    order = order[np.argsort(query[order].astype(np.int16), kind="stable")]
    kept = order[np.searchsorted(query[order], numbers)[:, None] + np.arange(count)]
    return row[kept], square[kept]

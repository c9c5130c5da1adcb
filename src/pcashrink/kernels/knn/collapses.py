"""For each query, the row of another label that keeps the least share of its distance."""

from itertools import product
from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.compiled import kernel
from pcashrink.core.projected import resolution
from pcashrink.core.sparse.projected import QUERIES_AT_ONCE, SparseProjected
from pcashrink.kernels.knn.nearest import add_term
from pcashrink.kernels.knn.tiles import NeighborSearch, plain, sweep
from pcashrink.parallel import ordered_map
from pcashrink.progress import with_progress

RUN = 256  # rows that are ruled out together
MARGIN = 1 + 1e-9  # for the round-off in a bound on a distance


class _Bounded(NamedTuple):
    """Rows, and what bounds their distances without the later components."""

    points: Array
    labels: Array
    leading: Array  # the two kept components, by component; zero where only one is kept
    residuals: Array

    @classmethod
    def of(cls, points: Array, labels: Array, k: int) -> "_Bounded":
        leading = np.zeros((2, len(points)))
        leading[:k] = points[:, :k].T
        residuals = MARGIN * np.sqrt(np.einsum("ij,ij->i", points[:, k:], points[:, k:]))
        return cls(points, labels.astype(np.int64), leading, residuals)


def most_collapsed(search: NeighborSearch, labels: Array, k: int) -> tuple[Array, Array]:
    """Each query's partner, or -1, and their (D(k) / D)^2, for k of 1 or 2.

    `search.own` holds the queries' labels.
    """
    partners, least = np.full(len(search.own), -1), np.full(len(search.own), np.inf)
    query_floor = resolution(search.queries)

    def read(block: slice) -> tuple[_Bounded, int, float]:
        points = plain(search.searched[block])
        floor = max(query_floor, resolution(points))
        return _Bounded.of(points, labels[block], k), block.start, floor

    def visit(tile: tuple[_Bounded, int, float], share: slice) -> None:
        queries = _Bounded.of(search.queries[share], search.own[share], k)
        _search_tile(queries, *tile, k, partners[share], least[share])

    tiles = sweep(search, read, visit)
    for _ in with_progress(tiles, [1] * len(search.tiles), "collapsed pairs"):
        pass
    return partners, least


def most_collapsed_sparse(
    rows: SparseProjected, queries: Array, labels: Array, k: int, threads: int
) -> tuple[Array, Array]:
    """The same from every true distance of the queries, which sparse products give at once."""
    plane, everyone = rows.coordinates[:][:, :k], np.arange(len(rows))
    partners, least = np.full(len(queries), -1), np.full(len(queries), np.inf)

    def best(task: tuple[slice, slice]) -> tuple[Array, Array]:
        few, others = queries[task[0]], everyone[task[1]]
        full = rows.squared_distances(few, others)
        counts = (full > 0) & (labels[few, None] != labels[others])
        kept = sum(np.subtract.outer(axis[few], axis[others]) ** 2 for axis in plane.T)
        ratios = np.divide(kept, full, out=np.full(full.shape, np.inf), where=counts)
        return others[ratios.argmin(axis=1)], ratios.min(axis=1)

    tasks = list(product(blocks(len(queries), QUERIES_AT_ONCE), blocks(len(rows), 4096)))
    found = with_progress(ordered_map(best, tasks, threads), [1] * len(tasks), "collapsed pairs")
    for (part, _), (partner, ratio) in zip(tasks, found, strict=True):
        partners[part] = np.where(ratio < least[part], partner, partners[part])
        least[part] = np.minimum(ratio, least[part])
    return partners, least


@kernel
def _search_tile(
    queries: _Bounded,
    tile: _Bounded,
    start: int,
    floor: float,
    k: int,
    partners: Array,
    least: Array,
) -> None:
    """A pair loses at most the sum of its residuals, which rules out nearly all of them."""
    width, may_be_least = tile.points.shape[1], np.empty(RUN, dtype=np.int64)
    for first in range(0, len(tile.points), RUN):
        run = slice(first, first + RUN)
        xs, ys, residuals = tile.leading[0][run], tile.leading[1][run], tile.residuals[run]
        labels = tile.labels[run]
        for q in range(len(least)):
            x, y, residual = queries.leading[0, q], queries.leading[1, q], queries.residuals[q]
            label, ratio, hopeful = queries.labels[q], least[q], 0
            for j in range(len(xs)):
                kept = add_term(add_term(0.0, xs[j], x, False), ys[j], y, False)
                most = kept + (residual + residuals[j]) ** 2
                may_be_least[j] = (kept < ratio * most) & (labels[j] != label)
                hopeful |= may_be_least[j]
            for j in range(len(xs) if hopeful else 0):
                if not may_be_least[j]:
                    continue
                kept, lost = add_term(add_term(0.0, xs[j], x, False), ys[j], y, False), 0.0
                if kept >= least[q] * (kept + (residual + residuals[j]) ** 2):
                    continue
                for i in range(k, width):
                    lost = add_term(lost, tile.points[first + j, i], queries.points[q, i], False)
                full = kept + lost
                if kept < least[q] * full and full > floor * floor:
                    partners[q], least[q] = start + first + j, kept / full

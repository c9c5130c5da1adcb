"""Each query's nearest rows at every k, exactly.

A "distance" is the squared Euclidean one or, with `dot`, the negated dot product. The sieve rules
out nearly all rows in float32. The rest are followed through each k in float64, which decides.
The last of the `depths` adds all the coordinates that remain, and so finds the true neighbours.
"""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array
from pcashrink.compiled import kernel
from pcashrink.kernels.knn.sieve import (
    Sieve,
    admit,
    coarsen,
    extended,
    scale_for,
    seed,
    set_limits,
    sift,
)
from pcashrink.kernels.knn.simd import LANES, SPREAD, inlined, multiply_add
from pcashrink.kernels.knn.tiles import NeighborSearch, Tile, read_tile, sweep

LEAF_ROWS = 1024  # rows that are sifted before the limits tighten
LEAF_ROWS_A_NEIGHBOR = 32  # a leaf also has to be large enough to seed from
DROPPED = 2**20  # what `_rounded` leaves out of a float's bits, so that 32 are left


class Nearest(NamedTuple):
    """The nearest rows so far, by query, k and nearness. Of equal rows the earlier comes first."""

    found: Array  # -1 where there is none
    distances: Array
    bounds: Array  # by query and k: no row beyond this can end among them
    shifts: Array  # by query: see `_rounded`

    @classmethod
    def none(cls, search: NeighborSearch, count: int, rounded: bool = False) -> "Nearest":
        """If `rounded`, Euclidean distances that differ by round-off alone are equal."""
        queries = search.queries
        shape = len(queries), search.projected.depths
        found = np.full((*shape, count), -1, dtype=np.int32)
        shifts = np.linalg.norm(queries, axis=1) / 16 if rounded else np.full(len(queries), np.nan)
        return cls(found, np.full(found.shape, np.inf), np.full(shape, np.inf), shifts)


class _CoarseTile(NamedTuple):
    tile: Tile
    coarse: Array
    scale: float
    kinds: Array  # the same for adjacent copies of a row
    leaves: Array  # the first place of each leaf, and the end of the last


def find_nearest(search: NeighborSearch, nearest: Nearest) -> Iterator[Tile]:
    """Fill `nearest`, and yield each tile once it has been searched."""
    queries, (_, depths, count) = search.queries, nearest.found.shape
    width, asked = queries.shape[1], extended(queries, search.dot)
    longest_query = float(np.linalg.norm(queries, axis=1).max(initial=0.0))
    order = np.argsort(queries[:, 0])  # so that sixteen queries can skip the same leaves
    leaf_rows = max(LEAF_ROWS, LEAF_ROWS_A_NEIGHBOR * count)

    def read(block: slice) -> _CoarseTile:
        tile = read_tile(search, block)
        scale = scale_for(max(tile.longest, longest_query))
        points = extended(tile.points, search.dot)
        coarse = np.empty((ceil(len(points) / SPREAD), points.shape[1] * SPREAD), dtype=np.float32)
        coarsen(points, tile.order, scale, coarse)
        leaves = max(1, len(tile.order) // leaf_rows)
        edges = SPREAD * (np.arange(leaves + 1) * len(coarse) // leaves)
        return _CoarseTile(tile, coarse, scale, _kinds(tile), edges)

    def visit(prepared: _CoarseTile, share: slice) -> None:
        largest_leaf = np.diff(prepared.leaves).max()
        sieve = Sieve.empty(
            width, depths, largest_leaf, search.dot, prepared.scale, prepared.tile.longest
        )
        _search_tile(prepared, sieve, asked, search.own, order[share], nearest)

    return (prepared.tile for prepared in sweep(search, read, visit, together=LANES))


def _kinds(tile: Tile) -> Array:
    """Number the runs of equal rows."""
    repeats = np.flatnonzero(tile.firsts[1:] == tile.firsts[:-1]) + 1
    row, before = tile.points[tile.order[repeats]], tile.points[tile.order[repeats - 1]]
    starts = np.ones(len(tile.order), dtype=bool)
    starts[repeats] = np.any(row != before, axis=1)
    return np.cumsum(starts)


@inlined
def add_term(distance: float, a: float, b: float, dot: bool) -> float:
    """Add one component to a distance."""
    left, right = (-a, b) if dot else (a - b, a - b)
    return multiply_add(left, right, distance)


@inlined
def _rounded(distance: float, shift: float) -> float:
    """The top of the step in which a distance lies; with a shift of NaN, the distance itself.

    Steps, unlike a tolerance, make a tie independent of the order in which rows are met. Round-off
    grows with the query's length, so the shift, a share of that, keeps steps wide near zero.
    """
    if np.isnan(shift) or distance == np.inf:
        return distance
    bits = np.float64(np.sqrt(distance) + shift).view(np.int64)
    top = np.int64(((bits + DROPPED // 2) | (DROPPED - 1)) - DROPPED // 2).view(np.float64)
    return float((top - shift) * (top - shift))


@inlined
def least_distance(first: float, lowest: float, highest: float) -> float:
    """At any k, to rows whose first components lie in this range. Not under `dot`."""
    gap = max(lowest - first, first - highest, 0.0)
    return gap * gap


@kernel
def _search_tile(
    prepared: _CoarseTile, sieve: Sieve, queries: Array, own: Array, order: Array, nearest: Nearest
) -> None:
    """Take sixteen queries at a time through the leaves, outward from the most promising."""
    leaves, bounds = prepared.leaves, nearest.bounds
    _, depths, count = nearest.found.shape
    members = np.empty(LANES, dtype=np.int64)
    for first in range(0, len(order), LANES):
        fresh = False
        for lane in range(LANES):
            q = members[lane] = order[min(first + lane, len(order) - 1)]
            admit(sieve, lane, queries[q], own[q])
            set_limits(sieve, lane, bounds[q], depths)
            fresh |= bounds[q, -1] == np.inf
        for leaf in _outward(prepared, queries[members[LANES // 2], 0], sieve.dot):
            start, stop = int(leaves[leaf]), int(leaves[leaf + 1])
            firsts, owners = prepared.tile.firsts[start:stop], prepared.tile.owners[start:stop]
            within_reach = sieve.dot
            for q in members:
                within_reach |= (
                    least_distance(queries[q, 0], firsts[0], firsts[-1]) <= bounds[q, -1]
                )
            if not within_reach:
                continue

            coarse = prepared.coarse[start // SPREAD : stop // SPREAD]
            # If many rows pass, as in a sorted table, seeding again is quicker than following them.
            if fresh or sift(sieve, coarse) > 2 * coarse.size:
                seeds, fresh = seed(sieve, coarse, owners, count), False
                for lane, q in enumerate(members):
                    for k in range(depths):
                        bounds[q, k] = min(
                            bounds[q, k], _rounded(seeds[lane, k], nearest.shifts[q])
                        )
                    set_limits(sieve, lane, bounds[q], depths)
                sift(sieve, coarse)

            for lane in range(min(LANES, len(order) - first)):
                if sieve.listed[lane]:
                    q, passed = members[lane], sieve.passed[lane, : sieve.listed[lane]]
                    lists = nearest.found[q], nearest.distances[q], bounds[q], nearest.shifts[q]
                    depth = _follow(prepared, start, passed, queries[q], own[q], sieve.dot, lists)
                    set_limits(sieve, lane, bounds[q], depth)


@kernel
def _outward(prepared: _CoarseTile, first: float, dot: bool) -> Array:
    """The leaves, from the nearest on the first component to either side in turn."""
    leaves, home = len(prepared.leaves) - 1, 0
    while home < leaves - 1:
        if first <= (0.0 if dot else prepared.tile.firsts[prepared.leaves[home + 1]]):
            break
        home += 1
    order, lower, upper = np.empty(leaves, dtype=np.int64), home, home + 1
    for step in range(leaves):
        if upper == leaves or (lower >= 0 and step % 2 == 0):
            order[step], lower = lower, lower - 1
        else:
            order[step], upper = upper, upper + 1
    return order


@kernel
def _follow(
    prepared: _CoarseTile,
    start: int,
    passed: Array,
    query: Array,
    own: int,
    dot: bool,
    lists: tuple[Array, Array, Array, float],
) -> int:
    """Insert rows into a query's lists wherever they belong. Returns the last k that changed.

    Indices are unsigned, which spares the compiler a test for counting from the end.
    """
    tile, kinds = prepared.tile, prepared.kinds
    found, distances, bounds, shift = lists
    one, last = np.uint64(1), np.uint64(found.shape[1] - 1)
    deepest, refused_kind, refused_row = 0, -1, -1
    for i in range(len(passed)):
        place = start + passed[i, 0]
        if place >= len(kinds) or tile.owners[place] == own:
            continue
        at, kind = tile.order[place], kinds[place]
        row = tile.start + at
        if kind == refused_kind and row > refused_row:
            continue  # a later copy of a row that had no place has none either
        exact, depth = 0.0, 0
        for k in range(passed[i, 1]):
            exact = add_term(exact, tile.points[np.uint64(at), k], query[k], dot)
            if k == len(bounds) - 1:
                for j in range(k + 1, tile.points.shape[1]):
                    exact = add_term(exact, tile.points[np.uint64(at), j], query[j], dot)
            if exact > bounds[k]:
                continue
            distance = _rounded(exact, shift)
            worst = distances[k, last]
            if distance > worst or (distance == worst and row > found[k, last]):
                continue
            to = last
            while to > 0:
                other, other_row = distances[k, to - one], found[k, to - one]
                if other < distance or (other == distance and other_row < row):
                    break
                distances[k, to], found[k, to] = other, other_row
                to -= one
            distances[k, to], found[k, to] = distance, row
            bounds[k], depth = min(bounds[k], distances[k, last]), k + 1
        if depth == 0:
            refused_kind, refused_row = kind, row
        deepest = max(deepest, depth)
    return deepest

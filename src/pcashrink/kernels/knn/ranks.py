"""The ranks of the rows that enter and leave a neighbourhood: counts of closer rows, not sorts."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array
from pcashrink.compiled import kernel
from pcashrink.kernels.knn.intruders import Changes
from pcashrink.kernels.knn.nearest import add_term, least_distance
from pcashrink.kernels.knn.simd import WORD, aligned, inlined, lowest_bit, places_below
from pcashrink.kernels.knn.tiles import NeighborSearch, read_tile, sweep

LEAF = 512  # rows; a constant, so that the compiler leaves no loop a remainder
FEW = 64  # rows below a bound, which are gathered so that the later bounds need not pass over all
TOGETHER = 4  # queries that use a component of a leaf while it is in the nearest cache


class _Leaves(NamedTuple):
    columns: Array  # by leaf, component and place; zero beyond the last row
    firsts: Array
    owners: Array


class _Counts(NamedTuple):
    """By query and depth: descending bounds, and the count of rows below each."""

    bounds: Array
    below: Array

    def part(self, queries: slice) -> "_Counts":
        return _Counts(self.bounds[queries], self.below[queries])


class Ranking:
    """The rank penalties of Venna and Kaski, for the queries of one search."""

    def __init__(self, search: NeighborSearch, changes: Changes) -> None:
        self.search, self.places = search, changes.places
        self.descending = np.argsort(-changes.entering, axis=1)
        entering = np.take_along_axis(changes.entering, self.descending, axis=1)[:, None]
        leaving = -np.sort(-changes.leaving, axis=2)
        self.entering = _Counts(entering, np.zeros(entering.shape, dtype=np.int64))
        self.leaving = _Counts(leaving, np.zeros(leaving.shape, dtype=np.int64))

    def count(self) -> Iterator[object]:
        """Count the rows below each bound, yielding after each tile."""
        search, width = self.search, self.search.searched.shape[1]
        farthest = np.maximum(
            self.entering.bounds[:, 0, 0], self.leaving.bounds[:, :, 0].max(axis=1)
        )

        def read(block: slice) -> _Leaves:
            tile = read_tile(search, block)
            columns = aligned((ceil(len(tile.order) / LEAF), width, LEAF), np.float64)
            for leaf, start in zip(columns, range(0, len(tile.order), LEAF), strict=True):
                rows = tile.points[tile.order[start : start + LEAF]]
                leaf[:, : len(rows)], leaf[:, len(rows) :] = rows.T, 0.0
            return _Leaves(columns, tile.firsts, tile.owners)

        def visit(leaves: _Leaves, share: slice) -> None:
            mine, running = search.part(share), aligned((TOGETHER + 1, LEAF), np.float64)
            counts = self.entering.part(share), self.leaving.part(share)
            _count(leaves, mine.queries, mine.own, farthest[share], mine.dot, running, *counts)

        return sweep(search, read, visit)

    def penalties(self) -> tuple[Array, Array]:
        """At each k, for the intruders and for the leavers, summed over the queries."""
        queries, _, count = self.places.shape
        # A row with `count` rows before it has rank count + 1, and costs 1. Place -1 costs 0.
        costs = np.zeros((queries, self.descending.shape[1] + 1), dtype=np.int64)
        np.put_along_axis(costs, self.descending, self.entering.below[:, 0] + 1 - count, axis=1)
        intruding = np.take_along_axis(costs, self.places.reshape(queries, -1), axis=1)
        left = np.maximum(self.leaving.below + 1 - count, 0)
        return np.einsum("qkp->k", intruding.reshape(left.shape)), np.einsum("qkp->k", left)


@kernel
def _count(
    leaves: _Leaves,
    queries: Array,
    own: Array,
    farthest: Array,
    dot: bool,
    running: Array,
    entering: _Counts,
    leaving: _Counts,
) -> None:
    """Take a few queries at a time through each leaf in which they may have something to count."""
    columns, firsts, owners = leaves
    near = np.empty(len(queries), dtype=np.int64)
    for leaf in range(len(columns)):
        start, stop = leaf * LEAF, min((leaf + 1) * LEAF, len(firsts))
        reached = 0
        for q in range(len(queries)):
            least = least_distance(queries[q, 0], firsts[start], firsts[stop - 1])
            near[reached] = q
            reached += dot or least < farthest[q]
        for first in range(0, reached, TOGETHER):
            members = near[first : min(first + TOGETHER, reached)]
            for i, q in enumerate(members):
                left_out = own[q]
                for j in range(stop - start):
                    running[i, j] = np.inf if owners[np.uint64(start + j)] == left_out else 0.0
                for j in range(stop - start, LEAF):
                    running[i, j] = np.inf
            _count_leaf(columns[leaf], queries, members, dot, running, entering, leaving)


@kernel
def _count_leaf(
    columns: Array,
    queries: Array,
    members: Array,
    dot: bool,
    running: Array,
    entering: _Counts,
    leaving: _Counts,
) -> None:
    """`running` has a row for each member, and a spare one."""
    for k in range(len(columns)):
        depth = min(k, leaving.bounds.shape[1] - 1)  # no row is below the last one's bounds
        for i in range(len(members)):
            q = members[i]
            below, value, bound = 0, queries[q, k], leaving.bounds[q, depth, 0]
            if dot:  # decided out here, because the compiler would leave the choice in the loop
                for j in range(LEAF):
                    running[i, j] = add_term(running[i, j], columns[k, j], value, True)
                    below += running[i, j] < bound
            else:
                for j in range(LEAF):
                    running[i, j] = add_term(running[i, j], columns[k, j], value, False)
                    below += running[i, j] < bound
            if below:
                _count_bounds(running, i, below, leaving.bounds, leaving.below, q, depth)
    for i, q in enumerate(members):
        below = _count_below(running, i, entering.bounds[q, 0, 0], LEAF)
        _count_bounds(running, i, below, entering.bounds, entering.below, q, 0)


@inlined
def _count_bounds(
    running: Array, i: int, below: int, bounds: Array, counts: Array, q: int, depth: int
) -> None:
    """`below` is the count for the first bound. They descend, so each leaves fewer rows."""
    place, last = 0, bounds.shape[2] - 1
    while below > FEW and place < last:
        counts[q, depth, place] += below
        place += 1
        below = _count_below(running, i, bounds[q, depth, place], LEAF)
    if below and place < last:
        _gather_below(running, i, bounds[q, depth, place])
    while below and place < last:
        counts[q, depth, place] += below
        place += 1
        below = _count_below(running, TOGETHER, bounds[q, depth, place], FEW)
    counts[q, depth, place] += below


@inlined
def _gather_below(running: Array, i: int, bound: float) -> None:
    """Into the spare row."""
    for j in range(FEW):
        running[TOGETHER, j] = np.inf
    gathered = 0
    for start in range(0, LEAF, WORD):
        places = places_below(running, i * LEAF + start, bound)
        while places:
            place = np.uint64(start + lowest_bit(places))
            running[TOGETHER, np.uint64(gathered)] = running[i, place]
            places &= places - 1
            gathered += 1


@inlined
def _count_below(running: Array, i: int, bound: float, length: int) -> int:
    below = 0
    for j in range(length):
        below += running[i, j] < bound
    return below

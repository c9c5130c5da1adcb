"""The ranks of the rows that enter and leave a neighbourhood: counts of closer rows, not sorts."""

from collections.abc import Iterator

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.compiled import kernel
from pcashrink.geometry.intruders import Changes
from pcashrink.geometry.nearest import add_term
from pcashrink.geometry.tiles import Search, read_tile, sweep

LEAF_ROWS = 512


class Ranking:
    """The rank penalties of Venna and Kaski, for the queries of one search."""

    def __init__(self, search: Search, changes: Changes) -> None:
        self.search, self.changes = search, changes
        self.descending = np.argsort(-changes.entering, axis=1)
        self.entering = np.take_along_axis(changes.entering, self.descending, axis=1)
        self.leaving = -np.sort(-changes.leaving, axis=2)
        self.before_entering = np.zeros(self.entering.shape, dtype=np.int64)
        self.before_leaving = np.zeros(self.leaving.shape, dtype=np.int64)

    def count(self) -> Iterator[object]:
        """Count the rows below each bound, yielding after each tile."""
        search = self.search

        def read(block: slice) -> list[tuple[Array, Array]]:
            tile = read_tile(search, block)
            leaves = blocks(len(tile.order), LEAF_ROWS)
            return [(tile.points[tile.order[leaf]].T.copy(), tile.owners[leaf]) for leaf in leaves]

        def visit(leaves: list[tuple[Array, Array]], share: slice) -> None:
            for columns, owners in leaves:
                _count_leaf(
                    columns,
                    owners,
                    search.queries[share],
                    search.own[share],
                    search.dot,
                    (self.entering[share], self.before_entering[share]),
                    (self.leaving[share], self.before_leaving[share]),
                )

        return sweep(search, read, visit)

    def penalties(self) -> tuple[Array, Array]:
        """At each k, for the intruders and for the leavers, summed over the queries."""
        queries, _, count = self.leaving.shape
        # A row with `count` rows before it has rank count + 1, and costs 1. Place -1 costs 0.
        costs = np.zeros((queries, self.entering.shape[1] + 1), dtype=np.int64)
        np.put_along_axis(costs, self.descending, self.before_entering + 1 - count, axis=1)
        intruding = np.take_along_axis(costs, self.changes.places.reshape(queries, -1), axis=1)
        left = np.maximum(self.before_leaving + 1 - count, 0)
        return np.einsum("qkp->k", intruding.reshape(left.shape)), np.einsum("qkp->k", left)


@kernel
def _count_leaf(columns, owners, queries, own, dot, entering, leaving):
    rank, rows = columns.shape
    running = np.empty(rows)
    eb, ec = entering
    lb, lc = leaving
    for q in range(len(queries)):
        if not dot:
            farthest = eb[q, 0]
            gap = max(columns[0, 0] - queries[q, 0], queries[q, 0] - columns[0, rows - 1], 0.0)
            if gap * gap >= farthest:
                for k in range(rank):
                    farthest = max(farthest, lb[q, k, 0])
                if gap * gap >= farthest:
                    continue
        me = own[q]
        for j in range(rows):
            running[j] = np.inf if owners[j] == me else 0.0
        for k in range(rank):
            below, value, bound = 0, queries[q, k], lb[q, k, 0]
            for j in range(rows):
                running[j] = add_term(running[j], columns[k, j], value, dot)
                below += running[j] < bound
            place = 0
            while below:
                lc[q, k, place] += below
                place += 1
                if place == lb.shape[2]:
                    break
                below, bound = 0, lb[q, k, place]
                for j in range(rows):
                    below += running[j] < bound
        for place in range(eb.shape[1]):
            below, bound = 0, eb[q, place]
            for j in range(rows):
                below += running[j] < bound
            if not below:
                break
            ec[q, place] += below

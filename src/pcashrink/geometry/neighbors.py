"""Recall, trustworthiness and continuity for every k."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, Rows, blocks
from pcashrink.geometry import neighbor_kernels as kernels
from pcashrink.geometry import work
from pcashrink.parallel import ordered_map, with_progress

MOST_RANKED_CELLS = 250_000_000  # beyond this, ranks would cost many times the search itself

OfNeighbors = Callable[[Array, slice], Array]


def query_blocks(queries: int, rank: int, count: int) -> list[slice]:
    """Enough queries to repay loading a tile, and few enough for their lists to stay small."""
    return blocks(queries, min(64, max(1, 2**20 // (rank * count))))


def neighbor_sums(
    scores: Rows,
    *,
    neighbors: int = 10,
    dot: bool = False,
    metric: str = "euclidean",
    exact: bool = False,
    seed: int = 0,
    threads: int = 1,
    shard: int = 0,
    shards: int = 1,
) -> Array:
    """Integer sums, for each k, over the queries that fall to this shard.

    In order: queries, neighbours kept, their square, and the two rank penalties, which are left
    out beyond `MOST_RANKED_CELLS`.
    """
    rows, rank = scores.shape
    count, dot = min(neighbors, rows - 1), dot or metric == "dot"
    queries = work.query_rows(rows, rank, exact, seed)[shard::shards]
    if rows * rank > MOST_RANKED_CELLS:
        recall = query_recall(scores, scores[queries], count, dot=dot, own=queries, threads=threads)
        return recall_sums(recall, count)
    scores = scores[:]
    columns, size = np.ascontiguousarray(scores.T), work.longest_row(scores)

    def measure(block: slice) -> Array:
        own = queries[block]
        points = np.ascontiguousarray(scores[own])
        found, best = kernels.nearest(points, columns, own, count, dot)
        entering, places = kernels.intruders(points, columns, found, best, dot, size)
        leaving = kernels.leavers(points, columns, found, best, dot, size)
        closer = kernels.count_closer(points, columns, own, entering, leaving, dot)
        # A row with `count` rows before it has rank count + 1, and costs 1. Place -1 costs 0.
        intruding, left = (np.maximum(before + 1 - count, 0) for before in closer)
        intruding = np.take_along_axis(intruding, places.reshape(len(own), -1), axis=1)
        kept = count - np.einsum("qkp->qk", places >= 0, dtype=np.int64)
        penalties = [np.einsum("qkp->k", cost.reshape(found.shape)) for cost in (intruding, left)]
        return np.array([*(np.sum(kept**power, axis=0) for power in range(3)), *penalties])

    parts = query_blocks(len(queries), rank, count)
    sums = with_progress(ordered_map(measure, parts, threads), [1] * len(parts), "neighbours")
    return sum(sums, np.zeros((5, rank), dtype=np.int64))


def recall_sums(recall: Array, count: int) -> Array:
    """The first three of `neighbor_sums`, from each query's recall of `count` neighbours."""
    kept = np.rint(recall * count).astype(np.int64)
    return np.array([np.sum(kept**power, axis=0) for power in range(3)])


def neighbor_table(sums: Array, rows: int, neighbors: int, separate: bool = False) -> pd.DataFrame:
    """The columns of neighbors.csv, from the total of every shard's sums.

    `separate` queries are no rows of the table, but a sample of all that may be asked.
    """
    count, queries = min(neighbors, rows if separate else rows - 1), sums[0, 0]
    kept, kept_squared, *penalties = sums[1:] / queries
    unsampled = 1 if separate else 1 - queries / rows
    variance = (kept_squared - kept**2).clip(min=0.0) * unsampled
    trustworthiness = continuity = np.nan
    if separate:
        note = "trustworthiness and continuity are not defined for separate queries"
    elif not penalties:
        note = f"trustworthiness and continuity are skipped beyond {MOST_RANKED_CELLS:,} cells"
    elif worst := _worst_penalty(rows, count):
        note, (trustworthiness, continuity) = "", (1 - penalty / worst for penalty in penalties)
    else:
        note = "undefined: every other row is a neighbour"
    return pd.DataFrame(
        {
            "k": np.arange(1, len(kept) + 1),
            "queries": queries,
            "recall": kept / count,
            "trustworthiness": trustworthiness,
            "continuity": continuity,
            "neighbors": count,
            "exact": separate or queries == rows,
            "recall_se": np.sqrt(variance / queries) / count,
            "note": note,
        }
    )


def map_neighbors(
    function: OfNeighbors,
    searched: Rows,
    queries: Array,
    count: int,
    *,
    dot: bool = False,
    own: Array | None = None,
    owners: Array | None = None,
    threads: int = 1,
) -> Array:
    """Concatenate `function(found, block)` over blocks of queries.

    `found` holds row numbers by query, k and nearness, and -1 where no row is left. Query q leaves
    out row `own[q]` or, given each row's group in `owners`, the whole group `own[q]`; -1 is none.
    """
    return recall_and_map(
        function, searched, queries, count, dot=dot, own=own, owners=owners, threads=threads
    )[1]


def query_recall(
    searched: Rows,
    queries: Array,
    count: int,
    *old: object,
    dot: bool = False,
    own: Array | None = None,
    owners: Array | None = None,
    threads: int = 1,
) -> Array:
    """Recall by query and k, with rows left out as in `map_neighbors`.

    What a new row has outside the components is orthogonal to every searched row, so the
    full-rank scores still give its original neighbours.
    """
    if old:
        own, count, dot, threads = count, old[0], old[1] == "dot", old[2]  # type: ignore[assignment]
    return recall_and_map(
        lambda found, _: found[:, 0, 0],
        *(searched, queries, count),
        dot=dot,
        own=own,
        owners=owners,
        threads=threads,
    )[0]


def recall_and_map(
    function: OfNeighbors,
    searched: Rows,
    queries: Array,
    count: int,
    *,
    dot: bool = False,
    own: Array | None = None,
    owners: Array | None = None,
    threads: int = 1,
) -> tuple[Array, Array]:
    """`query_recall` and `map_neighbors`, from one search."""
    scores = searched[:]
    columns, size = np.ascontiguousarray(scores.T), work.longest_row(scores)
    left_out = np.full(len(queries), -1) if own is None else own

    def search(points: Array, block: slice) -> tuple[Array, Array]:
        if owners is None:
            return kernels.nearest(points, columns, left_out[block], count, dot)
        found = np.empty((len(points), len(columns), count), dtype=np.int64)
        best = np.empty(found.shape)
        for group in np.unique(left_out[block]):
            asking, others = left_out[block] == group, np.flatnonzero(owners != group)
            places, best[asking] = kernels.nearest(
                points[asking], columns.take(others, axis=1), np.full(len(points), -1), count, dot
            )
            found[asking] = np.append(others, 0)[places]
        return found, best

    def measure(block: slice) -> tuple[Array, Array]:
        points = np.ascontiguousarray(queries[block])
        found, best = search(points, block)
        places = kernels.intruders(points, columns, found, best, dot, size)[1]
        found[np.isinf(best)] = -1
        left = np.sum(found >= 0, axis=2).clip(min=1)
        return (left - np.sum(places >= 0, axis=2)) / left, function(found, block)

    parts = query_blocks(len(queries), len(columns), count) or [slice(0, 0)]
    recall, mapped = zip(*ordered_map(measure, parts, threads), strict=True)
    return np.concatenate(recall), np.concatenate(mapped)


def _worst_penalty(rows: int, count: int) -> float:
    """The largest rank penalty of one query (Venna and Kaski's normaliser, both cases)."""
    if count < rows / 2:
        return count * (2 * rows - 3 * count - 1) / 2
    return (rows - count) * (rows - count - 1) / 2

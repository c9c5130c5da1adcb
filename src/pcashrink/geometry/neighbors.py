"""Recall, trustworthiness and continuity for every k."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, blocks
from pcashrink.geometry import neighbor_kernels as kernels
from pcashrink.geometry import work
from pcashrink.parallel import ordered_map, with_progress


def query_blocks(queries: int, rank: int, count: int) -> list[slice]:
    """Enough queries to repay loading a tile, and few enough for their lists to stay small."""
    return blocks(queries, min(64, max(1, 2**20 // (rank * count))))


def neighbor_sums(
    scores: Array,
    *,
    neighbors: int = 10,
    metric: str = "euclidean",
    exact: bool = False,
    seed: int = 0,
    threads: int = 1,
    shard: int = 0,
    shards: int = 1,
) -> Array:
    """Integer sums, for each k, over the queries that fall to this shard.

    In order: queries, neighbours kept, their square, and the two rank penalties.
    """
    rows, rank = scores.shape
    count = min(neighbors, rows - 1)
    queries = work.query_rows(rows, rank, exact, seed)[shard::shards]
    columns, dot, size = np.ascontiguousarray(scores.T), metric == "dot", work.longest_row(scores)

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


def neighbor_table(sums: Array, rows: int, neighbors: int) -> pd.DataFrame:
    """The columns of neighbors.csv, from the total of every shard's `neighbor_sums`."""
    count, queries = min(neighbors, rows - 1), sums[0, 0]
    kept, kept_squared, intruding, left = sums[1:] / queries
    variance = (kept_squared - kept**2).clip(min=0.0) * (1 - queries / rows)
    worst = _worst_penalty(rows, count)
    return pd.DataFrame(
        {
            "k": np.arange(1, len(kept) + 1),
            "queries": queries,
            "recall": kept / count,
            "trustworthiness": 1 - intruding / (worst or np.nan),
            "continuity": 1 - left / (worst or np.nan),
            "neighbors": count,
            "exact": queries == rows,
            "recall_se": np.sqrt(variance / queries) / count,
            "note": "" if worst else "undefined: every other row is a neighbour",
        }
    )


def query_recall(
    searched: Array, queries: Array, own: Array, neighbors: int, metric: str, threads: int = 1
) -> Array:
    """Recall by query and k. `own` gives each query's row in `searched`, or -1 for a new row.

    What a new row has outside the components is orthogonal to every searched row, so the
    full-rank scores still give its original neighbours.
    """
    count = min(neighbors, len(searched) - int(own.max() >= 0))
    columns, dot = np.ascontiguousarray(searched.T), metric == "dot"
    size = work.longest_row(searched)

    def measure(block: slice) -> Array:
        points = np.ascontiguousarray(queries[block])
        found, best = kernels.nearest(points, columns, own[block], count, dot)
        places = kernels.intruders(points, columns, found, best, dot, size)[1]
        return np.asarray(np.mean(places < 0, axis=2))

    parts = query_blocks(len(queries), len(columns), count)
    return np.vstack(list(ordered_map(measure, parts, threads)))


def _worst_penalty(rows: int, count: int) -> float:
    """The largest rank penalty of one query (Venna and Kaski's normaliser, both cases)."""
    if count < rows / 2:
        return count * (2 * rows - 3 * count - 1) / 2
    return (rows - count) * (rows - count - 1) / 2

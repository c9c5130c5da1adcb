"""Recall, trustworthiness and continuity for every k."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, Rows, blocks
from pcashrink.kernels import work
from pcashrink.kernels.knn.intruders import changes, count_kept
from pcashrink.kernels.knn.nearest import Nearest, find_nearest
from pcashrink.kernels.knn.ranks import Ranking
from pcashrink.kernels.knn.tiles import Search
from pcashrink.parallel import ordered_map, with_progress

MOST_RANKED_CELLS = 250_000_000  # beyond this, ranks would cost many times the search itself
BATCH_QUERIES, BATCH_ENTRIES = 4096, 2**24  # the most that share one reading of the rows
RANKED_ENTRIES, MAPPED_ENTRIES = 2**21, 2**20  # an entry is one query's neighbour at one k
RANKING_COST = 5  # in searches, for the time left

OfNeighbors = Callable[[Array, slice], Array]


def neighbor_sums(
    scores: Rows,
    *,
    neighbors: int = 10,
    dot: bool = False,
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
    count, everyone = min(neighbors, rows - 1), work.query_rows(rows, rank, exact, seed)
    mine = np.arange(len(everyone)) % shards == shard
    # Every shard reads the same blocks, because computed rows may round by their block.
    parts = [scores[everyone[part]][mine[part]] for part in blocks(len(mine), BATCH_QUERIES)]
    queries, own = np.concatenate(parts), everyone[mine]
    if rows * rank > MOST_RANKED_CELLS:
        recall = query_recall(scores, queries, count, dot=dot, own=own, threads=threads)
        return recall_sums(recall, count)

    search = Search.of(scores, queries, own, dot=dot, threads=threads)
    batches, sums = _batches(search, count, RANKED_ENTRIES), np.zeros((5, rank), dtype=np.int64)
    tiles = len(search.tiles)
    progress = _progress(([1] * tiles + [RANKING_COST] * tiles) * len(batches))
    for batch in map(search.part, batches):
        nearest, longest = _find(batch, count, progress)
        changed = changes(batch, nearest.found, nearest.distances, longest)
        ranking = Ranking(batch, changed)
        for _ in ranking.count():
            next(progress)
        sums[:3] += _power_sums(count - np.einsum("qkp->qk", changed.places >= 0, dtype=np.int64))
        sums[3:] += ranking.penalties()
    return sums


def recall_sums(recall: Array, count: int) -> Array:
    """The first three of `neighbor_sums`, from each query's recall of `count` neighbours."""
    return _power_sums(np.rint(recall * count).astype(np.int64))


def _power_sums(kept: Array) -> Array:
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

    Euclidean distances that agree to 32 bits are equal, and then the earlier row is the nearer.
    Otherwise the round-off of a rotation, and so the processor, would decide who votes.
    """
    search = Search.of(searched, queries, own, owners, dot, threads)
    mapped: list[Array] = []
    for batch, nearest, _ in _searches(search, count, rounded=not dot):
        mapped += _apply(function, nearest.found, batch, threads)
    return np.concatenate(mapped)


def query_recall(
    searched: Rows,
    queries: Array,
    count: int,
    *,
    dot: bool = False,
    own: Array | None = None,
    owners: Array | None = None,
    threads: int = 1,
) -> Array:
    """Recall by query and k, with rows left out as in `map_neighbors`.

    What a new row has outside the components is orthogonal to every searched row, so the
    full-rank scores still give its original neighbours.
    """
    search = Search.of(searched, queries, own, owners, dot, threads)
    kept = [
        count_kept(search.part(batch), nearest, longest)
        for batch, nearest, longest in _searches(search, count + 1)
    ]
    return np.asarray(np.vstack(kept) / count)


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
    """`query_recall` and, on unrounded distances, `map_neighbors`, from one search."""
    search = Search.of(searched, queries, own, owners, dot, threads)
    kept: list[Array] = []
    mapped: list[Array] = []
    for batch, nearest, longest in _searches(search, count + 1):
        kept.append(count_kept(search.part(batch), nearest, longest))
        mapped += _apply(function, nearest.found[:, :, :count], batch, threads)
    return np.vstack(kept) / count, np.concatenate(mapped)


def _searches(
    search: Search, count: int, rounded: bool = False
) -> Iterator[tuple[slice, Nearest, float]]:
    """Each batch of queries with its `_find`. No queries make one empty batch."""
    batches = _batches(search, count, BATCH_ENTRIES) or [slice(0, 0)]
    progress = _progress([1] * len(search.tiles) * len(batches))
    for batch in batches:
        yield batch, *_find(search.part(batch), count, progress, rounded)


def _batches(search: Search, count: int, entries: int) -> list[slice]:
    queries, rank = search.queries.shape
    return blocks(queries, max(1, min(BATCH_QUERIES, entries // (rank * count))))


def _progress(costs: list[int]) -> Iterator[int]:
    """To be advanced after each step."""
    return with_progress(costs, costs, "neighbours")


def _find(
    search: Search, count: int, progress: Iterator[int], rounded: bool = False
) -> tuple[Nearest, float]:
    """The nearest rows, and the length of the longest row."""
    nearest, longest = Nearest.none(search.queries, count, rounded), 0.0
    for tile in find_nearest(search, nearest):
        longest = max(longest, tile.longest)
        next(progress)
    return nearest, longest


def _apply(function: OfNeighbors, found: Array, batch: slice, threads: int) -> Iterator[Array]:
    def apply(part: slice) -> Array:
        block = slice(batch.start + part.start, batch.start + part.stop)
        return function(found[part].astype(np.int64), block)

    queries, rank, count = found.shape
    parts = blocks(queries, max(1, MAPPED_ENTRIES // (rank * count))) or [slice(0, 0)]
    return ordered_map(apply, parts, threads)


def _worst_penalty(rows: int, count: int) -> float:
    """The largest rank penalty of one query (Venna and Kaski's normaliser, both cases)."""
    if count < rows / 2:
        return count * (2 * rows - 3 * count - 1) / 2
    return (rows - count) * (rows - count - 1) / 2

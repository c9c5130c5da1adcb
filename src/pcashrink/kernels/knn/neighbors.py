"""Recall, trustworthiness and continuity for every k."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, blocks
from pcashrink.core.projected import Projected
from pcashrink.kernels import work
from pcashrink.kernels.knn.intruders import changes, count_kept
from pcashrink.kernels.knn.nearest import Nearest, find_nearest
from pcashrink.kernels.knn.ranks import Ranking
from pcashrink.kernels.knn.tiles import NeighborSearch
from pcashrink.parallel import ordered_map
from pcashrink.progress import with_progress

MOST_RANKED_CELLS = 250_000_000  # beyond this, ranks would cost many times the search itself
BATCH_QUERIES, BATCH_ENTRIES = 4096, 2**24  # the most that share one reading of the rows
RANKED_ENTRIES, MAPPED_ENTRIES = 2**21, 2**20  # an entry is one query's neighbour at one k
RANKING_COST = 5  # in searches, for the time left

OfNeighbors = Callable[[Array, slice], Array]


def neighbor_sums(
    projected: Projected,
    *,
    neighbors: int = 10,
    dot: bool = False,
    exact: bool = False,
    seed: int = 0,
    threads: int = 1,
    shard: int = 0,
    shards: int = 1,
    ranks: bool = True,
) -> Array:
    """Integer sums, for each k, over the queries that fall to this shard.

    In order: queries, neighbours kept, their square, and the two rank penalties, which are left
    out beyond `MOST_RANKED_CELLS`, and without `ranks`. They cost several times the search.
    """
    rows, rank = len(projected), projected.rank
    count, everyone = min(neighbors, rows - 1), work.query_rows(rows, rank, exact, seed)
    mine = np.arange(len(everyone)) % shards == shard
    queries, own = projected.take(everyone, mine), everyone[mine]
    searches = (s for _, s in NeighborSearch.each(projected, queries, own, None, dot, threads))
    if rows * rank > MOST_RANKED_CELLS:
        return recall_sums(np.vstack([query_recall(each, count) for each in searches]), count)
    return np.asarray(sum(_ranked_sums(each, count, ranks) for each in searches))


def _ranked_sums(search: NeighborSearch, count: int, ranks: bool) -> Array:
    projected = search.projected
    batches = _batches(search, count, RANKED_ENTRIES)
    sums = np.zeros((5 if ranks else 3, projected.depths), dtype=np.int64)
    tiles = len(search.tiles)
    progress = _progress(([1] * tiles + [RANKING_COST] * tiles * ranks) * len(batches))
    for batch in map(search.part, batches):
        # Among rows that tie, round-off must not decide whose later rank is counted.
        nearest, longest = _find(batch, count, progress, rounded=not search.dot)
        changed = changes(batch, nearest.found, nearest.distances, longest)
        intruders = np.einsum("qkp->qk", changed.places >= 0, dtype=np.int64)
        sums[:3] += _power_sums(count - intruders)
        if ranks:
            ranking = Ranking(batch, changed)
            for _ in ranking.count():
                next(progress)
            sums[3:] += ranking.penalties()
    return sums[:, : projected.n_components]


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


def map_neighbors(function: OfNeighbors, search: NeighborSearch, count: int) -> Array:
    """Concatenate `function(found, block)` over blocks of queries.

    `found` holds row numbers by query, k and nearness, and -1 where no row is left.

    Euclidean distances that agree to 32 bits are equal, and then the earlier row is the nearer.
    Otherwise the round-off of a rotation, and so the processor, would decide who votes.
    """
    mapped: list[Array] = []
    for batch, nearest, _ in _searches(search, count, rounded=not search.dot):
        mapped += _apply(function, search, nearest.found, batch)
    return np.concatenate(mapped)


def query_recall(search: NeighborSearch, count: int) -> Array:
    """Recall by query and k.

    What a query has outside the searched rows' span is orthogonal to them all, so a complete list
    of components gives its true neighbours too.
    """
    return recall_and_map(None, search, count)[0]


def recall_and_map(
    function: OfNeighbors | None, search: NeighborSearch, count: int
) -> tuple[Array, Array]:
    """`query_recall` and, on unrounded distances, `map_neighbors`, from one search."""
    kept: list[Array] = []
    mapped: list[Array] = []
    for batch, nearest, longest in _searches(search, count + 1):
        kept.append(count_kept(search.part(batch), nearest, longest))
        if function:
            mapped += _apply(function, search, nearest.found[:, :, :count], batch)
    recall = np.vstack(kept)[:, : search.projected.n_components] / count
    return recall, np.concatenate(mapped) if function else np.empty(0)


def _searches(
    search: NeighborSearch, count: int, rounded: bool = False
) -> Iterator[tuple[slice, Nearest, float]]:
    """Each batch of queries with its `_find`. No queries make one empty batch."""
    batches = _batches(search, count, BATCH_ENTRIES) or [slice(0, 0)]
    progress = _progress([1] * len(search.tiles) * len(batches))
    for batch in batches:
        yield batch, *_find(search.part(batch), count, progress, rounded)


def _batches(search: NeighborSearch, count: int, entries: int) -> list[slice]:
    affordable = entries // (search.projected.depths * count)
    return blocks(len(search.queries), max(1, min(BATCH_QUERIES, affordable)))


def _progress(costs: list[int]) -> Iterator[int]:
    """To be advanced after each step."""
    return with_progress(costs, costs, "neighbours")


def _find(
    search: NeighborSearch, count: int, progress: Iterator[int], rounded: bool = False
) -> tuple[Nearest, float]:
    """The nearest rows, and the length of the longest row."""
    nearest, longest = Nearest.none(search, count, rounded), 0.0
    for tile in find_nearest(search, nearest):
        longest = max(longest, tile.longest)
        next(progress)
    return nearest, longest


def _apply(
    function: OfNeighbors, search: NeighborSearch, found: Array, batch: slice
) -> Iterator[Array]:
    listed = search.projected.n_components or 1  # with no component, the true neighbours

    def apply(part: slice) -> Array:
        block = slice(batch.start + part.start, batch.start + part.stop)
        return function(found[part, :listed].astype(np.int64), block)

    queries, _, count = found.shape
    parts = blocks(queries, max(1, MAPPED_ENTRIES // (listed * count))) or [slice(0, 0)]
    return ordered_map(apply, parts, search.threads)


def _worst_penalty(rows: int, count: int) -> float:
    """The largest rank penalty of one query (Venna and Kaski's normaliser, both cases)."""
    if count < rows / 2:
        return count * (2 * rows - 3 * count - 1) / 2
    return (rows - count) * (rows - count - 1) / 2

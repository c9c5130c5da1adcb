"""Which rows enter and leave a neighbourhood at each k. Distances within round-off are ties."""

from typing import NamedTuple

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.compiled import kernel
from pcashrink.kernels.knn.nearest import Nearest, add_term
from pcashrink.kernels.knn.simd import inlined
from pcashrink.kernels.knn.tiles import NeighborSearch, plain
from pcashrink.parallel import ordered_map

TIE = 1e-12  # distances this close, relative to the longest row, are equal
GATHERED_CELLS = 2**24  # the most that the rows found for a block of queries can hold


class Changes(NamedTuple):
    """Each row that changes sides, as the bound below which another row is closer than it."""

    entering: Array  # by query: its distinct intruders, in the original distance, and then -inf
    places: Array  # by query, k and nearness: that row's place in `entering`, or -1
    leaving: Array  # by query, k and original neighbour: in the distance at k, or -inf if it stays


def count_kept(search: NeighborSearch, nearest: Nearest, longest: float) -> Array:
    """By query and k, how many neighbours are original ones. `nearest` lists one row more.

    Only if that runner-up ties with the last original neighbour are any rows read again.
    """
    last, runner_up = nearest.distances[:, -1, -2:].T
    kept = _count_listed(nearest.found, len(search.searched))
    tied = np.flatnonzero(np.isfinite(runner_up))
    tied = tied[_tied(runner_up[tied], last[tied], search.dot, longest)]
    if len(tied):
        found, distances = nearest.found[tied, :, :-1], nearest.distances[tied, :, :-1]
        places = changes(search.part(tied), found, distances, longest).places
        kept[tied] = np.sum(places < 0, axis=2)
    return kept


def changes(search: NeighborSearch, found: Array, distances: Array, longest: float) -> Changes:
    queries, depths, count = found.shape
    entering, leaving = np.full((queries, depths * count), -np.inf), np.full(found.shape, -np.inf)
    places = np.empty(found.shape, dtype=np.int32)

    def fill(block: slice) -> None:
        gathered_at = np.zeros(len(search.searched), dtype=np.int32)
        gathered_at[found[block]] = 1
        rows = np.flatnonzero(gathered_at)
        gathered_at[rows] = np.arange(len(rows))
        points, among = plain(search.searched[rows]), gathered_at.take(found[block])
        farthest = plain(distances[block, :, -1])
        result = Changes(entering[block], places[block], leaving[block])
        _fill_changes(search.queries[block], points, among, farthest, search.dot, longest, result)

    rows, width = search.searched.shape
    few_rows = rows * width <= GATHERED_CELLS
    together = 256 if few_rows else max(1, GATHERED_CELLS // (width * depths * count))
    list(ordered_map(fill, blocks(queries, together), search.threads))
    return Changes(entering[:, : places.max(initial=0) + 1], places, leaving)


@inlined
def _untied(distance: float, dot: bool, longest: float) -> float:
    """The bound below which a row is closer than this one by more than round-off."""
    slack: float = TIE * longest * (longest if dot else np.sqrt(distance) + TIE * longest)
    return distance - slack


@kernel
def _tied(farther: Array, nearer: Array, dot: bool, longest: float) -> Array:
    tied = np.empty(len(nearer), dtype=np.bool_)
    for q in range(len(nearer)):
        tied[q] = _untied(farther[q], dot, longest) <= nearer[q]
    return tied


@kernel
def _count_listed(found: Array, rows: int) -> Array:
    """How many of the rows at each k are listed at the last depth too, the runners-up aside."""
    queries, depths, count = found.shape
    kept = np.zeros((queries, depths), dtype=np.int64)
    listed_by = np.zeros(rows + 1, dtype=np.int32)  # the spare place is for row -1
    for q in range(queries):
        for place in range(count - 1):
            listed_by[found[q, -1, place]] = q + 1
        for k in range(depths):
            for place in range(count - 1):
                kept[q, k] += listed_by[found[q, k, place]] == q + 1
    return kept


@kernel
def _fill_changes(
    queries: Array,
    points: Array,
    found: Array,
    farthest: Array,
    dot: bool,
    longest: float,
    result: Changes,
) -> None:
    """`found` holds places in `points`, and `farthest` the last neighbour's distance at each k."""
    entering, places, leaving = result
    _, depths, count = found.shape
    seen_by, place_of = np.zeros(len(points), np.int64), np.zeros(len(points), np.int64)
    for q in range(len(queries)):
        intruders = 0
        for k in range(depths):
            for place in range(count):
                row = found[q, k, place]
                if seen_by[row] != q + 1:
                    seen_by[row], place_of[row], distance = q + 1, -1, 0.0
                    for j in range(points.shape[1]):
                        distance = add_term(distance, points[row, j], queries[q, j], dot)
                    bound = _untied(distance, dot, longest)
                    if bound > farthest[q, -1]:
                        entering[q, intruders], place_of[row] = bound, intruders
                        intruders += 1
                places[q, k, place] = place_of[row]
        for place in range(count):
            row, distance = found[q, -1, place], 0.0
            for k in range(depths - 1):  # none leaves at the last
                distance = add_term(distance, points[row, k], queries[q, k], dot)
                bound = _untied(distance, dot, longest)
                if bound > farthest[q, k]:
                    leaving[q, k, place] = bound

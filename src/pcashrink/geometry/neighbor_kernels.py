"""Nearest neighbours and their ranks for every k, from running sums over components.

`queries` has one row a query. `columns` holds the rows that are searched, component by component.
`own[q]` is the query's own place among them, or -1. A "distance" is the squared Euclidean one or,
with `dot`, the negated dot product. Rows are visited in tiles that stay in cache for all queries.
"""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from pcashrink.arrays import Array

TILE = 1024
MOST_NEIGHBORS = 1000  # the first tile has to hold a full set
CHECK, FEW = 6, 16  # every 6 components, see whether only one row in 16 is left
TIE = 1e-12  # distances this close, relative to the longest row, are equal

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
inlined = njit(inline="always")


@inlined
def _term(a: float, b: float, dot: bool) -> float:
    return -a * b if dot else (a - b) ** 2


@inlined
def _restart(running: Array, own: int) -> None:
    running[:] = 0.0
    if 0 <= own < len(running):
        running[own] = np.inf


@kernel
def _advance(running: Array, column: Array, value: float, dot: bool, bound: float) -> int:
    """Add one component to the running distances, and count those still below `bound`."""
    below = 0
    for j in range(len(running)):
        running[j] += _term(column[j], value, dot)
        below += running[j] < bound
    return below


@kernel
def _count_below(running: Array, bound: float) -> int:
    below = 0
    for j in range(len(running)):
        below += running[j] < bound
    return below


@inlined
def _insert(row: int, distance: float, best: Array, found: Array) -> None:
    """Insert a row into a sorted list. Of equal rows the earlier stays."""
    place = len(best) - 1
    while place > 0 and best[place - 1] > distance:
        best[place], found[place] = best[place - 1], found[place - 1]
        place -= 1
    best[place], found[place] = distance, row


@inlined
def _distance(query: Array, columns: Array, row: int, dot: bool) -> float:
    distance = 0.0
    for k in range(len(query)):
        distance += _term(columns[k, row], query[k], dot)
    return distance


@inlined
def _collect(running: Array, offset: int, bound: float, best: Array, found: Array) -> None:
    """Insert the rows below `bound`."""
    for start in range(0, len(running), 64):
        chunk, candidates = running[start : start + 64], 0
        for j in range(len(chunk)):  # one bit a row, so that this loop has no branch
            candidates |= (chunk[j] < bound) << j
        while candidates:
            j = trailing_zeros(candidates)  # type: ignore[call-arg]
            candidates &= candidates - 1
            if chunk[j] < best[-1]:
                _insert(offset + start + j, chunk[j], best, found)
        bound = min(bound, best[-1])


@kernel
def _finish_early(
    query: Array, columns: Array, running: Array, start: int, done: int, best: Array, found: Array
) -> bool:
    """If few rows of the tile can still become neighbours, follow only them to the last k.

    Distances only grow with k, so a row is out once it passes a full set's original distances.
    """
    reach = best[-1, -1]
    if start == 0:
        reach = 0.0
        for row in found[done - 1]:
            reach = max(reach, _distance(query, columns, row, False))
    reach = np.nextafter(reach * (1 + TIE), np.inf)
    if _count_below(running, reach) * FEW > len(running):
        return False
    for j in range(len(running)):
        distance, k = running[j], done
        while distance < reach and k < len(query):
            distance += _term(columns[k, start + j], query[k], False)
            if distance < best[k, -1]:
                _insert(start + j, distance, best[k], found[k])
            k += 1
    return True


@kernel
def nearest(
    queries: Array, columns: Array, own: Array, count: int, dot: bool
) -> tuple[Array, Array]:
    """The `count` nearest rows and their distances, indexed by query, k and nearness."""
    rank, rows = columns.shape
    best = np.full((len(queries), rank, count), np.inf)
    found = np.zeros((len(queries), rank, count), dtype=np.int64)
    for start in range(0, rows, TILE):
        running = np.empty(min(TILE, rows - start))
        for q in range(len(queries)):
            _restart(running, own[q] - start)
            for k in range(rank):
                due = k % CHECK == 0 and 0 < k < rank - 2 * CHECK and not dot
                if due and _finish_early(queries[q], columns, running, start, k, best[q], found[q]):
                    break
                bound = best[q, k, -1]
                if not _advance(running, columns[k, start:], queries[q, k], dot, bound):
                    continue
                if start == 0 and k > 0:
                    # The neighbours at k-1 are a full set, so no farther row can be one at k.
                    bound = -np.inf
                    for place in range(count):
                        bound = max(bound, running[found[q, k - 1, place]])
                    bound = np.nextafter(bound, np.inf)
                _collect(running, start, bound, best[q, k], found[q, k])
    return found, best


@inlined
def _untied(distance: float, dot: bool, size: float) -> float:
    """The bound below which a row is closer than this one by more than round-off."""
    slack = TIE * size * (size if dot else np.sqrt(distance) + TIE * size)
    return float(distance - slack)


@kernel
def intruders(
    queries: Array, columns: Array, found: Array, best: Array, dot: bool, size: float
) -> tuple[Array, Array]:
    """The neighbours at k that are not neighbours originally.

    Returns each query's distinct intruders, as bounds on the original distance and ended by NaN,
    and for each entry of `found` its place among them, or -1.
    """
    _, rank, count = found.shape
    bounds = np.full((len(queries), rank * count + 1), np.nan)
    places = np.empty(found.shape, dtype=np.int64)
    seen_by, place_of = np.full((2, columns.shape[1]), -1, dtype=np.int32)
    for q in range(len(queries)):
        used = 0
        for k in range(rank):
            for place in range(count):
                row = found[q, k, place]
                if seen_by[row] != q:
                    bound = _untied(_distance(queries[q], columns, row, dot), dot, size)
                    seen_by[row], place_of[row] = q, -1
                    if bound > best[q, -1, -1]:
                        bounds[q, used], place_of[row] = bound, used
                        used += 1
                places[q, k, place] = place_of[row]
    return bounds, places


@kernel
def leavers(
    queries: Array, columns: Array, found: Array, best: Array, dot: bool, size: float
) -> Array:
    """For each original neighbour that is none at k, a bound on its distance at k; else NaN."""
    _, rank, count = found.shape
    bounds = np.full(found.shape, np.nan)
    for q in range(len(queries)):
        for place in range(count):
            row, distance = found[q, -1, place], 0.0
            for k in range(rank):
                distance += _term(columns[k, row], queries[q, k], dot)
                bound = _untied(distance, dot, size)
                if bound > best[q, k, -1]:
                    bounds[q, k, place] = bound
    return bounds


@kernel
def count_closer(
    queries: Array, columns: Array, own: Array, entering: Array, leaving: Array, dot: bool
) -> tuple[Array, Array]:
    """How many rows lie below each bound of `intruders` and of `leavers`: a rank, with no sort."""
    rank, rows = columns.shape
    before_intruder = np.zeros(entering.shape, dtype=np.int64)
    before_leaver = np.zeros(leaving.shape, dtype=np.int64)
    for start in range(0, rows, TILE):
        running = np.empty(min(TILE, rows - start))
        for q in range(len(queries)):
            _restart(running, own[q] - start)
            for k in range(rank):
                _advance(running, columns[k, start:], queries[q, k], dot, -np.inf)
                for place in range(leaving.shape[2]):
                    if not np.isnan(leaving[q, k, place]):
                        before_leaver[q, k, place] += _count_below(running, leaving[q, k, place])
            place = 0
            while not np.isnan(entering[q, place]):
                before_intruder[q, place] += _count_below(running, entering[q, place])
                place += 1
    return before_intruder, before_leaver


@kernel
def most_collapsed(
    queries: Array, columns: Array, query_labels: Array, labels: Array, k: int, floor: float
) -> tuple[Array, Array]:
    """For each query, the row of another label with the least (D(k) / D)^2, and that ratio."""
    rank, rows = columns.shape
    partner, least = np.full(len(queries), -1), np.full(len(queries), np.inf)
    for start in range(0, rows, TILE):
        kept, lost = np.empty((2, min(TILE, rows - start)))
        for q in range(len(queries)):
            kept[:] = lost[:] = 0.0
            for component in range(rank):
                running = kept if component < k else lost
                value = queries[q, component]
                _advance(running, columns[component, start:], value, False, -np.inf)
            for j in range(len(kept)):
                full = kept[j] + lost[j]
                closer = kept[j] < least[q] * full and full > floor**2
                if closer and labels[start + j] != query_labels[q]:
                    partner[q], least[q] = start + j, kept[j] / full
    return partner, least

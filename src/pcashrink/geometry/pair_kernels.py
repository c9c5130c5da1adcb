"""Shrinkage for every k in one pass over the pairs.

D(k)^2 is a running sum over components. `columns` holds the scores component by component, so
each inner loop runs over contiguous rows, with no branch, and compiles to vector instructions.
"""

import numpy as np
from numba import njit

from pcashrink.arrays import Array

# The rows of a table of sums, which has one column for each k.
SHRINKAGE, SQUARES, COMPONENT, WITHIN, BETWEEN, WITHIN_PAIRS, BETWEEN_PAIRS, LARGEST = range(8)
TILE = 512
# A constant is passed as np.int64, or numba would compile the callee once more for its value.
Index = int | np.int64

# Reordering lets a sum use vector lanes. The order is fixed at compile time, so runs agree.
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@kernel
def _squared_distances(point: Array, columns: Array, start: Index, stop: Index, out: Array) -> None:
    out[:] = 0.0
    grouped = len(point) - len(point) % 4
    for k in range(0, grouped, 4):  # four at a time: storing to `out` is what takes the time
        a, b = columns[k, start:stop], columns[k + 1, start:stop]
        c, d = columns[k + 2, start:stop], columns[k + 3, start:stop]
        pa, pb, pc, pd = point[k], point[k + 1], point[k + 2], point[k + 3]
        for j in range(len(out)):
            out[j] += (a[j] - pa) ** 2 + (b[j] - pb) ** 2 + (c[j] - pc) ** 2 + (d[j] - pd) ** 2
    for k in range(grouped, len(point)):
        a, pa = columns[k, start:stop], point[k]
        for j in range(len(out)):
            out[j] += (a[j] - pa) ** 2


@kernel
def _add_pairs(
    point: Array, columns: Array, start: Index, stop: Index, kind: Index, floor: float, sums: Array
) -> None:
    """Add the pairs of one point with rows start..stop, all WITHIN or all BETWEEN classes."""
    count, last = stop - start, len(point) - 1
    if count <= 0:
        return
    full, inverse, running = np.empty(count), np.empty(count), np.zeros(count)
    _squared_distances(point, columns, start, stop, full)
    column, value = columns[last, start:stop], point[last]
    different = component = 0.0
    for j in range(count):
        distance = np.sqrt(full[j])
        full[j] = distance
        inverse[j] = (distance > floor) / max(distance, floor)
        different += distance > floor
        component += (column[j] - value) ** 2
    sums[WITHIN_PAIRS if kind == WITHIN else BETWEEN_PAIRS, last] += different
    sums[COMPONENT, last] += component
    for k in range(last):  # nothing shrinks at the last k
        column, value = columns[k, start:stop], point[k]
        total = squares = relative = component = 0.0
        largest = np.int64(0)
        for j in range(count):
            step = (column[j] - value) ** 2
            running[j] += step
            shrinkage = full[j] - np.sqrt(running[j])
            component += step
            total += shrinkage
            squares += shrinkage * shrinkage
            relative += shrinkage * inverse[j]
            # Positive floats order as their bits do, and an integer maximum vectorises.
            largest = max(largest, np.float64(shrinkage).view(np.int64))
        sums[SHRINKAGE, k] += total
        sums[SQUARES, k] += squares
        sums[COMPONENT, k] += component
        sums[kind, k] += relative
        sums[LARGEST, k] = max(sums[LARGEST, k], np.int64(largest).view(np.float64))


@kernel
def strip_sums(columns: Array, class_end: Array, first: int, last: int, floor: float) -> Array:
    """Sums over the pairs of rows first..last with every later row.

    Rows are sorted by class, and row i's class ends before `class_end[i]`.
    """
    rank, rows = columns.shape
    sums = np.zeros((LARGEST + 1, rank))
    points = columns[:, first:last].T.copy()
    for tile in range(first, rows, TILE):
        stop = min(tile + TILE, rows)
        for i in range(first, last):
            start = max(tile, i + 1)
            border = min(max(class_end[i], start), stop)
            _add_pairs(points[i - first], columns, start, border, np.int64(WITHIN), floor, sums)
            _add_pairs(points[i - first], columns, border, stop, np.int64(BETWEEN), floor, sums)
    return sums


@kernel
def difference_sums(differences: Array, kind: int, floor: float) -> Array:
    """Sums over pairs that are given as their differences, one column a pair."""
    rank, pairs = differences.shape
    sums = np.zeros((LARGEST + 1, rank))
    _add_pairs(np.zeros(rank), differences, np.int64(0), pairs, kind, floor, sums)
    return sums

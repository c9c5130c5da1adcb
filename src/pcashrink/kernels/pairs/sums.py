"""Shrinkage for every k in one pass over the pairs.

D(k)^2 is a running sum over components. `columns` holds the scores component by component, so
each inner loop runs over contiguous rows, with no branch, and compiles to vector instructions.
The last of the `depths` takes all the columns that remain, and so gives the true distance.
"""

import numpy as np

from pcashrink.arrays import Array
from pcashrink.compiled import Compiler

# The rows of a table of sums, which has one column for each depth.
SHRINKAGE, SQUARES, COMPONENT, WITHIN, BETWEEN, WITHIN_PAIRS, BETWEEN_PAIRS, LARGEST = range(8)
TILE = 512
# A constant is passed as np.int64, or numba would compile the callee once more for its value.
Int = int | np.int64

# Reordering lets a sum use vector lanes. The order is fixed at compile time, so runs agree.
kernel = Compiler(fastmath={"reassoc", "contract", "nsz"})


@kernel
def _squared_distances(point: Array, columns: Array, start: Int, stop: int) -> Array:
    squared = np.zeros(stop - start)
    for k in range(len(point)):
        column, value = columns[k, start:stop], point[k]
        for j in range(len(squared)):
            squared[j] += (column[j] - value) ** 2
    return squared


@kernel
def _add_pairs(
    points: Array,
    columns: Array,
    start: Int,
    squared: Array,
    kind: Int,
    floor: float,
    sums: Array,
) -> None:
    """Add the pairs of `points[0]` with the rows from `start`, all WITHIN or all BETWEEN classes.

    `squared` holds their D^2, and is left holding that of `points[-1]`, the next point. Those
    sums cost no time here, where the adders would wait for the square-root unit.
    """
    count, last = len(squared), sums.shape[1] - 1
    if count == 0:
        return
    full, inverse, running = np.empty(count), np.empty(count), np.zeros(count)
    column, value, following = columns[last, start:], points[0, last], points[-1, last]
    different = component = 0.0
    for j in range(count):
        distance = np.sqrt(squared[j])
        full[j] = distance
        inverse[j] = (distance > floor) / max(distance, floor)
        different += distance > floor
        component += (column[j] - value) ** 2
        squared[j] = (column[j] - following) ** 2
    for k in range(last + 1, len(columns)):
        column, value, following = columns[k, start:], points[0, k], points[-1, k]
        for j in range(count):
            component += (column[j] - value) ** 2
            squared[j] += (column[j] - following) ** 2
    sums[WITHIN_PAIRS if kind == WITHIN else BETWEEN_PAIRS, last] += different
    sums[COMPONENT, last] += component
    for k in range(last):  # nothing shrinks at the last depth
        column, value, following = columns[k, start:], points[0, k], points[-1, k]
        total = squares = relative = component = 0.0
        largest = np.int64(0)
        for j in range(count):
            score = column[j]
            square = (score - value) ** 2
            running[j] += square
            shrinkage = full[j] - np.sqrt(running[j])
            squared[j] += (score - following) ** 2
            component += square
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
def strip_sums(
    columns: Array, depths: int, class_end: Array, first: int, last: int, floor: float, true: Array
) -> Array:
    """Sums over the pairs of rows first..last with every later row.

    Rows are sorted by class, and row i's class ends before `class_end[i]`. If the columns leave
    something of the rows, `true` has the pairs' D^2, with both rows counted from `first`.
    """
    rows = columns.shape[1]
    sums = np.zeros((LARGEST + 1, depths))
    points = columns[:, first:last].T.copy()
    for tile in range(first, rows, TILE):
        stop = min(tile + TILE, rows)
        squared = _squared_distances(points[0], columns, tile, stop)
        for i in range(first, last):
            start, two = max(tile, i + 1), points[i - first : i - first + 2]
            if len(true):
                known, unknown = (
                    true[i - first, start - first : stop - first],
                    squared[start - tile :],
                )
                for j in range(len(known)):
                    sums[COMPONENT, depths - 1] += known[j] - unknown[j]
                    unknown[j] = known[j]
            border = min(max(class_end[i], start), stop)
            within, between = squared[start - tile : border - tile], squared[border - tile :]
            _add_pairs(two, columns, start, within, np.int64(WITHIN), floor, sums)
            _add_pairs(two, columns, border, between, np.int64(BETWEEN), floor, sums)
    return sums


@kernel
def difference_sums(differences: Array, depths: int, within: int, floor: float) -> Array:
    """Sums over pairs that are given as their differences, one column a pair.

    The pairs `within` a class come first.
    """
    width, pairs = differences.shape
    sums, origin = np.zeros((LARGEST + 1, depths)), np.zeros((1, width))
    squared = _squared_distances(origin[0], differences, np.int64(0), pairs)
    _add_pairs(origin, differences, np.int64(0), squared[:within], np.int64(WITHIN), floor, sums)
    _add_pairs(origin, differences, within, squared[within:], np.int64(BETWEEN), floor, sums)
    return sums

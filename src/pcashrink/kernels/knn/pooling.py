"""How well the mean of a row's neighbours predicts its held-out values, at every k.

Few neighbours change from one k to the next, so their sum is kept running.
"""

import numpy as np
from scipy.sparse import csr_array

from pcashrink.arrays import Array
from pcashrink.compiled import kernel


def pooled_products(targets: csr_array, offset: Array, own: Array, found: Array) -> Array:
    """By query and k: t·m, m·m and t·t, for its own target t and its neighbours' mean m.

    A target is a row of `targets` less `offset`. `own` and `found` hold row numbers, and the
    second is by query, k and nearness, with -1 for none.
    """
    stored = targets.data, targets.indices.astype(np.int64), targets.indptr.astype(np.int64)
    # Each query starts with no neighbour, and ends so, which leaves the sum empty for the next.
    padded = np.pad(found.astype(np.int64), ((0, 0), (1, 1), (0, 0)), constant_values=-1)
    return _running_sums(*stored, offset, own.astype(np.int64), padded)[:, :-1]


@kernel
def _running_sums(
    values: Array, columns: Array, starts: Array, offset: Array, own: Array, found: Array
) -> Array:
    products = np.zeros((len(found), found.shape[1] - 1, 3))
    total, mine = np.zeros(len(offset)), np.zeros(len(offset))
    weights = np.zeros(len(starts), dtype=np.int64)  # the spare place is for row -1
    offset_square = np.sum(offset * offset)
    for q in range(len(found)):
        first, last = starts[own[q]], starts[own[q] + 1]
        own_square = own_offset = with_total = with_own = with_offset = 0.0
        for at in range(first, last):
            mine[columns[at]] = values[at]
            own_square += values[at] ** 2
            own_offset += values[at] * offset[columns[at]]
        for k in range(products.shape[1]):
            size = 0
            for place in range(found.shape[2]):
                weights[found[q, k, place]] -= 1
                weights[found[q, k + 1, place]] += 1
                size += found[q, k + 1, place] >= 0
            for row in found[q, k : k + 2].flat:
                weight, weights[row] = weights[row], 0
                if row < 0 or weight == 0:
                    continue
                for at in range(starts[row], starts[row + 1]):
                    column, step = columns[at], weight * values[at]
                    with_total += step * (2 * total[column] + step)
                    with_own += step * mine[column]
                    with_offset += step * offset[column]
                    total[column] += step
            if size:
                products[q, k, 0] = (with_own - with_offset) / size - own_offset + offset_square
                products[q, k, 1] = (with_total / size - 2 * with_offset) / size + offset_square
                products[q, k, 2] = own_square - 2 * own_offset + offset_square
        for at in range(first, last):
            mine[columns[at]] = 0.0
    return products

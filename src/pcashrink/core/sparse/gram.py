"""The dense Gram matrix of sparse rows.

SciPy's product builds a sparse one, and both halves of it.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from pcashrink.arrays import Array, blocks
from pcashrink.compiled import kernel
from pcashrink.parallel import ordered_map

STRIP_CELLS = 2**17  # of the result, which stay in cache while a block of rows goes by


def upper_gram(row_blocks: Iterable[csr_array], width: int, threads: int) -> Array:
    """The upper triangle of SᵀS, where S is these blocks, one below the other."""
    gram, strips = np.zeros((width, width)), blocks(width, max(1, STRIP_CELLS // width))

    def add(matrix: tuple[Array, Array, Array], strip: slice) -> None:
        _add_products(*matrix, strip.start, strip.stop, gram)

    for block in row_blocks:
        matrix = block.data, block.indices.astype(np.uint32), block.indptr.astype(np.int64)
        list(ordered_map(partial(add, matrix), strips, threads))
    return gram


@kernel
def _add_products(
    values: Array, columns: Array, starts: Array, first: int, last: int, gram: Array
) -> None:
    for row in range(len(starts) - 1):
        start, stop = starts[row], starts[row + 1]
        for a in range(start + np.searchsorted(columns[start:stop], first), stop):
            if columns[a] >= last:
                break
            sums, value = gram[columns[a]], values[a]
            for b in range(np.uint64(a), np.uint64(stop)):
                sums[columns[b]] += value * values[b]

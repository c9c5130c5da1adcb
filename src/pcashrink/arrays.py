"""Array types and slicing shared by the mathematics."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pcashrink.parallel import ordered_map

Array = NDArray[Any]
EPSILON = float(np.finfo(np.float64).eps)


class Rows(Protocol):
    """A matrix that may be too large to hold. Reading some of its rows may compute them."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice | Array, /) -> Array: ...


@dataclass(frozen=True)
class Computed:
    """`Rows` that are made when they are read, and so are never held whole."""

    shape: tuple[int, ...]
    read: Callable[[slice | Array], Array]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Array, /) -> Array:
        return self.read(rows)


def held(rows: Rows, threads: int = 1) -> Array:
    """All of the rows as one array, filled a block at a time."""
    result = np.empty(rows.shape)

    def fill(block: slice) -> None:
        result[block] = rows[block]

    list(ordered_map(fill, row_blocks(rows), threads))
    return result


def blocks(length: int, size: int) -> list[slice]:
    """Cut 0..length into slices. They never depend on the thread count, so no digit does."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def row_blocks(X: Rows) -> list[slice]:
    """Slices of rows that fit the processor's cache, yet repay a matrix product."""
    columns = max(1, X.shape[1])
    return blocks(len(X), max(8, 2**17 // columns, min(512, 2**22 // columns)))


def tall_blocks(rows: int, columns: int) -> list[slice]:
    """Slices of rows that each reduce to a square matrix, and are many times taller than it."""
    return blocks(rows, max(2048, 4 * columns))


def sample_rows(rows: int, count: int, seed: int) -> Array:
    """A sorted, seeded sample of row numbers; all of them if there are no more than `count`."""
    if count >= rows:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, count, replace=False))


def sample_cells(X: Rows, cells: int, fewest_rows: int = 1_000) -> Array:
    """Whole rows that hold about so many cells, in float64. They depend on no setting's seed."""
    return X[sample_rows(len(X), max(fewest_rows, cells // X.shape[1]), seed=0)].astype(float)


def thinning_grid(rank: int) -> Array:
    """Every k up to 10, then steps of about 30%, and always the rank."""
    ks = [1]
    while ks[-1] < rank:
        ks.append(min(rank, ks[-1] + 1 if ks[-1] < 10 else round(ks[-1] * 1.3)))
    return np.array(ks)


def sums_beyond(values: Array) -> Array:
    """For k = 1, 2, ..., the sum of the values after the k-th, along the last axis.

    Added from the small end: the total less a running sum would cancel.
    """
    sums = np.zeros_like(values)
    sums[..., :-1] = np.cumsum(values[..., :0:-1], axis=-1)[..., ::-1]
    return sums


def at_components(curve: Array, ks: Array) -> Array:
    """Read a curve over k, along its last axis. A curve that ends early keeps its last value."""
    return curve.take(ks - 1, axis=-1, mode="clip")


def sums_by(codes: Array, values: Array, size: int) -> Array:
    """For each code below `size`, the sum of the rows of `values` that have it."""
    from scipy.sparse import csc_array  # slow to load, and `transform` has no use for it

    rows, beyond = len(codes), values.shape[1:]
    indicators = csc_array((np.ones(rows), codes, np.arange(rows + 1)), shape=(size, rows))
    return np.reshape(indicators @ values.reshape(rows, prod(beyond)), (size, *beyond))


def compact_counts(counts: Array) -> Array:
    """Whole numbers from 0, in the smallest type that holds them."""
    return counts.astype(np.min_scalar_type(int(counts.max(initial=0))), copy=False)

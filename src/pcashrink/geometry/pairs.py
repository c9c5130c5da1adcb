"""Distances of chosen pairs, for the quantiles and for comparing projections."""

from collections.abc import Iterator

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.geometry.work import resolution, sample_pairs

QUANTILE_PAIRS = 50_000


def distances(rows: Array, first: Array, second: Array) -> Array:
    """The distance within each pair of rows."""
    result = np.empty(len(first))
    for block in blocks(len(first), max(1, 2**16 // max(1, rows.shape[1]))):
        difference = rows[first[block]] - rows[second[block]]
        result[block] = np.einsum("ij,ij->i", difference, difference)
    return np.sqrt(result)


def distances_by_k(scores: Array, first: Array, second: Array) -> Iterator[Array]:
    """D(k) of each pair, for k = 1, 2, ..."""
    running = np.zeros(len(first))
    for column in scores.T:
        step = column.take(first)
        step -= column.take(second)
        running += np.square(step, out=step)
        yield np.sqrt(running)


def differing_pairs(rows: Array, count: int, seed: int) -> tuple[Array, Array, Array]:
    """A sample of the pairs of rows that differ, and their distances."""
    first, second = sample_pairs(len(rows), count, seed)
    full = distances(np.ascontiguousarray(rows), first, second)
    differ = full > resolution(rows)
    return first[differ], second[differ], full[differ]


def relative_quantiles(scores: Array, levels: list[float], seed: int) -> Array:
    """Quantiles of relative shrinkage: one row a level, one column a k."""
    first, second, full = differing_pairs(scores, QUANTILE_PAIRS, seed)
    if len(full) == 0:
        return np.full((len(levels), scores.shape[1]), np.nan)
    # The same as np.quantile, whose partition is slower than a vectorised sort.
    positions = np.subtract(1, levels) * (len(full) - 1)
    places = np.unique([np.floor(positions), np.ceil(positions)]).astype(int)
    quantiles = np.zeros((len(levels), scores.shape[1]))
    for k, kept in enumerate(distances_by_k(scores[:, :-1], first, second)):
        kept /= full
        kept.sort()
        quantiles[:, k] = 1 - np.interp(positions, places, kept[places])
    return quantiles.clip(min=0.0)

"""Distances of chosen pairs, for the quantiles and for comparing projections."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.core.projected import Projected
from pcashrink.kernels.work import sample_pairs
from pcashrink.parallel import ordered_map

QUANTILE_PAIRS = 50_000
PAIRS_AT_ONCE = 512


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
        difference = column.take(first)
        difference -= column.take(second)
        running += np.square(difference, out=difference)
        yield np.sqrt(running)


@dataclass(frozen=True)
class Pairs:
    """`first` and `second` are places in `rows`, which lists each row that takes part once."""

    rows: Array
    first: Array
    second: Array
    distances: Array


def true_distances(rows: Projected, first: Array, second: Array) -> tuple[Array, Array]:
    """Within each pair, and whether that is more than round-off."""
    full, floor = np.empty(len(first)), 0.0
    for block in blocks(len(first), max(1, 2**16 // max(16, rows.coordinates.shape[1]))):
        differences, resolution = rows.differences(first[block], second[block])
        full[block] = np.sqrt(np.einsum("ij,ij->i", differences, differences))
        floor = max(floor, resolution)
    return full, full > floor


def differing_pairs(table: Projected, count: int, seed: int) -> Pairs:
    """A sample of the pairs of rows that differ."""
    rows, places = np.unique(sample_pairs(len(table), count, seed), return_inverse=True)
    first, second = places.reshape(2, -1)
    full, differ = true_distances(table.take(rows), first, second)
    return Pairs(rows, first[differ], second[differ], full[differ])


def relative_quantiles(projected: Projected, levels: list[float], seed: int, threads: int) -> Array:
    """Quantiles of relative shrinkage: one row a level, one column a depth."""
    depths = projected.depths
    first, second = sample_pairs(len(projected), QUANTILE_PAIRS, seed)
    squared = np.empty((depths, len(first)))

    def fill(block: slice) -> float:
        differences, floor = projected.differences(first[block], second[block])
        np.square(differences.T[:depths], out=squared[:, block])
        squared[-1, block] += np.square(differences[:, depths:]).sum(axis=1)
        return floor

    floor = max(ordered_map(fill, blocks(len(first), PAIRS_AT_ONCE), threads))
    for k in range(1, len(squared)):
        squared[k] += squared[k - 1]
    if not (differ := np.sqrt(squared[-1]) > floor).all():
        squared = squared[:, differ]
    if not differ.any():
        return np.full((len(levels), depths), np.nan)
    positions = np.subtract(1, levels) * (squared.shape[1] - 1)
    places = np.unique([np.floor(positions), np.ceil(positions)]).astype(int)

    def quantiles(at_k: Array) -> Array:
        kept = _smallest(at_k / squared[-1], places)
        return np.asarray(1 - np.interp(positions, places, np.sqrt(kept)))

    return np.column_stack(list(ordered_map(quantiles, list(squared), threads))).clip(min=0.0)


def _smallest(values: Array, places: Array) -> Array:
    """The values at these rising places in sorted order. NumPy vectorises one place at a time."""
    end = len(values)
    for place in places[::-1]:
        values[:end].partition(place)
        end = place
    return np.asarray(values[places])

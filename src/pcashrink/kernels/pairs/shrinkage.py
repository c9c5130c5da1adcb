"""The shrinkage table: sums over pairs, in parts that can be computed anywhere, then merged."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, blocks, row_blocks, sums_beyond
from pcashrink.core.projected import Projected, resolution
from pcashrink.core.sparse.projected import SparseProjected
from pcashrink.kernels import work
from pcashrink.kernels.pairs import sums as kernels
from pcashrink.kernels.pairs.distances import QUANTILE_PAIRS, relative_quantiles
from pcashrink.parallel import ordered_map
from pcashrink.progress import with_progress


def pair_sums(
    projected: Projected,
    y: Array | None,
    *,
    exact: bool = False,
    seed: int = 0,
    threads: int = 1,
    shard: int = 0,
    shards: int = 1,
) -> Array:
    """One table of sums for each part of the pairs that falls to this shard.

    Parts are dealt to the shards in turn, which balances them although later parts are smaller.
    """
    points, depths = projected.coordinates, projected.depths
    rows, width = points.shape
    labels = np.zeros(rows, dtype=np.int64) if y is None else y
    if work.is_exact(rows, projected.rank, exact):
        order = np.argsort(labels, kind="stable")
        columns = np.zeros((max(width, depths), rows))
        for block in row_blocks(points):
            columns[:width, block] = points[order[block]].T
        floor = resolution(columns.T)
        class_end = np.searchsorted(labels[order], labels[order], side="right")
        parts = blocks(rows, 128 * max(1, rows // 200_000))[shard::shards]
        weights = [rows - part.start for part in parts]

        def measure(part: slice) -> Array:
            true = np.empty((0, 0))
            if isinstance(projected, SparseProjected):
                true = projected.squared_distances(order[part], order[part.start :])
            strip = part.start, part.stop
            return kernels.strip_sums(columns, depths, class_end, *strip, floor, true)

    else:
        first, second = work.sample_pairs(rows, work.SAMPLED_PAIRS, seed)
        parts = blocks(len(first), 2 * kernels.TILE)[shard::shards]
        weights = [1] * len(parts)

        def measure(part: slice) -> Array:
            same = labels[first[part]] == labels[second[part]]
            within_first = part.start + np.argsort(~same, kind="stable")
            differences, floor = projected.differences(first[within_first], second[within_first])
            columns = np.ascontiguousarray(differences.T)
            return kernels.difference_sums(columns, depths, int(same.sum()), floor)

    sums = list(with_progress(ordered_map(measure, parts, threads), weights, "pairs"))
    return np.array(sums).reshape(len(parts), kernels.LARGEST + 1, depths)


def shrinkage_table(
    projected: Projected,
    y: Array | None,
    shards: Sequence[Array],
    *,
    exact: bool = False,
    seed: int = 0,
    threads: int = 1,
) -> pd.DataFrame:
    """The columns of shrinkage.csv, from every shard's `pair_sums`, in the shards' order."""
    rows = len(projected)
    parts = np.empty((sum(map(len, shards)), *shards[0].shape[1:]))
    for index, shard in enumerate(shards):
        parts[index :: len(shards)] = shard
    sums = _merge(parts).clip(min=0.0)
    exact = work.is_exact(rows, projected.rank, exact)
    pairs = work.pair_count(rows) if exact else work.SAMPLED_PAIRS
    mean = sums[kernels.SHRINKAGE] / pairs
    deviation = np.sqrt(np.maximum(sums[kernels.SQUARES] / pairs - mean**2, 0.0))
    within, between = sums[kernels.WITHIN], sums[kernels.BETWEEN]
    within_pairs, between_pairs = sums[[kernels.WITHIN_PAIRS, kernels.BETWEEN_PAIRS], -1]
    p50, p95, p99 = relative_quantiles(projected, [0.5, 0.95, 0.99], seed, threads)
    by_depth = pd.DataFrame(
        {
            "k": np.arange(1, projected.depths + 1),
            "pairs": pairs,
            "exact": exact,
            "mean_shrinkage": mean,
            "mean_shrinkage_se": 0.0 if exact else deviation / np.sqrt(pairs),
            "std_shrinkage": deviation,
            "max_shrinkage": sums[kernels.LARGEST],
            "mean_relative_shrinkage": _mean(within + between, within_pairs + between_pairs),
            "mean_squared_loss": sums_beyond(sums[kernels.COMPONENT]) / pairs,
            "stress": np.sqrt(_mean(sums[kernels.SQUARES], sums[kernels.COMPONENT].sum())),
            "relative_p50": p50,
            "relative_p95": p95,
            "relative_p99": p99,
            "within_class_relative": np.nan if y is None else _mean(within, within_pairs),
            "between_class_relative": _mean(between, between_pairs),
            "quantile_pairs": min(QUANTILE_PAIRS, work.pair_count(rows)),
        }
    )
    return by_depth.head(projected.n_components)


def _merge(parts: Array) -> Array:
    sums: Array = parts.sum(axis=0)
    sums[kernels.LARGEST] = parts[:, kernels.LARGEST].max(axis=0)
    return sums


def _mean(total: Array, count: float) -> Array:
    return total / count if count else np.full(len(total), np.nan)

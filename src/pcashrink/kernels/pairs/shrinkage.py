"""The shrinkage table: sums over pairs, in parts that can be computed anywhere, then merged."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, Rows, blocks, row_blocks, sums_beyond
from pcashrink.kernels import work
from pcashrink.kernels.pairs import sums as kernels
from pcashrink.kernels.pairs.distances import QUANTILE_PAIRS, relative_quantiles
from pcashrink.parallel import ordered_map, with_progress


def pair_sums(
    scores: Rows,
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
    rows, rank = scores.shape
    labels = np.zeros(rows, dtype=np.int64) if y is None else y
    if work.is_exact(rows, rank, exact):
        order = np.argsort(labels, kind="stable")
        columns = np.empty((rank, rows))
        for block in row_blocks(scores):
            columns[:, block] = scores[order[block]].T
        floor = work.resolution(columns.T)
        class_end = np.searchsorted(labels[order], labels[order], side="right")
        parts = blocks(rows, 128 * max(1, rows // 200_000))[shard::shards]
        weights = [rows - part.start for part in parts]

        def measure(part: slice) -> Array:
            return kernels.strip_sums(columns, class_end, part.start, part.stop, floor)

    else:
        first, second = work.sample_pairs(rows, work.SAMPLED_PAIRS, seed)
        parts = blocks(len(first), 2 * kernels.TILE)[shard::shards]
        weights = [1] * len(parts)

        def measure(part: slice) -> Array:
            one, other = scores[first[part]], scores[second[part]]
            differences, floor = one - other, work.resolution(one)
            same = labels[first[part]] == labels[second[part]]
            within = kernels.difference_sums(differences[same].T.copy(), kernels.WITHIN, floor)
            between = kernels.difference_sums(differences[~same].T.copy(), kernels.BETWEEN, floor)
            return _merge(np.array([within, between]))

    sums = list(with_progress(ordered_map(measure, parts, threads), weights, "pairs"))
    return np.array(sums).reshape(len(parts), kernels.LARGEST + 1, rank)


def shrinkage_table(
    scores: Rows,
    y: Array | None,
    shards: Sequence[Array],
    *,
    exact: bool = False,
    seed: int = 0,
    threads: int = 1,
) -> pd.DataFrame:
    """The columns of shrinkage.csv, from every shard's `pair_sums`, in the shards' order."""
    rows, rank = scores.shape
    parts = np.empty((sum(map(len, shards)), *shards[0].shape[1:]))
    for index, shard in enumerate(shards):
        parts[index :: len(shards)] = shard
    sums = _merge(parts).clip(min=0.0)
    exact = work.is_exact(rows, rank, exact)
    pairs = work.pair_count(rows) if exact else work.SAMPLED_PAIRS
    mean = sums[kernels.SHRINKAGE] / pairs
    deviation = np.sqrt(np.maximum(sums[kernels.SQUARES] / pairs - mean**2, 0.0))
    within, between = sums[kernels.WITHIN], sums[kernels.BETWEEN]
    within_pairs, between_pairs = sums[[kernels.WITHIN_PAIRS, kernels.BETWEEN_PAIRS], -1]
    p50, p95, p99 = relative_quantiles(scores, [0.5, 0.95, 0.99], seed, threads)
    return pd.DataFrame(
        {
            "k": np.arange(1, rank + 1),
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


def _merge(parts: Array) -> Array:
    sums: Array = parts.sum(axis=0)
    sums[kernels.LARGEST] = parts[:, kernels.LARGEST].max(axis=0)
    return sums


def _mean(total: Array, count: float) -> Array:
    return total / count if count else np.full(len(total), np.nan)

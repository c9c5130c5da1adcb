"""Predictions for every k at once, and their counts."""

import numpy as np
from numba import njit

from pcashrink.arrays import Array

kernel = njit(cache=True, nogil=True, error_model="numpy")


@kernel
def majority(found: Array, labels: Array) -> Array:
    """The commonest label among each query's neighbours at each k; the lowest on a tie."""
    queries, rank, count = found.shape
    predicted = np.empty((queries, rank), dtype=np.int32)
    near = np.empty(count, dtype=np.int64)
    for q in range(queries):
        for k in range(rank):
            for place in range(count):
                near[place] = labels[found[q, k, place]]
            winner, most = near[0], 0
            for label in near:
                votes = 0
                for other in near:
                    votes += other == label
                if votes > most or (votes == most and label < winner):
                    winner, most = label, votes
            predicted[q, k] = winner
    return predicted


@kernel
def most_likely(points: Array, means: Array, variances: Array, priors: Array) -> Array:
    """The likeliest of some axis-aligned Gaussians, for each point and each k.

    The log-density is a running sum over components. `means` and `variances` are rank x classes.
    """
    predicted = np.empty(points.shape, dtype=np.int32)
    log_variances, precisions = np.log(variances), 1 / variances
    start = -2 * np.log(priors)
    cost = np.empty(len(priors))
    for i in range(len(points)):
        for k in range(points.shape[1]):
            best = 0
            for c in range(len(priors)):
                term = (points[i, k] - means[k, c]) ** 2 * precisions[k, c] + log_variances[k, c]
                cost[c] = (cost[c] if k else start[c]) + term
                if cost[c] < cost[best]:
                    best = c
            predicted[i, k] = best
    return predicted


@kernel
def count_by(hits: Array, codes: Array, size: int) -> Array:
    """Sum the rows of `hits` that share a code."""
    sums = np.zeros((size, hits.shape[1]), dtype=np.int64)
    for i in range(len(hits)):
        for k in range(hits.shape[1]):
            sums[codes[i], k] += hits[i, k]
    return sums

"""Predictions for every k at once."""

import numpy as np

from pcashrink.arrays import Array
from pcashrink.compiled import kernel

TILE = 256


@kernel
def majority(labels: Array) -> Array:
    """The commonest label among each query's neighbours at each k; the lowest on a tie."""
    queries, n_components, _ = labels.shape
    predicted = np.empty((queries, n_components), dtype=np.int32)
    for q in range(queries):
        for k in range(n_components):
            near = labels[q, k]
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
def most_likely(
    points: Array, labels: Array, means: Array, variances: Array, priors: Array
) -> Array:
    """The label of the likeliest of some axis-aligned Gaussians, for each point and each k.

    The log-density is a running sum over components. `means` and `variances` are by class and k.
    The inner loops run over a tile of points, and so compile to vector instructions.
    """
    predicted = np.empty(points.shape, dtype=np.int32)
    log_variances, precisions = np.log(variances), 1 / variances
    for start in range(0, len(points), TILE):
        size = min(TILE, len(points) - start)
        costs, values, least = np.empty((len(priors), size)), np.empty(size), np.empty(size)
        best = np.zeros(size, dtype=np.int64)
        for c in range(len(priors)):
            costs[c] = -2 * np.log(priors[c])
        for k in range(points.shape[1]):
            for i in range(size):
                values[i], least[i] = points[start + i, k], np.inf
            for c in range(len(priors)):
                cost, label = costs[c], labels[c]
                mean, precision, log_variance = means[c, k], precisions[c, k], log_variances[c, k]
                for i in range(size):
                    cost[i] += (values[i] - mean) ** 2 * precision + log_variance
                    best[i] = label if cost[i] < least[i] else best[i]
                    least[i] = min(cost[i], least[i])
            for i in range(size):
                predicted[start + i, k] = best[i]
    return predicted


@kernel
def count_hits(predicted: Array, labels: Array, cells: Array, size: int) -> Array:
    """For each cell below `size` and each k, how many of its rows are predicted right."""
    hits = np.zeros((size, predicted.shape[1]), dtype=np.int32)
    for i in range(len(predicted)):
        for k in range(predicted.shape[1]):
            hits[cells[i], k] += predicted[i, k] == labels[i]
    return hits

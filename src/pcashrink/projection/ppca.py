"""Probabilistic PCA (Tipping and Bishop, 1999) in closed form, for every k."""

import numpy as np

from pcashrink.arrays import Array, sums_beyond
from pcashrink.projection.pca import ProjectedSplit


def noise_variance(eigenvalues: Array, rows: int, features: int) -> Array:
    """The mean variance of the discarded directions, with 1/(N-1) as in scikit-learn."""
    discarded = features - np.arange(1, len(eigenvalues) + 1)
    return np.asarray(sums_beyond(eigenvalues) * rows / (rows - 1) / np.maximum(discarded, 1))


def held_out_log_likelihood(split: ProjectedSplit, features: int) -> Array:
    """The mean log-density of the held-out rows, for k = 1 ... the training rank.

    NaN where the model leaves directions without any variance, and so has no density.
    """
    rows = len(split.train)
    if split.eigenvalues[0] == 0:
        return np.array([np.nan])
    variances = split.eigenvalues * rows / (rows - 1)
    discarded = features - np.arange(1, len(variances) + 1)
    noise = noise_variance(split.eigenvalues, rows, features)
    noise = np.where(discarded == 0, 1.0, np.where(noise > 0, noise, np.nan))
    squares = np.mean(split.test**2, axis=0)
    outside = 0.0  # the part of the held-out rows that no training component reaches
    if len(variances) < features:
        outside = max(0.0, np.mean(np.sum(split.test_rows**2, axis=1)) - squares.sum())
    kept = np.cumsum(squares / variances + np.log(variances))
    rest = (sums_beyond(squares) + outside) / noise + discarded * np.log(noise)
    return np.asarray(-0.5 * (features * np.log(2 * np.pi) + kept + rest))

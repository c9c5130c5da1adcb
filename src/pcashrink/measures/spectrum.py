"""What each component holds of the variance of the rows, and of that of the target."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, row_blocks, sums_beyond
from pcashrink.core.analysis import Analysis
from pcashrink.parallel import ordered_map


def spectrum_table(analysis: Analysis) -> pd.DataFrame:
    """The columns of spectrum.csv."""
    eigenvalues = analysis.projection.eigenvalues
    kept, shares = np.cumsum(eigenvalues), label_variance(analysis)
    by_chance = 1 / (analysis.rows - 1)
    lost = sums_beyond(shares - by_chance)
    return pd.DataFrame(
        {
            "k": analysis.ks,
            "eigenvalue": eigenvalues,
            "explained_variance": kept / kept[-1],
            "reconstruction_error": sums_beyond(eigenvalues),
            "label_variance_lost": np.nan if analysis.data.y is None else lost,
            "label_variance": shares,
        }
    )


def label_variance(analysis: Analysis) -> Array:
    """Each component's share |Yᵀu|² / |Y|² of the centred one-hot labels, or continuous target."""
    data, pca, y = analysis.data, analysis.projection, analysis.data.y
    if y is None:
        return np.full(analysis.rank, np.nan)
    mean = np.array([y.mean()]) if data.continuous else np.bincount(y) / len(y)

    def products(block: slice) -> tuple[Array, float]:
        Y = y[block, None] if data.continuous else y[block, None] == np.arange(len(mean))
        centred = Y - mean
        return centred.T @ pca.scaler.centred(data.X[block]), float(np.sum(centred**2))

    with_columns, squares = np.zeros((len(mean), data.X.shape[1])), 0.0
    for product, square in ordered_map(products, row_blocks(data.X), analysis.threads):
        with_columns += product
        squares += square
    with_scores = with_columns / pca.scaler.scale @ pca.components.T
    return np.asarray(np.sum(with_scores**2, axis=0) / (len(y) * pca.eigenvalues) / squares)

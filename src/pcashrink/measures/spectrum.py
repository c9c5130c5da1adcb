"""What each component holds of the variance of the rows, and of that of the target."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, Computed, Rows, row_blocks, sums_beyond
from pcashrink.core.analysis import Analysis
from pcashrink.core.linalg import triangular_factor
from pcashrink.parallel import ordered_map


def spectrum_table(analysis: Analysis) -> pd.DataFrame:
    """The columns of spectrum.csv."""
    pca, y = analysis.projection, analysis.data.y
    shares = lost = np.full(pca.n_components, np.nan)
    if y is not None:
        by_chance, unlisted = 1 / (analysis.rows - 1), pca.rank - pca.n_components
        shares = _label_variance(analysis, y)
        lost = sums_beyond(shares - by_chance)
        if unlisted:
            lost += _residual_label_variance(analysis, y, unlisted) - unlisted * by_chance
    return pd.DataFrame(
        {
            "k": analysis.ks,
            "eigenvalue": pca.eigenvalues,
            "explained_variance": pca.explained_variance,
            "reconstruction_error": pca.reconstruction_error,
            "label_variance_lost": lost,
            "label_variance": shares,
        }
    )


def _label_variance(analysis: Analysis, y: Array) -> Array:
    """Each component's share |Yᵀu|² / |Y|² of the centred one-hot labels, or continuous target."""
    X, pca = analysis.data.X, analysis.projection
    centred = Computed(X.shape, lambda block: pca.scaler.centred(X[block]))
    with_columns, squares = _target_products(analysis, y, centred)
    with_scores = with_columns / pca.scaler.scale @ pca.components.T
    return np.asarray(np.sum(with_scores**2, axis=0) / (len(y) * pca.eigenvalues) / squares)


def _residual_label_variance(analysis: Analysis, y: Array, rank: int) -> float:
    """The share of Y that least squares explains from the residuals, which have this rank."""
    X, pca = analysis.data.X, analysis.projection
    points = pca.project(X).coordinates
    residuals = Computed(X.shape, lambda block: points[block][:, pca.n_components :])
    wide = X.shape[1] > len(X)
    factor = residuals[:] if wide else triangular_factor(residuals, analysis.threads)
    _, singular, axes = np.linalg.svd(factor, full_matrices=False)
    with_residuals, squares = _target_products(analysis, y, residuals)
    return float(np.sum((with_residuals @ axes[:rank].T / singular[:rank]) ** 2) / squares)


def _target_products(analysis: Analysis, y: Array, rows: Rows) -> tuple[Array, float]:
    """Yᵀrows and |Y|²."""
    continuous = analysis.data.continuous
    mean = np.array([y.mean()]) if continuous else np.bincount(y) / len(y)

    def of_block(block: slice) -> tuple[Array, float]:
        Y = y[block, None] if continuous else y[block, None] == np.arange(len(mean))
        centred = Y - mean
        return centred.T @ rows[block], float(np.sum(centred**2))

    products, squares = np.zeros((len(mean), rows.shape[1])), 0.0
    for product, square in ordered_map(of_block, row_blocks(rows), analysis.threads):
        products += product
        squares += square
    return products, squares

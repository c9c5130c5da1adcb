"""What each component holds of the variance of the rows, and of that of the target."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, Computed, Rows, row_blocks, sums_beyond
from pcashrink.core.analysis import Analysis
from pcashrink.core.sparse.axes import LARGEST_GRAM, explained_by_all
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.parallel import ordered_map
from pcashrink.sparse import is_implicit


def spectrum_table(analysis: Analysis) -> pd.DataFrame:
    """The columns of spectrum.csv."""
    pca, y = analysis.projection, analysis.data.y
    shares = lost = np.full(pca.n_components, np.nan)
    if y is not None:
        shares, lost = (curve[: pca.n_components] for curve in _label_curves(analysis, y))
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


def _label_curves(analysis: Analysis, y: Array) -> tuple[Array, Array]:
    """Each computed component's share of the target, and what each k loses beyond chance."""
    X, pca, by_chance = analysis.X, analysis.computed, 1 / (analysis.rows - 1)
    shares = _label_variance(analysis, y)
    lost = sums_beyond(shares - by_chance)
    if pca.is_complete or not is_implicit(X):
        return shares, lost
    if min(X.shape) > LARGEST_GRAM:  # the other components are out of reach
        return shares, np.full(len(lost), np.nan)
    Y = centred_target(y)[:]
    explained, rank = explained_by_all(ScaledSparse.of(X, pca.scaler, None, analysis.threads), Y)
    unlisted = explained / np.sum(Y**2) - shares.sum()
    return shares, lost + unlisted - (rank - pca.n_components) * by_chance


def _label_variance(analysis: Analysis, y: Array) -> Array:
    """Each component's share |Yᵀu|² / |Y|² of the centred one-hot labels, or continuous target."""
    X, pca = analysis.X, analysis.computed
    if is_implicit(X):
        with_scores, squares = _target_products(analysis, y, analysis.projected.coordinates)
    else:
        centred = Computed(X.shape, lambda block: pca.scaler.centred(X[block]))
        with_columns, squares = _target_products(analysis, y, centred)
        with_scores = with_columns / pca.scaler.scale @ pca.components.T
    return np.asarray(np.sum(with_scores**2, axis=0) / (len(y) * pca.eigenvalues) / squares)


def _target_products(analysis: Analysis, y: Array, rows: Rows) -> tuple[Array, float]:
    """Yᵀrows and |Y|²."""
    Y = centred_target(y)

    def of_block(block: slice) -> tuple[Array, float]:
        centred = Y[block]
        return centred.T @ rows[block], float(np.sum(centred**2))

    products, squares = np.zeros((Y.shape[1], rows.shape[1])), 0.0
    for product, square in ordered_map(of_block, row_blocks(rows), analysis.threads):
        products += product
        squares += square
    return products, squares


def centred_target(y: Array) -> Computed:
    """A continuous target as one column, or classes as one each, less their means."""
    if y.dtype.kind == "f":
        mean = y.mean()
        return Computed((len(y), 1), lambda block: y[block, None] - mean)
    shares = np.bincount(y) / len(y)
    classes = np.arange(len(shares))
    return Computed((len(y), len(shares)), lambda block: (y[block, None] == classes) - shares)

"""Probabilistic PCA (Tipping and Bishop, 1999) in closed form, for every k."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, at_components, held, sums_beyond
from pcashrink.core.fold import Fold
from pcashrink.core.measure import FoldMeasure, Part
from pcashrink.core.pca import PCA
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.sparse import is_implicit


class Likelihood(FoldMeasure[pd.DataFrame]):
    """The columns of ppca.csv."""

    label = "likelihood"

    def folds(self) -> list[int]:
        return self.affordable_folds()

    def on_fold(self, fold: Fold) -> Part:
        squares, total = self._mean_squares(fold)
        features = fold.columns.shape[1]
        density = _log_density(fold.pca, len(fold.train), features, squares, total - squares.sum())
        beyond_the_rank = np.nan
        curve = at_components(np.append(density, beyond_the_rank), self.analysis.ks)
        return {"sum": len(fold.test) * curve, "rows": np.array(len(fold.test))}

    def _mean_squares(self, fold: Fold) -> tuple[Array, float]:
        """Of the held-out rows: along each component, and in all."""
        pca, scaler, count = fold.pca, fold.pca.scaler, len(fold.test)
        if is_implicit(fold.X):
            scaled = ScaledSparse.of(fold.X, scaler, fold.test, fold.threads)
            scores = held(scaled.onto(pca.components.T), fold.threads)
            return np.mean(scores**2, axis=0), scaled.squared_lengths.mean()
        rows = self.analysis.held_out_moments(fold).about(scaler.mean) / scaler.scale
        return np.sum((rows @ pca.components.T) ** 2, axis=0) / count, np.sum(rows**2) / count

    def add_up(self, parts: Sequence[Part]) -> pd.DataFrame:
        analysis = self.analysis
        noise = _noise_variance(
            analysis.projection, analysis.rows, len(analysis.projection.scaler.mean)
        )
        mean = sum(part["sum"] for part in parts) / sum(part["rows"] for part in parts)
        return pd.DataFrame({"k": analysis.ks, "noise_variance": noise, "log_likelihood": mean})


def _noise_variance(pca: PCA, rows: int, features: int) -> Array:
    """The mean variance of the discarded directions, with 1/(N-1) as in scikit-learn."""
    discarded = features - np.arange(1, pca.n_components + 1)
    return np.asarray(pca.reconstruction_error * rows / (rows - 1) / np.maximum(discarded, 1))


def _log_density(pca: PCA, rows: int, features: int, squares: Array, outside: float) -> Array:
    """The mean for new rows, from their mean square along each component and outside all of them.

    NaN where the model leaves directions without any variance, and so has no density.
    """
    if pca.eigenvalues[0] == 0 or rows < 2:
        return np.array([np.nan])
    variances = pca.eigenvalues * rows / (rows - 1)
    discarded = features - np.arange(1, len(variances) + 1)
    noise = _noise_variance(pca, rows, features)
    noise = np.where(discarded == 0, 1.0, np.where(noise > 0, noise, np.nan))
    outside = max(0.0, outside) if len(variances) < features else 0.0
    kept = np.cumsum(squares / variances + np.log(variances))
    rest = (sums_beyond(squares) + outside) / noise + discarded * np.log(noise)
    return np.asarray(-0.5 * (features * np.log(2 * np.pi) + kept + rest))

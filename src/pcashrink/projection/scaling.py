"""What happens to rows before PCA: imputation, scaling, unit length and centring."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pcashrink.arrays import EPSILON, Array, Rows, row_blocks
from pcashrink.parallel import ordered_map

SCALINGS = ("raw", "standardized")
METRICS = ("euclidean", "cosine", "dot")


@dataclass(frozen=True)
class Scaler:
    """Maps input rows to the space in which distances are measured."""

    metric: str
    mean: Array
    scale: Array
    median: Array  # stands in for missing values; NaN in a table that has none
    round_off: Array  # of each scaled column, from the precision of the input
    varies: Array  # False where a column holds nothing but that round-off

    def apply(self, X: Array) -> Array:
        rows = self.uncentred(X)
        rows -= self.mean
        rows /= self.scale
        return rows

    def apply_by_block(self, X: Rows, threads: int) -> Array:
        """The same for many rows, with no second copy of them."""
        rows = np.empty(X.shape)

        def fill(block: slice) -> None:
            rows[block] = self.apply(X[block])

        list(ordered_map(fill, row_blocks(X), threads))
        return rows

    def uncentred(self, X: Array) -> Array:
        rows = X.astype(np.float64, order="C")  # or the layout would change the last digit
        if not np.isnan(self.median[0]):
            np.copyto(rows, self.median, where=np.isnan(rows))
        if self.metric == "cosine":
            rows /= np.linalg.norm(rows / self.scale, axis=1, keepdims=True).clip(min=1e-300)
        return rows


def fit_scaler(X: Rows, scaling: str, metric: str, impute: bool, threads: int = 1) -> Scaler:
    """Fit on these rows alone, so that held-out rows leak nothing.

    Between unit vectors Euclidean distance ranks as the cosine does, and centring keeps it.
    Dot products depend on the origin, so under `dot` the origin stays.
    """
    precision = float(np.finfo(X.dtype).eps) if X.dtype.kind == "f" else EPSILON
    zeros, ones = np.zeros(X.shape[1]), np.ones(X.shape[1])
    median = _medians(X[:]) if impute else zeros * np.nan
    scaler = Scaler("euclidean", zeros, ones, median, zeros, ones > 0)
    mean, deviation = _moments(X, scaler.uncentred, threads)
    varies = deviation > 2 * precision * np.abs(mean)
    scale = np.where(varies, deviation, 1.0) if scaling == "standardized" else ones
    scaler = replace(scaler, metric=metric, scale=scale)
    if metric == "cosine":
        mean, deviation = _moments(X, scaler.uncentred, threads)
        varies = deviation > 2 * precision * np.abs(mean)
    round_off = precision * np.hypot(mean, deviation) / scale
    if metric == "dot":
        return replace(scaler, round_off=round_off)
    return replace(scaler, mean=mean, round_off=round_off * varies, varies=varies)


def _medians(X: Array) -> Array:
    known = (column[~np.isnan(column)].astype(np.float64) for column in X.T)
    return np.array([np.median(values) if len(values) else 0.0 for values in known])


def _moments(X: Rows, convert: Callable[[Array], Array], threads: int) -> tuple[Array, Array]:
    """Each column's mean and standard deviation (1/N), merged over blocks of rows."""
    origin = convert(X[:1])[0]  # measuring from a row keeps a large offset out of the sums

    def measure(block: slice) -> tuple[int, Array, Array]:
        rows = convert(X[block])
        rows -= origin
        centre = rows.mean(axis=0)
        rows -= centre
        return len(rows), centre, np.einsum("ij,ij->j", rows, rows)

    parts = zip(*ordered_map(measure, row_blocks(X), threads), strict=True)
    counts, centres, squares = (np.array(part) for part in parts)
    mean = counts @ centres / len(X)
    variance = (squares.sum(axis=0) + counts @ (centres - mean) ** 2) / len(X)
    return origin + mean, np.sqrt(variance)

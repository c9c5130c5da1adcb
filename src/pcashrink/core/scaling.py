"""What happens to rows before PCA: imputation, unit length, centring and scaling."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from pcashrink.arrays import Array, Computed, Rows
from pcashrink.core.moments import Moments, column_moments, moments_of, precision_of
from pcashrink.sparse import is_implicit, squared_lengths, times_by_row, with_values


@dataclass(frozen=True)
class Scaler:
    """Maps input rows to the space in which distances are measured."""

    metric: str
    mean: Array
    scale: Array
    median: Array  # stands in for missing values; NaN in a table that has none
    round_off: Array  # of each scaled column, from the precision of the input
    varies: Array  # False where a column holds nothing but that round-off
    centroid: Array  # of the `uncentred` rows. Under `euclidean` it is also `mean`
    deviation: Array  # of each column, before it is divided by `scale`
    variance: Array  # of each scaled column, about `mean`: what all components together hold of it

    @classmethod
    def identity(cls, columns: int) -> "Scaler":
        zeros, ones = np.zeros(columns), np.ones(columns)
        return cls("euclidean", zeros, ones, zeros * np.nan, zeros, ones > 0, zeros, ones, ones)

    def apply(self, X: Array) -> Array:
        rows = self.centred(X)
        if self._rescales:
            rows /= self.scale
        return rows

    def scaled(self, X: Rows, rows: Array | None = None) -> Computed:
        """`apply` to X, or to some of its rows, when they are read."""
        shape = len(X if rows is None else rows), X.shape[1]
        return Computed(shape, lambda block: self.apply(X[block if rows is None else rows[block]]))

    def centred(self, X: Array) -> Array:
        if self.metric != "cosine" and np.isnan(self.median[0]):  # one pass serves
            return np.asarray(np.subtract(X, self.mean, dtype=np.float64, order="C"))
        rows = self.uncentred(X)
        if self.mean.any():
            rows -= self.mean
        return rows

    def imputed(self, X: Array) -> Array:
        """A float64 copy, with the medians in its gaps."""
        rows = np.array(X, dtype=np.float64, order="C")  # or the layout would change a last digit
        if not np.isnan(self.median[0]):
            np.copyto(rows, self.median, where=np.isnan(rows))
        return rows

    def uncentred(self, X: Array) -> Array:
        rows = self.imputed(X)
        if self.metric == "cosine":
            scaled = rows / self.scale if self._rescales else rows
            lengths = np.sqrt(np.einsum("ij,ij->i", scaled, scaled))
            rows *= 1 / lengths.clip(min=1e-300)[:, None]
        return rows

    def uncentred_sparse(self, X: csr_array) -> csr_array:
        """The same for sparse rows, which have no gaps. Their values may be written over."""
        rows = with_values(X, X.data.astype(np.float64, copy=False))
        if self.metric != "cosine":
            return rows
        squares = squared_lengths(with_values(rows, rows.data / self.scale[rows.indices]))
        return times_by_row(rows, 1 / np.sqrt(squares).clip(min=1e-300))

    def moments(self, X: Rows, rows: Array, threads: int = 1) -> Moments:
        """Of the `uncentred` rows."""
        if is_implicit(X):
            return column_moments(X, rows, self.uncentred_sparse, threads)
        return moments_of(X, rows, self.uncentred, threads=threads)

    @property
    def _rescales(self) -> bool:
        return bool(np.any(self.scale != 1))


def is_fitted_before_moments(scaling: str, metric: str, gaps: bool) -> bool:
    """Whether `draft_scaler` depends on the rows, so that folds cannot share their moments."""
    return gaps or (metric == "cosine" and scaling == "standardized")


def fit_scaler(
    X: Rows, rows: Array, scaling: str, metric: str, gaps: bool, threads: int = 1
) -> tuple[Scaler, Moments]:
    """With the moments that it was finished from."""
    draft = draft_scaler(X, rows, scaling, metric, gaps, threads)
    moments = draft.moments(X, rows, threads)
    return finish_scaler(draft, moments, scaling, precision_of(X)), moments


def draft_scaler(
    X: Rows, rows: Array, scaling: str, metric: str, gaps: bool, threads: int = 1
) -> Scaler:
    """A scaler whose `uncentred` is final. It sees only `rows`, so that no other row leaks."""
    draft = Scaler.identity(X.shape[1])
    if gaps:
        draft = replace(draft, median=_medians(X[rows]))
    if metric == "cosine" and scaling == "standardized":
        moments = draft.moments(X, rows, threads)
        varies = _varies(moments, precision_of(X))
        draft = replace(draft, scale=np.where(varies, moments.deviation, 1.0))
    return replace(draft, metric=metric)


def finish_scaler(draft: Scaler, moments: Moments, scaling: str, precision: float) -> Scaler:
    """Complete a draft from the moments of its `uncentred` rows.

    Inner products depend on the origin, so under `cosine` and `dot` the origin stays.
    """
    mean, deviation, varies = moments.mean, moments.deviation, _varies(moments, precision)
    scale = draft.scale
    if scaling == "standardized" and draft.metric != "cosine":
        scale = np.where(varies, deviation, 1.0)
    round_off = precision * np.hypot(mean, deviation) / scale
    scaler = replace(draft, scale=scale, round_off=round_off, centroid=mean, deviation=deviation)
    if draft.metric != "euclidean":
        return replace(scaler, variance=(deviation**2 + mean**2) / scale**2)
    variance = varies * (deviation / scale) ** 2
    return replace(
        scaler, mean=mean, round_off=round_off * varies, varies=varies, variance=variance
    )


def _varies(moments: Moments, precision: float) -> Array:
    return np.asarray(moments.deviation > 2 * precision * np.abs(moments.mean))


def _medians(X: Array) -> Array:
    known = (column[~np.isnan(column)].astype(np.float64) for column in X.T)
    return np.array([np.median(values) if len(values) else 0.0 for values in known])

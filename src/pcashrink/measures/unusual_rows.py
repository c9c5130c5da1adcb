"""Rows that are unusual under a projection, by Hotelling's T² and the residual Q, and why."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtri, ndtri

from pcashrink.arrays import Array, row_blocks
from pcashrink.core.analysis import Analysis
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.parallel import ordered_map
from pcashrink.progress import with_progress
from pcashrink.sparse import is_implicit

LEVEL = 0.95  # of each limit
EXPLAINED_ROWS = 20
MOST_CAUSES = 3  # columns, for one row
LEAST_SUBTRACTED = 1e-5  # of the variance. A smaller residual would drown in the row's length


class UnusualRows:
    """At k components. Rows and columns are given by their places in `analysis.X`."""

    def __init__(self, analysis: Analysis, k: int) -> None:
        pca, rows = analysis.computed, analysis.rows
        self.analysis, self.k, self.scaler, self.axes = analysis, k, pca.scaler, pca.components[:k]
        self.freedom = rows if analysis.by_inner_product else rows - 1  # a mean takes one
        self.variances = pca.eigenvalues * rows / self.freedom
        self.dropped_share = pca.reconstruction_error[k - 1] / pca.scaler.variance.sum()

    @cached_property
    def table(self) -> pd.DataFrame:
        """The rows beyond either limit, the worst first."""
        t2, q = self._statistics
        excess = np.maximum(t2 / self.t2_limit, q / self.q_limit)
        rows = np.flatnonzero(excess > 1)
        rows = rows[np.argsort(-excess[rows].round(9), kind="stable")]
        limits = {"t2_limit": self.t2_limit, "q_limit": self.q_limit}
        known = {name: limit if np.isfinite(limit) else np.nan for name, limit in limits.items()}
        return pd.DataFrame({"row": rows, "t2": t2[rows], "q": q[rows], **known})

    def causes(self) -> pd.DataFrame:
        """For the worst rows: the values that make them so, and what the rest of each suggests."""
        worst = self.table["row"].to_numpy()[:EXPLAINED_ROWS]
        raw = self.analysis.X[worst]
        given, causes = self.scaler.uncentred(raw), []
        for place, shifts in enumerate(self._corrections(self.scaler.apply(raw))):
            for column, shift in shifts.items():
                value = given[place, column]
                expected = value - shift * self.scaler.scale[column]
                causes.append((worst[place], column, value, expected))
        kinds = {"row": int, "column": int, "value": float, "expected": float}
        return pd.DataFrame(causes, columns=list(kinds)).astype(kinds)

    @cached_property
    def t2_limit(self) -> float:
        """The rows were in the fit, so their T² follows a beta distribution, and not an F."""
        if self.k >= self.freedom:  # then all rows have the same T²
            return np.inf
        quantile = betaincinv(self.k / 2, (self.freedom - self.k) / 2, LEVEL)
        return float(self.freedom**2 / self.analysis.rows * quantile)

    @cached_property
    def q_limit(self) -> float:
        if self.dropped_share == 0:
            return np.inf
        if self.analysis.computed.is_complete:
            return _jackson_mudholkar(self.variances[self.k :])
        return _box(self._statistics[1])

    @cached_property
    def _statistics(self) -> tuple[Array, Array]:
        """Each row's T² and Q."""
        analysis, X = self.analysis, self.analysis.X
        if is_implicit(X):
            scores = analysis.projected.coordinates[:][:, : self.k]
            lengths = ScaledSparse.of(X, self.scaler, threads=analysis.threads).squared_lengths
            t2, q = self._t2(scores), (lengths - _squares(scores)).clip(min=0)
        else:
            blocks = row_blocks(X)
            parts = ordered_map(self._of_dense, blocks, analysis.threads)
            t2, q = np.hstack(list(with_progress(parts, [1] * len(blocks), "unusual rows")))
        return t2, q if self.dropped_share > 0 else np.zeros(len(q))

    def _of_dense(self, block: slice) -> Array:
        rows = self.scaler.apply(self.analysis.X[block])
        scores = rows @ self.axes.T
        if 0 < self.dropped_share < LEAST_SUBTRACTED:
            q = _squares((rows - scores @ self.axes) * self.scaler.varies)
        else:
            q = (_squares(rows) - _squares(scores)).clip(min=0)
        return np.array([self._t2(scores), q])

    def _t2(self, scores: Array) -> Array:
        return np.asarray(scores**2 @ (1 / self.variances[: self.k]))

    def _corrections(self, rows: Array) -> list[dict[int, float]]:
        """For each scaled row, what to take off a few of its columns to make it usual.

        These are reconstruction-based contributions (Alcala and Qin, 2009). The index is the sum of
        T² and Q, each over its limit, and the next column is the one that can lower it most. The
        largest residual would be a poor guide, as a fault in one column spreads to the others.
        """
        corrections: list[dict[int, float]] = [{} for _ in rows]
        corrected = rows.copy()
        for step in range(MOST_CAUSES):
            gradients, is_unusual = self._gradients(corrected)
            for place in np.flatnonzero(is_unusual | (step == 0)):
                gradient, earlier = gradients[place], corrections[place]
                gains = gradient**2 * self._inverse_diagonal
                gains[list(earlier)] = 0
                if not gains.any():
                    continue
                columns = [*earlier, int(np.argmax((gains / gains.max()).round(9)))]
                shifts = np.linalg.lstsq(self._index_among(columns), gradient[columns])[0]
                corrected[place, columns] -= shifts
                corrections[place] = {j: rows[place, j] - corrected[place, j] for j in columns}
        return corrections

    def _gradients(self, rows: Array) -> tuple[Array, Array]:
        """Half the index's gradient at each row, and whether the row is beyond a limit."""
        scores = rows @ self.axes.T
        residuals = rows - scores @ self.axes
        of_t2 = (scores / self.variances[: self.k]) @ self.axes
        is_unusual = (self._t2(scores) > self.t2_limit) | (_squares(residuals) > self.q_limit)
        return of_t2 / self.t2_limit + residuals / self.q_limit, is_unusual

    def _index_among(self, columns: list[int]) -> Array:
        """The index is a quadratic form. This is the part of its matrix for these columns."""
        loadings = self.axes[:, columns].T
        of_t2 = (loadings / self.variances[: self.k]) @ loadings.T
        of_q = np.eye(len(columns)) - loadings @ loadings.T
        return np.asarray(of_t2 / self.t2_limit + of_q / self.q_limit)

    @cached_property
    def _inverse_diagonal(self) -> Array:
        """Of the whole matrix, and 0 for a constant column."""
        loadings = self.axes.T
        left = (1 - _squares(loadings)).clip(min=0)
        diagonal = self._t2(loadings) / self.t2_limit + left / self.q_limit
        can_differ = (self.scaler.variance > 0) & (diagonal > 0)
        return np.asarray(np.divide(1, diagonal, out=0 * diagonal, where=can_differ))


def _jackson_mudholkar(dropped: Array) -> float:
    """Their limit for Q (1979), from the variances of the components that were dropped."""
    first, second, third = (np.sum((dropped / dropped[0]) ** power) for power in (1, 2, 3))
    h = max(1 - 2 * first * third / (3 * second**2), 1e-3)  # the formula needs it above 0
    base = 1 + ndtri(LEVEL) * h * np.sqrt(2 * second) / first + second * h * (h - 1) / first**2
    return float(dropped.sum() * base ** (1 / h))


def _box(q: Array) -> float:
    """Where those are not computed: a scaled χ² with the mean and the variance of the rows' Q."""
    spread = np.var(q / q.mean(), ddof=1)
    return (
        float(q.mean() * spread / 2 * chdtri(2 / spread, 1 - LEVEL)) if spread > 1e-12 else np.inf
    )


def _squares(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))

"""Principal components, from the moments of the rows that they are fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcashrink.arrays import EPSILON, Array, Computed, Rows, blocks, held, sums_beyond
from pcashrink.core.linalg import orient, settle_ties, triangular_factor
from pcashrink.core.moments import Moments, moments_of, precision_of
from pcashrink.core.projected import Projected
from pcashrink.core.scaling import Scaler, draft_scaler, finish_scaler
from pcashrink.errors import InputError

PIECE_ROWS, PIECE_CELLS = 512, 2**15


@dataclass(frozen=True)
class PCA:
    """One component a row of `components`. The list may stop early. Variances use 1/N."""

    scaler: Scaler
    components: Array
    eigenvalues: Array
    rank: int  # of the fitted rows: how long a complete list is
    residual_variance: float  # what the listed components leave of those rows

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "PCA":
        """The inverse of `dataclasses.asdict`, once every value has been through an array."""
        scaler = Scaler(**{**arrays["scaler"], "metric": str(arrays["scaler"]["metric"])})
        components, eigenvalues = arrays["components"], arrays["eigenvalues"]
        rank, residual_variance = int(arrays["rank"]), float(arrays["residual_variance"])
        return cls(scaler, components, eigenvalues, rank, residual_variance)

    @property
    def n_components(self) -> int:
        return len(self.eigenvalues)

    @property
    def is_complete(self) -> bool:
        return self.n_components == self.rank

    @property
    def explained_variance(self) -> Array:
        """The share of the rows' variance that each k keeps."""
        kept = np.cumsum(self.eigenvalues)
        return np.asarray(kept / (kept[-1] + self.residual_variance))

    @property
    def reconstruction_error(self) -> Array:
        """The variance that each k leaves."""
        return sums_beyond(self.eigenvalues) + self.residual_variance

    def first(self, k: int | None) -> "PCA":
        """With at most k components. None is no limit."""
        if k is None:
            return self
        left = self.residual_variance + float(self.eigenvalues[k:].sum())
        return PCA(self.scaler, self.components[:k].copy(), self.eigenvalues[:k], self.rank, left)

    def transform(self, X: Rows, threads: int = 1) -> Array:
        """The scores, N x n_components."""
        return held(self.scores(X), threads)

    def project(self, X: Rows, rank: int | None = None) -> Projected:
        """X for the kernels. Give its `rank` if it may reach beyond the rows that were fitted."""
        scores, rank = self.scores(X), rank or self.rank
        if self.n_components >= rank:
            return Projected.complete(scores)
        if self.is_complete:  # few directions are left, so a basis of them is quicker to search
            basis = np.linalg.qr(self.components.T, mode="complete").Q.T
            axes = np.vstack([self.components, basis[np.count_nonzero(self.eigenvalues) :]])
            return Projected(self.scores(X, axes=axes), self.n_components, rank)
        # Within the fitted rows' span, a constant column holds nothing but round-off.
        real_columns = self.scaler.varies | (rank > self.rank)

        def read(block: slice | Array) -> Array:
            kept, residuals = scores[block], self.scaler.apply(X[block])
            residuals -= kept @ self.components
            residuals *= real_columns
            return np.hstack([kept, residuals])

        shape = len(X), self.n_components + X.shape[1]
        return Projected(Computed(shape, read), self.n_components, rank)

    def scores(self, X: Rows, rows: Array | None = None, axes: Array | None = None) -> Computed:
        """The scores of X, or of some of its rows, computed when they are read.

        `axes`, one a row, take the place of the components.
        """
        weights = (self.components if axes is None else axes) / self.scaler.scale
        count = len(X if rows is None else rows)

        def fill(block: slice | Array, scores: Array) -> None:
            values = X[block if rows is None else rows[block]]
            np.matmul(self.scaler.centred(values), weights.T, out=scores)

        def read(block: slice | Array) -> Array:
            """In pieces that stay in cache from the gather to the product."""
            wanted = range(count)[block] if isinstance(block, slice) else block
            scores = np.empty((len(wanted), len(weights)))
            for piece in blocks(len(wanted), max(PIECE_ROWS, PIECE_CELLS // X.shape[1])):
                part = wanted[piece]
                run = slice(part.start, part.stop, part.step) if isinstance(part, range) else part
                fill(run, scores[piece])
            return scores

        return Computed((count, len(weights)), read)


def fit_pca(
    X: Array,
    scaling: str = "raw",
    metric: str = "euclidean",
    threads: int = 1,
    gaps: bool = False,
) -> PCA:
    """Fit PCA to a table in which something varies. With `gaps`, NaN stands for the median."""
    rows = np.arange(len(X))
    draft = draft_scaler(X, rows, scaling, metric, gaps, threads)
    moments = moments_of(X, rows, draft.uncentred, threads=threads)
    pca = decompose(moments, finish_scaler(draft, moments, scaling, precision_of(X)), threads)
    if pca.rank == 0:
        raise InputError("no column varies beyond round-off, so PCA has nothing to find")
    return pca


def decompose(moments: Moments, scaler: Scaler, threads: int = 1, columns: int = 0) -> PCA:
    """The components that stand above round-off. `columns` is the width before any rotation."""
    factor = moments.about(scaler.mean)
    factor *= scaler.varies / scaler.scale
    if len(factor) > 2 * factor.shape[1]:
        factor = triangular_factor(factor, threads)
    axes, singular, _ = np.linalg.svd(factor.T, full_matrices=False)  # LAPACK is faster when tall
    rows, columns = moments.rows, columns or factor.shape[1]
    components, deviation = axes.T, singular / np.sqrt(rows)
    # Noise of one size in every cell reaches 1 + sqrt(p/N) times that size in a component.
    of_input = np.sqrt(components**2 @ scaler.round_off**2) * (1 + np.sqrt(columns / rows))
    of_solver = 4 * EPSILON * np.sqrt(rows + columns) * deviation[0]
    real = deviation > np.maximum(of_input, of_solver)
    components, deviation = components[real], deviation[real]
    components = orient(settle_ties(components, deviation))
    return PCA(scaler, components, deviation**2, rank=len(components), residual_variance=0.0)


def components_for_variance(eigenvalues: Array, share: float) -> int:
    """The smallest k that keeps this share of the variance."""
    kept = np.cumsum(eigenvalues)
    return int(np.argmax(kept >= share * kept[-1] * (1 - 1e-12))) + 1

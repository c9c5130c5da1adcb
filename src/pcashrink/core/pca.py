"""Principal components, from the moments of the rows that they are fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcashrink.arrays import EPSILON, Array, Computed, Rows, blocks, held, sums_beyond
from pcashrink.core.linalg import orient, settle_ties, singular_axes, triangular_factor
from pcashrink.core.moments import Moments
from pcashrink.core.projected import Projected, Rotated
from pcashrink.core.recipe import Recipe
from pcashrink.core.scaling import Scaler, fit_scaler
from pcashrink.core.sparse.axes import leading_axes
from pcashrink.core.sparse.projected import SparseProjected
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.errors import InputError
from pcashrink.sparse import Matrix, SparseRows, is_implicit

PIECE_ROWS, PIECE_CELLS = 512, 2**15
EXHAUSTED = 1e-13  # of the variance: what round-off leaves where the components hold it all


@dataclass(frozen=True)
class PCA:
    """One component a row of `components`. The list may stop early. Variances use 1/N."""

    scaler: Scaler
    components: Array
    eigenvalues: Array
    rank: int  # of the fitted rows: how long a complete list is, or at most could be
    residual_variance: float  # what the listed components leave of those rows
    recipe: Recipe | None = None  # for counts. All else here applies to the rows that it gives

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "PCA":
        """The inverse of `dataclasses.asdict`, once every value has been through an array."""
        scaler = Scaler(**{**arrays["scaler"], "metric": str(arrays["scaler"]["metric"])})
        components, eigenvalues = arrays["components"], arrays["eigenvalues"]
        rank, residual_variance = int(arrays["rank"]), float(arrays["residual_variance"])
        recipe = Recipe(**arrays["recipe"]) if arrays.get("recipe") else None
        return cls(scaler, components, eigenvalues, rank, residual_variance, recipe)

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
        if k is None or k >= self.n_components:
            return self
        left = self.residual_variance + float(self.eigenvalues[k:].sum())
        components, eigenvalues = self.components[:k].copy(), self.eigenvalues[:k]
        return replace(self, components=components, eigenvalues=eigenvalues, residual_variance=left)

    def preprocessed(self, X: Matrix, threads: int = 1) -> Matrix:
        """The rows that it applies to, from those of the dataset."""
        if self.recipe is None:
            return X
        assert isinstance(X, SparseRows)
        return self.recipe.apply(X, threads)

    def transform(self, X: Rows, threads: int = 1) -> Array:
        """The scores, N x n_components."""
        return held(self.scores(X), threads)

    def project(self, X: Rows, rank: int | None = None) -> Projected:
        """X for the kernels. Give its `rank` if it may reach beyond the rows that were fitted."""
        scores, rank = self.scores(X), rank or self.rank
        if self.n_components >= rank:
            if not is_implicit(X):
                scores = Rotated(scores.shape, scores.read, self.scaler.scaled(X), self.components)
            return Projected.complete(scores)
        if is_implicit(X):
            return SparseProjected(scores, self.n_components, rank, ScaledSparse.of(X, self.scaler))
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
        axes = self.components if axes is None else axes
        if is_implicit(X):
            return ScaledSparse.of(X, self.scaler, rows).onto(axes.T)
        weights = axes / self.scaler.scale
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
    X: Matrix,
    scaling: str = "raw",
    metric: str = "euclidean",
    threads: int = 1,
    gaps: bool = False,
    max_k: int | None = None,
) -> PCA:
    """Fit PCA to a table in which something varies. With `gaps`, NaN stands for the median."""
    pca = fit_to_rows(X, np.arange(len(X)), scaling, metric, threads, gaps, max_k)
    if pca.rank == 0:
        raise InputError("no column varies beyond round-off, so PCA has nothing to find")
    return pca


def fit_to_rows(
    X: Rows, rows: Array, scaling: str, metric: str, threads: int, gaps: bool, max_k: int | None
) -> PCA:
    """Implicit rows get at most `max_k` components. Others get them all, which costs no more."""
    scaler, moments = fit_scaler(X, rows, scaling, metric, gaps, threads)
    if not is_implicit(X):
        return decompose(moments, scaler, threads)
    total = float(scaler.variance.sum())
    most = min(len(rows) - (metric == "euclidean"), int(np.count_nonzero(scaler.variance)))
    wanted = max(1, min(most, max_k or most))
    eigenvalues, components = leading_axes(ScaledSparse(X, scaler, rows, threads), wanted)
    components = orient(settle_ties(components, np.sqrt(eigenvalues)))
    left = total - float(eigenvalues.sum())
    if len(eigenvalues) < wanted or wanted == most or left <= EXHAUSTED * total:
        return PCA(scaler, components, eigenvalues, rank=len(components), residual_variance=0.0)
    return PCA(scaler, components, eigenvalues, most, left)


def decompose(moments: Moments, scaler: Scaler, threads: int = 1, columns: int = 0) -> PCA:
    """The components that stand above round-off. `columns` is the width before any rotation."""
    factor = moments.about(scaler.mean)
    factor *= scaler.varies / scaler.scale
    if len(factor) > 2 * factor.shape[1]:
        factor = triangular_factor(factor, threads)
    components, singular = singular_axes(factor)
    rows, columns = moments.rows, columns or factor.shape[1]
    deviation = singular / np.sqrt(rows)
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

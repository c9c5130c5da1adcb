"""Principal components, from the moments of the rows that they are fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcashrink.arrays import EPSILON, Array, Computed, Rows, blocks, held
from pcashrink.core.linalg import orient, settle_ties, triangular_factor
from pcashrink.core.moments import Moments, moments_of, precision_of
from pcashrink.core.scaling import Scaler, draft_scaler, finish_scaler
from pcashrink.errors import InputError

PIECE_ROWS, PIECE_CELLS = 512, 2**15


@dataclass(frozen=True)
class PCA:
    """One component a row of `components`, up to the numerical rank. Eigenvalues use 1/N."""

    scaler: Scaler
    components: Array
    eigenvalues: Array

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "PCA":
        """The inverse of `dataclasses.asdict`, once every value has been through an array."""
        scaler = Scaler(**{**arrays["scaler"], "metric": str(arrays["scaler"]["metric"])})
        return cls(scaler, arrays["components"], arrays["eigenvalues"])

    @property
    def rank(self) -> int:
        return len(self.eigenvalues)

    def first(self, k: int) -> "PCA":
        return PCA(self.scaler, self.components[:k].copy(), self.eigenvalues[:k])

    def transform(self, X: Rows, threads: int = 1) -> Array:
        """The scores, N x rank."""
        return held(self.scores(X), threads)

    def scores(self, X: Rows, rows: Array | None = None, axes: Array | None = None) -> Computed:
        """The scores of X, or of some of its rows, computed when they are read.

        `axes`, one a row, take the place of the components.
        """
        weights = (self.components if axes is None else axes) / self.scaler.scale

        count = len(X if rows is None else rows)

        def project(block: slice | Array, scores: Array) -> None:
            values = X[block if rows is None else rows[block]]
            np.matmul(self.scaler.centred(values), weights.T, out=scores)

        def read(block: slice | Array) -> Array:
            """In pieces that stay in cache from the gather to the product."""
            wanted = range(count)[block] if isinstance(block, slice) else block
            scores = np.empty((len(wanted), len(weights)))
            for piece in blocks(len(wanted), max(PIECE_ROWS, PIECE_CELLS // X.shape[1])):
                part = wanted[piece]
                run = slice(part.start, part.stop, part.step) if isinstance(part, range) else part
                project(run, scores[piece])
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
    return PCA(scaler, orient(settle_ties(components[real], deviation[real])), deviation[real] ** 2)


def components_for_variance(eigenvalues: Array, share: float) -> int:
    """The smallest k that keeps this share of the variance."""
    kept = np.cumsum(eigenvalues)
    return int(np.argmax(kept >= share * kept[-1] * (1 - 1e-12))) + 1

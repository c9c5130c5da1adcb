"""What the components leave of the input rows, taken afresh for the checks of the theorems."""

from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array, row_blocks, tall_blocks, thinning_grid
from pcashrink.core.pca import PCA
from pcashrink.core.projected import Projected
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.parallel import ordered_map
from pcashrink.progress import with_progress
from pcashrink.sparse import Matrix, is_implicit


@dataclass(frozen=True)
class Residuals:
    """What is left of the input rows after reconstruction, for each k of a grid."""

    ks: Array
    mean_square: Array
    largest_square: Array
    total: float  # the mean squared length of a row
    longest: float
    score_moments: Array
    score_mean: Array
    residual_mean: Array  # empty where the list is complete
    # These two need dense rows.
    largest_unexplained: float | None = None  # the square of what all of a row's coordinates miss
    row_moments: Array | None = None  # about the origin; of a wide table, its Gram matrix


def residuals_of(X: Matrix, pca: PCA, scores: Projected, threads: int) -> Residuals:
    """One pass over the rows. At k, a row's residual is its last one and its later scores."""
    if is_implicit(X):
        return _of_sparse(ScaledSparse.of(X, pca.scaler, threads=threads), pca, scores)
    ks, wide = thinning_grid(pca.n_components), len(X) < X.shape[1]
    listed = pca.n_components
    later = (np.arange(listed)[:, None] >= np.append(0, ks)).astype(float)

    def measure(block: slice) -> tuple[list[Array], Array]:
        rows, points = pca.scaler.apply(X[block]), scores.coordinates[block]
        kept = points[:, :listed]
        sums = [rows @ rows.T if wide else rows.T @ rows, kept.T @ kept, points.sum(axis=0)]
        lengths = np.einsum("ij,ij->i", rows, rows)
        rows -= kept @ pca.components
        unexplained = np.einsum("ij,ij->i", rows, rows)
        squares = np.square(kept) @ later + unexplained[:, None]
        squares[:, 0] = lengths
        if not pca.is_complete:
            unexplained = np.sum((rows - points[:, listed:]) ** 2, axis=1)
        return [*sums, squares.sum(axis=0)], np.append(squares.max(axis=0), unexplained.max())

    parts = [slice(0, len(X))] if wide else tall_blocks(*X.shape)
    measured = with_progress(ordered_map(measure, parts, threads), [1] * len(parts), "theorems")
    totals, most = next(measured)
    for sums, largest in measured:
        totals = [total + more for total, more in zip(totals, sums, strict=True)]
        most = np.maximum(most, largest)
    row_moments, score_moments, mean_point, mean_square = (total / len(X) for total in totals)
    return Residuals(
        ks=ks,
        mean_square=mean_square[1:],
        largest_square=most[1:-1],
        total=mean_square[0],
        longest=np.sqrt(most[0]),
        largest_unexplained=most[-1],
        row_moments=row_moments,
        score_moments=score_moments,
        score_mean=mean_point[:listed],
        residual_mean=mean_point[listed:],
    )


def _of_sparse(rows: ScaledSparse, pca: PCA, scores: Projected) -> Residuals:
    """A residual's square is the row's, less those of its scores."""
    ks, lengths, points = (
        thinning_grid(pca.n_components),
        rows.squared_lengths,
        scores.coordinates[:],
    )
    sums, most = np.zeros((2, len(ks)))
    for block in row_blocks(points):
        squares = lengths[block, None] - np.cumsum(points[block] ** 2, axis=1)[:, ks - 1]
        sums, most = sums + squares.sum(axis=0), np.maximum(most, squares.max(axis=0))
    mean, score_mean = rows.weighted_sums(np.ones((len(rows), 1)))[:, 0], points.mean(axis=0)
    return Residuals(
        ks=ks,
        mean_square=sums / len(rows),
        largest_square=most,
        total=lengths.mean(),
        longest=np.sqrt(lengths.max()),
        score_moments=points.T @ points / len(rows),
        score_mean=score_mean,
        residual_mean=mean / len(rows) - score_mean @ pca.components,
    )

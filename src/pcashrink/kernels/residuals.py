"""What the components leave of the input rows, taken afresh for the checks of the theorems."""

from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array, row_blocks, tall_blocks, thinning_grid
from pcashrink.core.linalg import gram
from pcashrink.core.pca import PCA
from pcashrink.core.projected import Projected
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.parallel import ordered_map
from pcashrink.progress import with_progress
from pcashrink.sparse import Matrix, is_implicit

PROBES = 16
BOUNDING_COMPONENTS = 64  # what they leave of a row bounds what any more leave


@dataclass(frozen=True)
class Residuals:
    """What is left of the input rows after reconstruction, for each k of a grid."""

    ks: Array
    mean_square: Array
    largest_square: Array  # or a bound on it
    total: float  # the mean squared length of a row
    longest: float
    score_moments: Array
    score_mean: Array
    residual_mean: Array
    # These two need dense rows.
    largest_unexplained: float | None = None  # the square of what all of a row's coordinates miss
    row_moments: Array | None = None  # about the origin; of a wide table, its Gram matrix


def residuals_of(X: Matrix, pca: PCA, scores: Projected, seed: int, threads: int) -> Residuals:
    """One pass over the rows. A residual's square is the row's, less those of its scores.

    Means over all scores follow from the rows' moments, so only the first scores are computed.
    """
    if is_implicit(X):
        return _of_sparse(ScaledSparse.of(X, pca.scaler, threads=threads), pca, scores)
    ks, wide, axes = thinning_grid(pca.n_components), len(X) < X.shape[1], pca.components
    leading = axes[:BOUNDING_COMPONENTS]
    earlier = (np.arange(len(leading))[:, None] < np.append(0, ks)).astype(float)
    probes = np.linalg.qr(np.random.default_rng(seed).normal(size=(PROBES, X.shape[1])).T).Q
    missed_of_probes = probes - axes.T @ (axes @ probes)

    def measure(block: slice) -> tuple[list[Array], Array]:
        rows = pca.scaler.apply(X[block])
        squares = np.einsum("ij,ij->i", rows, rows)[:, None] - (rows @ leading.T) ** 2 @ earlier
        # As in Freivalds's check, a few random directions show which row is rebuilt worst.
        worst = np.argmax(np.linalg.norm(rows @ missed_of_probes, axis=1), keepdims=True)
        kept, left = np.hsplit(scores.coordinates[block.start + worst], [len(axes)])
        rebuilt = kept @ axes + (0 if pca.is_complete else left)
        largest = np.append(squares.max(axis=0), np.sum((rows[worst] - rebuilt) ** 2))
        return [rows @ rows.T if wide else rows.T @ rows, rows.sum(axis=0)], largest

    parts = [slice(0, len(X))] if wide else tall_blocks(*X.shape)
    measured = with_progress(ordered_map(measure, parts, threads), [1] * len(parts), "theorems")
    totals, most = next(measured)
    for sums, largest in measured:
        totals = [total + more for total, more in zip(totals, sums, strict=True)]
        most = np.maximum(most, largest)
    row_moments, mean = (total / len(X) for total in totals)
    if wide:
        score_moments = gram(scores.coordinates[:][:, : len(axes)]) / len(X)
    else:
        score_moments = axes @ row_moments @ axes.T
    total, score_mean = float(np.trace(row_moments)), axes @ mean
    return Residuals(
        ks=ks,
        mean_square=total - np.cumsum(np.diag(score_moments))[ks - 1],
        largest_square=most[1:-1].clip(min=0.0),
        total=total,
        longest=np.sqrt(most[0]),
        largest_unexplained=most[-1],
        row_moments=row_moments,
        score_moments=score_moments,
        score_mean=score_mean,
        residual_mean=mean - score_mean @ axes,
    )


def _of_sparse(rows: ScaledSparse, pca: PCA, scores: Projected) -> Residuals:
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

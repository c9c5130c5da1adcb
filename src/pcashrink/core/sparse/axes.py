"""The leading axes of sparse rows, from the smaller of ZᵀZ and ZZᵀ."""

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.blas import dsyr2

from pcashrink.arrays import EPSILON, Array, held
from pcashrink.core.sparse.lanczos import leading_eigenpairs
from pcashrink.core.sparse.scaled import ScaledSparse

LARGEST_GRAM = 2_500  # rows and columns. Beyond that, Lanczos needs less time and memory
LANCZOS_ROOM = 8  # times k, which the smaller side must have for Lanczos to pay


def leading_axes(rows: ScaledSparse, k: int) -> tuple[Array, Array]:
    """At most k variances that stand above round-off, and their axes as rows."""
    size, is_wide = min(rows.shape), _is_wide(rows)

    def outer_times(weights: Array) -> Array:
        axes = rows.weighted_sums(weights) * rows.scaler.varies[:, None]
        return held(rows.onto(axes), rows.threads)

    if size <= max(LARGEST_GRAM, LANCZOS_ROOM * k):
        squares, vectors = _gram_eigenpairs(rows, min(k, size))
    else:
        times = outer_times if is_wide else rows.scatter_times
        squares, vectors = leading_eigenpairs(times, size, k)
    real = squares > _round_off(rows, squares[0])
    squares, vectors = squares[real], vectors[real]
    if is_wide:
        vectors = rows.weighted_sums(vectors.T / np.sqrt(squares)).T
    return squares / len(rows), np.multiply(vectors, rows.scaler.varies, order="C")


def explained_by_all(rows: ScaledSparse, Y: Array) -> tuple[float, int]:
    """The squares of Y that least squares on all components explains, and how many those are."""
    squares, vectors = _gram_eigenpairs(rows, min(rows.shape))
    real = squares > _round_off(rows, squares[0])
    if _is_wide(rows):
        along = vectors[real] @ Y
    else:
        along = vectors[real] @ rows.weighted_sums(Y) / np.sqrt(squares[real, None])
    return float(np.sum(along**2)), int(real.sum())


def _is_wide(rows: ScaledSparse) -> bool:
    return len(rows) < rows.shape[1]


def _round_off(rows: ScaledSparse, largest: float) -> float:
    """In an eigenvalue: that of the sums of squares, or of the input's precision."""
    of_sums = (
        8 * EPSILON * np.sqrt(sum(rows.shape)) * (largest + len(rows) * rows.offset @ rows.offset)
    )
    return float(max(of_sums, sum(rows.shape) * np.mean(rows.scaler.round_off**2)))


def _gram_eigenpairs(rows: ScaledSparse, k: int) -> tuple[Array, Array]:
    """Centring is an update of rank two, made in place."""
    from pcashrink.core.sparse.gram import upper_gram  # dense data need not load the compiler

    offset, varies, size = rows.offset * rows.scaler.varies, rows.scaler.varies, min(rows.shape)
    if _is_wide(rows):
        stored = rows.stored(slice(None))[:, varies]
        gram = upper_gram([stored.T.tocsr()], size, rows.threads)
        one, other = np.ones(size), stored @ offset[varies] - offset @ offset / 2
    else:
        gram = upper_gram(map(rows.stored, rows.X.blocks(len(rows))), size, rows.threads)
        gram[~varies], gram[:, ~varies] = 0.0, 0.0
        one, other = offset, len(rows) * offset / 2
    lower = dsyr2(-1.0, one, other, lower=True, a=gram.T, overwrite_a=True)
    wanted = None if k == size else (size - k, size - 1)
    values, vectors = eigh(lower, overwrite_a=True, check_finite=False, subset_by_index=wanted)
    if len(values) < k:  # LAPACK's search by index loses some where a tie spans the cut
        values, vectors = _gram_eigenpairs(rows, size)
        return values[:k], vectors[:k]
    return values[::-1], vectors.T[::-1]

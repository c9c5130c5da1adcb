"""Factorisations that keep an SVD's accuracy without a second copy of the data."""

import numpy as np
from scipy.linalg.lapack import dtrtri

from pcashrink.arrays import EPSILON, Array, Rows, tall_blocks
from pcashrink.parallel import ordered_map

TIE = 1e-11  # singular values this close are equal
GRAM_ERROR = 1e-10  # the relative error that is allowed in the smallest eigenvalue
LEAST_GRAM_WORK = 256**3  # an SVD of less takes no time


def triangular_factor(rows: Rows, threads: int = 1, precision: float = EPSILON) -> Array:
    """A square matrix R with RᵀR = rowsᵀrows, and so with their singular values and axes.

    Forming rowsᵀrows is several times faster than a QR decomposition, but squares the condition
    number. So it serves only where that costs less than `GRAM_ERROR`, or the input's `precision`.
    """
    factor = _cholesky_factor(gram(rows, threads), max(GRAM_ERROR, precision))
    return _qr_factor(rows, threads) if factor is None else factor


def gram(rows: Rows, threads: int = 1) -> Array:
    """rowsᵀrows, added up over blocks in a fixed order."""

    def of_block(block: slice) -> Array:
        values = rows[block]
        return np.asarray(values.T @ values)

    total = np.zeros((rows.shape[1], rows.shape[1]))
    for part in ordered_map(of_block, tall_blocks(*rows.shape), threads):
        total += part
    return total


def _cholesky_factor(products: Array, allowed_error: float) -> Array | None:
    """None if round-off in the products could move an eigenvalue by more than is allowed."""
    lengths = np.sqrt(np.diag(products))
    empty = lengths == 0
    lengths[empty] = 1.0
    # Units do not matter to Cholesky's accuracy, so the condition is judged without them.
    cosines = products / np.outer(lengths, lengths) + np.diag(empty)
    try:
        upper = np.linalg.cholesky(cosines).T
    except np.linalg.LinAlgError:
        return None
    magnification = np.sum(triangular_inverse(upper) ** 2)  # bounds 1 / the smallest eigenvalue
    if EPSILON * np.sqrt(len(upper)) * magnification > allowed_error:
        return None
    return np.asarray(upper * lengths * ~empty)


def _qr_factor(rows: Rows, threads: int) -> Array:
    def of_block(block: slice) -> Array:
        return np.asarray(np.linalg.qr(rows[block], mode="r"))

    parts = list(ordered_map(of_block, tall_blocks(*rows.shape), threads))
    return parts[0] if len(parts) == 1 else _qr_factor(np.vstack(parts), threads)


def triangular_inverse(upper: Array) -> Array:
    """Of an upper triangle with no zero on its diagonal, in a sixth of a general inverse's work."""
    return np.asarray(dtrtri(upper)[0])


def singular_axes(factor: Array) -> tuple[Array, Array]:
    """The right singular vectors, one a row, and the falling singular values.

    An eigendecomposition of the smaller Gram matrix takes under half the time of an SVD. It serves
    for the values that it gives within `GRAM_ERROR`, and an SVD of what is left gives the others.
    """
    if min(factor.shape) * factor.size < LEAST_GRAM_WORK:
        return _by_svd(factor)
    is_wide = len(factor) < factor.shape[1]
    squares, vectors = np.linalg.eigh(factor @ factor.T if is_wide else factor.T @ factor)
    squares, vectors = squares[::-1], np.ascontiguousarray(vectors.T[::-1])
    sure = np.count_nonzero(squares * GRAM_ERROR > EPSILON * squares[0])
    singular = np.sqrt(squares[:sure])
    if is_wide:
        vectors = vectors @ factor
        axes, rest = vectors[:sure] / singular[:, None], vectors[sure:]
        small_axes, small = _by_svd(rest - rest @ axes.T @ axes)
    else:
        turn, small = _by_svd(factor @ vectors[sure:].T)
        axes, small_axes = vectors[:sure], turn @ vectors[sure:]
    singular = np.concatenate([singular, small])
    return np.vstack([axes, small_axes]), np.minimum.accumulate(singular)


def _by_svd(factor: Array) -> tuple[Array, Array]:
    axes, singular, _ = np.linalg.svd(factor.T, full_matrices=False)  # LAPACK is faster when tall
    return axes.T, singular


def span_coordinates(rows: Array, threads: int = 1) -> Array:
    """Wide rows in a basis of their own span: every length and angle, in N columns."""
    return triangular_factor(rows.T, threads).T


def random_rotation(size: int, rng: np.random.Generator) -> Array:
    """An orthogonal matrix whose first k columns span a uniformly random subspace, for each k."""
    return np.linalg.qr(rng.normal(size=(size, size))).Q


def settle_ties(axes: Array, sizes: Array) -> Array:
    """Among axes of one size any basis is as good, so take the one that leans on earlier columns.

    Otherwise round-off would choose, and a k inside the tie would differ between processors.
    """
    starts = np.flatnonzero(np.append(True, sizes[1:] < sizes[:-1] * (1 - TIE)))
    weights = 1 / np.sqrt(np.arange(1, axes.shape[1] + 1))
    for tied in np.split(axes, starts[1:]):
        if len(tied) > 1:
            tied[:] = np.linalg.eigh(tied * weights @ tied.T).eigenvectors.T[::-1] @ tied
    return axes


def orient(axes: Array) -> Array:
    """Make each axis's largest loading positive; among tied loadings, the first column's."""
    size = np.abs(axes)
    first = np.argmax(size >= size.max(axis=1, keepdims=True) * (1 - 1e-9), axis=1)
    oriented: Array = axes * np.sign(axes[np.arange(len(axes)), first])[:, None]
    return oriented

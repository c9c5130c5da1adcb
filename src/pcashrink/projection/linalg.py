"""Factorisations that keep an SVD's accuracy without a second copy of the data."""

from collections.abc import Callable

import numpy as np

from pcashrink.arrays import Array, blocks, tall_blocks
from pcashrink.parallel import ordered_map
from pcashrink.projection.lapack import qr_factor


def triangular_factor(
    read: Callable[[slice], Array], shape: tuple[int, ...], threads: int = 1
) -> Array:
    """R of the QR decomposition of a matrix that is read in blocks of rows.

    R has the matrix's singular values and right singular vectors. The covariance has them too,
    but forming it squares the condition number and loses the small eigenvalues.
    """
    parts = list(ordered_map(lambda block: qr_factor(read(block)), tall_blocks(*shape), threads))
    if len(parts) == 1:
        return parts[0]
    stacked = np.vstack(parts)
    return triangular_factor(stacked.__getitem__, stacked.shape, threads)


def span_coordinates(rows: Array, threads: int = 1) -> Array:
    """The rows in a basis of their own span: every length and angle, in at most N columns."""
    if rows.shape[1] <= len(rows):
        return rows
    return triangular_factor(rows.T.__getitem__, rows.T.shape, threads).T


def product(rows: Array, axes: Array, threads: int = 1) -> Array:
    """`rows @ axes`, stored column by column as the kernels read it."""
    result = np.empty((axes.shape[1], len(rows)))

    def fill(block: slice) -> None:
        np.matmul(axes.T, rows[block].T, out=result[:, block])

    list(ordered_map(fill, blocks(len(rows), 4096), threads))
    return result.T


def random_rotation(size: int, rng: np.random.Generator) -> Array:
    """An orthogonal matrix whose first k columns span a uniformly random subspace, for each k."""
    return np.linalg.qr(rng.normal(size=(size, size))).Q

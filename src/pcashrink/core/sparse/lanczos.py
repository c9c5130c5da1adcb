"""The largest eigenvalues of a symmetric operator, by block Lanczos with thick restarts.

SciPy's ARPACK multiplies one vector at a time. A block of them reads the sparse matrix once for
all, and is worth sharing between threads.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from pcashrink.arrays import Array
from pcashrink.progress import with_progress

BLOCK = 16
TOLERANCE = 2e-6  # of each residual, over its eigenvalue
ROUND_OFF = 1e-13  # over the largest eigenvalue
MOST_RESTARTS = 200


def leading_eigenpairs(
    times: Callable[[Array], Array], size: int, k: int, width: int = BLOCK
) -> tuple[Array, Array]:
    """The k largest eigenvalues, in falling order, and their vectors as rows.

    `times` takes columns. The operator has no negative eigenvalue, and `size` is well above k.
    """
    rng = np.random.default_rng(0)
    kept, room = k + max(k // 2, 2 * width), min(3 * k + 12 * width, size - width)
    basis, projected = np.empty((room + width, size)), np.zeros((room + width, room + width))
    basis[:width], done = _orthonormal(np.zeros((width, size)), basis[:0], 0.0, rng), 0
    steps = with_progress(range(100), [1] * 100, "components")
    reported = 0
    for restart in count():
        while done + width <= room:
            block = slice(done, done + width)
            done += width
            images = times(basis[block].T).T
            projected[block, :done] = images @ basis[:done].T
            images = images - projected[block, :done] @ basis[:done]
            floor = ROUND_OFF * projected.diagonal()[:done].max()
            basis[done : done + width] = _orthonormal(images, basis[:done], floor, rng)
            if done < k or (done // width % 4 and done + width <= room):
                continue
            values, vectors = np.linalg.eigh(projected[:done, :done])
            values, vectors = values[::-1], vectors[:, ::-1]
            leaving = images @ basis[done : done + width].T
            residuals = np.linalg.norm(vectors[block, :k].T @ leaving, axis=1)
            converged = residuals <= np.maximum(TOLERANCE * values[:k], 10 * floor)
            while reported < 100 * converged.mean():
                reported = next(steps) + 1
            if not converged.all():
                continue
            if width < k and _may_lack_copies(values[:k], width):
                return leading_eigenpairs(times, size, k, min(2 * width, k))
            return values[:k], vectors[:, :k].T @ basis[:done]
        if restart == MOST_RESTARTS:
            break
        basis[:kept], basis[kept : kept + width] = (
            vectors[:, :kept].T @ basis[:done],
            basis[done : done + width].copy(),
        )
        projected[:kept, :kept], done = np.diag(values[:kept]), kept
    raise ArithmeticError(f"the first {k} components did not converge")


def _orthonormal(rows: Array, basis: Array, floor: float, rng: np.random.Generator) -> Array:
    """As many rows, orthogonal to the basis, that span these. Random ones replace round-off."""
    squares, mixes = np.linalg.eigh(rows @ rows.T)
    rows = mixes.T @ rows
    lengths = np.linalg.norm(rows, axis=1)
    spent = lengths <= floor
    rows[spent], lengths[spent] = rng.normal(size=(spent.sum(), rows.shape[1])), 1.0
    rows /= lengths[:, None]
    is_well_spread = not spent.any() and squares[0] > 1e-4 * squares[-1]
    for _ in range(1 if is_well_spread else 2):
        rows -= rows @ basis.T @ basis
        rows = np.linalg.qr(rows.T).Q.T
    return rows


def _may_lack_copies(values: Array, width: int) -> bool:
    """A block finds at most its width of equal eigenvalues, and one-hot columns give many."""
    first, last = values[: len(values) - width + 1], values[width - 1 :]
    is_tied = first - last <= TOLERANCE * first
    return bool(np.any(is_tied & (last > values[-1] * (1 + TOLERANCE) + ROUND_OFF * values[0])))

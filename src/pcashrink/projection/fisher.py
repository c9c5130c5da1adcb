"""Class statistics of PCA scores, and Fisher's discriminant projection."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_triangular

from pcashrink.arrays import Array, tall_blocks
from pcashrink.parallel import ordered_map
from pcashrink.projection.pca import orient

# Keeps a direction with no spread inside the classes usable: it separates them best of all.
RIDGE = 1e-10


class Classes:
    """The moments of scores by class, one row for each class that is present. They use 1/N."""

    def __init__(self, scores: Array, y: Array, threads: int = 1) -> None:
        counts = np.bincount(y)
        self.labels = np.flatnonzero(counts).astype(np.min_scalar_type(len(counts)))
        self.codes, self.counts = (np.cumsum(counts > 0) - 1)[y], counts[self.labels]
        self.priors = self.counts / len(y)
        self.columns, self.threads = scores.T, threads
        self.means = self._average(lambda k: self.columns[k])

    def variances(self) -> Array:
        return self._average(lambda k: (self.columns[k] - self.means[:, k].take(self.codes)) ** 2)

    def within(self) -> Array:
        """The pooled covariance."""

        def scatter(block: slice) -> Array:
            centred = self.columns[:, block] - self.means.T.take(self.codes[block], axis=1)
            return np.asarray(centred @ centred.T)

        cuts = tall_blocks(len(self.codes), len(self.columns))
        return np.asarray(sum(ordered_map(scatter, cuts, self.threads)) / len(self.codes))

    def _average(self, values: Callable[[int], Array]) -> Array:
        ks = range(len(self.columns))
        sums = ordered_map(lambda k: np.bincount(self.codes, values(k)), ks, self.threads)
        return np.asarray(np.column_stack(list(sums)) / self.counts[:, None])


def sphering(classes: Classes) -> Array:
    """The triangular map under which the within-class covariance is the identity.

    Being triangular, its leading k x k block does the same for the first k components.
    """
    within, centred = classes.within(), classes.means - classes.priors @ classes.means
    total = np.diag(within) + classes.priors @ centred**2
    spread = np.sqrt(np.where(total > 0, total, 1.0))
    identity = np.eye(len(spread))
    factor = np.linalg.cholesky(within / np.outer(spread, spread) + RIDGE * identity)
    inverse: Array = solve_triangular(factor, identity, lower=True)
    return np.asarray(inverse.T / spread[:, None])


def fisher_axes(scores: Array, y: Array, threads: int = 1) -> Array:
    """Columns that map scores to discriminant coordinates, at most one less than the classes."""
    classes = Classes(scores, y, threads)
    sphere = sphering(classes)
    centres = (classes.means - classes.priors @ classes.means) @ sphere
    directions = np.linalg.svd(np.sqrt(classes.priors)[:, None] * centres, full_matrices=False).Vh
    return np.asarray(sphere @ orient(directions[: max(1, len(centres) - 1)]).T)

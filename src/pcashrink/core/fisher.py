"""Class statistics of PCA scores, and Fisher's discriminant projection."""

from copy import copy

import numpy as np

from pcashrink.arrays import Array, sums_by
from pcashrink.core.linalg import orient, triangular_inverse
from pcashrink.core.moments import Moments
from pcashrink.core.pca import PCA

# Keeps a direction with no spread inside the classes usable: it separates them best of all.
RIDGE = 1e-10


class Classes:
    """The moments of scores by class, one row for each class that is present. They use 1/N.

    Without a `pca` they are those of the columns.
    """

    def __init__(self, moments: Moments, pca: PCA | None) -> None:
        part_means, factor = moments.means, moments.factor
        if pca is not None:
            weights = (pca.components / pca.scaler.scale).T
            part_means, factor = (part_means - pca.scaler.mean) @ weights, factor @ weights
        self.labels, class_of = np.unique(moments.labels, return_inverse=True)
        size, counts = len(self.labels), moments.counts[:, None]
        self.counts = sums_by(class_of, moments.counts, size)
        self.priors = self.counts / moments.rows
        self.means = sums_by(class_of, counts * part_means, size) / self.counts[:, None]
        between_parts = np.sqrt(counts) * (part_means - self.means[class_of])
        self._factor = np.vstack([factor, between_parts])
        self._class_of = np.concatenate([class_of[moments.part_of], class_of])

    def mapped(self, onto: Array) -> "Classes":
        """Of the scores times `onto`."""
        mapped = copy(self)
        mapped.means, mapped._factor = self.means @ onto, self._factor @ onto
        return mapped

    def variances(self) -> Array:
        squares = sums_by(self._class_of, self._factor**2, len(self.labels))
        return np.asarray(squares / self.counts[:, None])

    def within(self) -> Array:
        """The pooled covariance."""
        return np.asarray(self._factor.T @ self._factor / self.counts.sum())

    def total_variances(self) -> Array:
        between = self.priors @ (self.means - self.priors @ self.means) ** 2
        return np.asarray(between + np.sum(self._factor**2, axis=0) / self.counts.sum())


def sphering(classes: Classes, ridge: float = RIDGE) -> Array:
    """The triangular map under which the within-class covariance is the identity.

    Being triangular, its leading k x k block does the same for the first k components.
    """
    total = classes.total_variances()
    spread = np.sqrt(np.where(total > 0, total, 1.0))
    correlations = classes.within() / np.outer(spread, spread)
    upper = np.linalg.cholesky(correlations + ridge * np.eye(len(spread))).T
    return np.asarray(triangular_inverse(upper) / spread[:, None])


def fisher_axes(classes: Classes) -> Array:
    """Columns that map scores to discriminant coordinates, at most one less than the classes."""
    sphere = sphering(classes)
    centres = (classes.means - classes.priors @ classes.means) @ sphere
    directions = np.linalg.svd(np.sqrt(classes.priors)[:, None] * centres, full_matrices=False).Vh
    return np.asarray(sphere @ orient(directions[: max(1, len(centres) - 1)]).T)

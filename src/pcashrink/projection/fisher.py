"""Class statistics of PCA scores, and Fisher's discriminant projection."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from pcashrink.arrays import Array
from pcashrink.projection.pca import orient

# Keeps a direction with no spread inside the classes usable: it separates them best of all.
RIDGE = 1e-10


@dataclass(frozen=True)
class ClassMoments:
    """One row for each class that is present."""

    classes: Array
    priors: Array
    means: Array
    variances: Array
    within: Array  # the pooled covariance, 1/N


def class_moments(scores: Array, y: Array) -> ClassMoments:
    classes, counts = np.unique(y, return_counts=True)
    means, variances = np.empty((2, len(classes), scores.shape[1]))
    within = np.zeros((scores.shape[1],) * 2)
    for index, label in enumerate(classes):
        members = np.take(scores.T, np.flatnonzero(y == label), axis=1)
        means[index] = members.mean(axis=1)
        members -= means[index, :, None]
        scatter = members @ members.T
        variances[index] = np.diag(scatter) / counts[index]
        within += scatter
    return ClassMoments(classes, counts / len(y), means, variances, within / len(y))


def sphering(moments: ClassMoments) -> Array:
    """The triangular map under which the within-class covariance is the identity.

    Being triangular, its leading k x k block does the same for the first k components.
    """
    centred = moments.means - moments.priors @ moments.means
    total = np.diag(moments.within) + moments.priors @ centred**2
    spread = np.sqrt(np.where(total > 0, total, 1.0))
    identity = np.eye(len(spread))
    factor = np.linalg.cholesky(moments.within / np.outer(spread, spread) + RIDGE * identity)
    inverse: Array = solve_triangular(factor, identity, lower=True)
    return np.asarray(inverse.T / spread[:, None])


def fisher_axes(scores: Array, y: Array) -> Array:
    """Columns that map scores to discriminant coordinates, at most one less than the classes."""
    moments = class_moments(scores, y)
    sphere = sphering(moments)
    centres = (moments.means - moments.priors @ moments.means) @ sphere
    directions = np.linalg.svd(np.sqrt(moments.priors)[:, None] * centres, full_matrices=False).Vh
    return np.asarray(sphere @ orient(directions[: max(1, len(centres) - 1)]).T)

"""Classifiers whose fit at k extends their fit at k-1, so that one pass predicts for every k.

Each takes training scores, their labels and held-out scores, and returns held-out rows x k.
"""

from collections.abc import Callable

import numpy as np

from pcashrink.arrays import Array, row_blocks
from pcashrink.classify import kernels
from pcashrink.geometry.neighbor_kernels import nearest
from pcashrink.geometry.neighbors import query_blocks
from pcashrink.parallel import ordered_map
from pcashrink.projection.fisher import ClassMoments, class_moments, sphering

KNN_NEIGHBORS = 5
VARIANCE_SMOOTHING = 1e-9  # scikit-learn's default


def knn(train: Array, y: Array, test: Array, threads: int) -> Array:
    columns, count = np.ascontiguousarray(train.T), min(KNN_NEIGHBORS, len(train))

    def predict(block: slice) -> Array:
        points = np.ascontiguousarray(test[block])
        found, _ = nearest(points, columns, np.full(len(points), -1), count, False)
        return kernels.majority(found, y)

    parts = query_blocks(len(test), len(columns), count)
    return np.vstack(list(ordered_map(predict, parts, threads)))


def lda(train: Array, y: Array, test: Array, threads: int) -> Array:
    moments = class_moments(train, y)
    sphere = sphering(moments)
    unit = np.ones_like(moments.means)
    return _gaussian(test @ sphere, moments.means @ sphere, unit, moments, threads)


def naive_bayes(train: Array, y: Array, test: Array, threads: int) -> Array:
    moments = class_moments(train, y)
    smoothing = VARIANCE_SMOOTHING * train[:, 0].var() or 1.0
    return _gaussian(test, moments.means, moments.variances + smoothing, moments, threads)


def _gaussian(
    test: Array, means: Array, variances: Array, moments: ClassMoments, threads: int
) -> Array:
    model = np.ascontiguousarray(means.T), np.ascontiguousarray(variances.T), moments.priors

    def predict(block: slice) -> Array:
        return moments.classes[kernels.most_likely(np.ascontiguousarray(test[block]), *model)]

    return np.vstack(list(ordered_map(predict, row_blocks(test), threads)))


NESTED: dict[str, Callable[[Array, Array, Array, int], Array]] = {
    "knn": knn,
    "lda": lda,
    "naive_bayes": naive_bayes,
}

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
from pcashrink.projection.fisher import Classes, sphering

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
    classes = Classes(train, y, threads)
    sphere = sphering(classes)
    means = classes.means @ sphere
    return _gaussian(test, lambda rows: rows @ sphere, means, np.ones_like(means), classes)


def naive_bayes(train: Array, y: Array, test: Array, threads: int) -> Array:
    classes = Classes(train, y, threads)
    variances = classes.variances() + (VARIANCE_SMOOTHING * train[:, 0].var() or 1.0)
    return _gaussian(test, np.ascontiguousarray, classes.means, variances, classes)


def _gaussian(
    test: Array, convert: Callable[[Array], Array], means: Array, variances: Array, classes: Classes
) -> Array:
    model = np.ascontiguousarray(means.T), np.ascontiguousarray(variances.T), classes.priors

    def predict(block: slice) -> Array:
        return classes.labels.take(kernels.most_likely(convert(test[block]), *model))

    return np.vstack(list(ordered_map(predict, row_blocks(test), classes.threads)))


NESTED: dict[str, Callable[[Array, Array, Array, int], Array]] = {
    "knn": knn,
    "lda": lda,
    "naive_bayes": naive_bayes,
}

"""What stands for no reduction where the columns are too many for a dense model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import softmax

from pcashrink.arrays import Array, blocks
from pcashrink.core.fold import SparseColumns
from pcashrink.core.moments import Moments, column_moments
from pcashrink.core.pca import PCA
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.models.fitted import Training
from pcashrink.models.gaussian import VARIANCE_SMOOTHING
from pcashrink.sparse import with_values

RIDGE_TOLERANCE = 1e-4
SOLVED_CELLS = 2**22  # of the slopes that are solved for together


@dataclass(frozen=True)
class OnColumns:
    """`decide` gives one number for each stored row and each of `labels`, or else the target."""

    training: Training
    decide: Callable[[csr_array], Array]
    labels: Array | None
    as_evidence: Callable[[Array], Array] = np.asarray

    def predict(self, rows: Array) -> Array:
        values = self._values(rows)
        return values if self.labels is None else self.labels[values.argmax(axis=1), None]

    def evidence(self, rows: Array) -> Iterator[Array]:
        evidence = np.zeros((self.training.y.max() + 1, len(rows)))
        evidence[self.labels] = self.as_evidence(self._values(rows)).T
        yield evidence

    def _values(self, rows: Array) -> Array:
        asked = _columns(self.training).rows(rows)
        return np.vstack(list(asked.by_block(lambda block, _: self.decide(block))))


def ridge(training: Training) -> OnColumns:
    """On a target, or on one column for each class. The penalty is the variance beyond the cap.

    That has the rows' units, and on rows of unit length it is near scikit-learn's default of 1.
    """
    columns, y = _columns(training), training.targets
    rows, pca = columns.rows(training.rows), columns.fold.pca
    labels = None if y.dtype.kind == "f" else np.unique(y)
    mean = rows.weighted_sums(np.full((len(y), 1), 1 / len(y)))[:, 0]  # zero if they are centred
    parts, intercepts = [], []
    for part in blocks(1 if labels is None else len(labels), max(1, SOLVED_CELLS // len(mean))):
        Y = y[:, None] if labels is None else y[:, None] == labels[part]
        parts.append(_ridge_slopes(rows, mean, pca, Y - Y.mean(axis=0)))
        intercepts.append(Y.mean(axis=0) - (rows.offset + mean) @ parts[-1])
    slopes, intercept = np.hstack(parts), np.concatenate(intercepts)
    return OnColumns(training, lambda block: block @ slopes + intercept, labels)


def _ridge_slopes(rows: ScaledSparse, mean: Array, pca: PCA, Y: Array) -> Array:
    """By conjugate gradients. The components are known, so only the flat rest takes any steps."""
    penalty, squares = pca.residual_variance or pca.eigenvalues[-1] or 1.0, len(Y) * pca.eigenvalues
    products = rows.weighted_sums(Y) * pca.scaler.varies[:, None]
    flattening = ((squares[-1] + penalty) / (squares + penalty) - 1)[:, None]

    def operator(function: Callable[[Array], Array]) -> LinearOperator:
        size, shape = products.size, products.shape
        return LinearOperator(
            (size, size), lambda v: function(v.reshape(shape)).ravel(), dtype=float
        )

    system = operator(
        lambda B: rows.scatter_times(B) - len(Y) * np.outer(mean, mean @ B) + penalty * B
    )
    inverse = operator(lambda B: B + pca.components.T @ (flattening * (pca.components @ B)))
    slopes, _ = cg(system, products.ravel(), rtol=RIDGE_TOLERANCE, maxiter=1_000, M=inverse)
    return np.asarray(slopes.reshape(products.shape))


def naive_bayes(training: Training) -> OnColumns:
    """A zero adds a constant to the log-density, so only the stored values need a visit."""
    X, y = _columns(training).rows(training.rows).X, training.targets
    labels = np.unique(y)
    classes = [column_moments(X, training.rows[y == c], threads=training.threads) for c in labels]
    smoothing = VARIANCE_SMOOTHING * Moments.joined(classes).deviation.max() ** 2 or 1.0
    means = np.column_stack([each.mean for each in classes])
    variances = np.column_stack([each.deviation for each in classes]) ** 2 + smoothing
    priors = np.array([each.rows for each in classes]) / len(y)
    of_zeros = np.sum(means**2 / variances + np.log(variances), axis=0) - 2 * np.log(priors)
    precisions, pulls = 1 / variances, 2 * means / variances

    def log_densities(block: csr_array) -> Array:
        costs = with_values(block, block.data**2) @ precisions - block @ pulls + of_zeros
        return np.asarray(-costs / 2)

    return OnColumns(training, log_densities, labels, lambda logs: softmax(logs, axis=1))


def _columns(training: Training) -> SparseColumns:
    assert isinstance(training.fold, SparseColumns)
    return training.fold

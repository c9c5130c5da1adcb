"""LDA and naive Bayes. Their log-densities are running sums, so one pass serves every k."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array, row_blocks
from pcashrink.core.fisher import Classes, sphering
from pcashrink.models.fitted import Training
from pcashrink.models.kernels import most_likely
from pcashrink.parallel import ordered_map

VARIANCE_SMOOTHING = 1e-9  # scikit-learn's default


@dataclass(frozen=True)
class Gaussians:
    """One axis-aligned Gaussian a class, in the scores or in their image under `onto`."""

    training: Training
    classes: Classes
    means: Array
    variances: Array
    onto: Array | None = None

    def predict(self, rows: Array) -> Array:
        points = self.training.fold.scores(rows, self.onto)
        model = self.classes.labels, self.means, self.variances, self.classes.priors
        predicted = np.empty(points.shape, dtype=np.int16 if model[0][-1] < 2**15 else np.int32)

        def fill(block: slice) -> None:
            predicted[block] = most_likely(points[block], *model)

        list(ordered_map(fill, row_blocks(points), self.training.threads))
        return predicted

    def evidence(self, rows: Array) -> Iterator[Array]:
        """The posterior probabilities."""
        points = self.training.fold.scores(rows, self.onto)[:]
        costs = np.tile(-2 * np.log(self.classes.priors), (len(rows), 1))
        for values, means, variances in zip(points.T, self.means.T, self.variances.T, strict=True):
            costs += (values[:, None] - means) ** 2 / variances + np.log(variances)
            odds = np.exp((costs.min(axis=1, keepdims=True) - costs) / 2)
            posteriors = np.zeros((len(rows), self.training.y.max() + 1))
            posteriors[:, self.classes.labels] = odds / odds.sum(axis=1, keepdims=True)
            yield posteriors


def lda(training: Training) -> Gaussians:
    classes = training.fold.classes()
    sphere = sphering(classes)
    means = classes.means @ sphere
    return Gaussians(training, classes, means, np.ones_like(means), sphere)


def naive_bayes(training: Training) -> Gaussians:
    classes = training.fold.classes()
    smoothing = VARIANCE_SMOOTHING * classes.total_variances()[0] or 1.0
    return Gaussians(training, classes, classes.means, classes.variances() + smoothing)

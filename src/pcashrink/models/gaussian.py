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
    """One axis-aligned Gaussian a class, in the fold's scores or in their image under `onto`."""

    training: Training
    classes: Classes
    means: Array
    variances: Array
    onto: Array | None

    def predict(self, rows: Array) -> Array:
        points = self.training.dense.scores(rows, self.onto)
        model = self.classes.labels, self.means, self.variances, self.classes.priors
        kept = slice(-1 if self.training.on_columns else 0, None)
        label_type = np.int16 if self.classes.labels[-1] < 2**15 else np.int32
        predicted = np.empty((len(rows), len(self.means[0, kept])), dtype=label_type)

        def fill(block: slice) -> None:
            predicted[block] = most_likely(points[block], *model)[:, kept]

        list(ordered_map(fill, row_blocks(points), self.training.threads))
        return predicted

    def evidence(self, rows: Array) -> Iterator[Array]:
        """The posterior probabilities, in one array that each k writes over."""
        columns = self.training.dense.scores(rows, self.onto)[:].T.copy()
        costs = np.repeat(-2 * np.log(self.classes.priors)[:, None], len(rows), axis=1)
        posteriors = np.zeros((self.training.y.max() + 1, len(rows)))
        for k, values in enumerate(columns):
            means, variances = self.means[:, [k]], self.variances[:, [k]]
            costs += (values - means) ** 2 / variances + np.log(variances)
            if k == len(columns) - 1 or not self.training.on_columns:
                odds = np.exp((costs.min(axis=0) - costs) / 2)
                posteriors[self.classes.labels] = odds / odds.sum(axis=0)
                yield posteriors


def lda(training: Training) -> Gaussians:
    classes = training.classes()
    sphere = sphering(classes)
    means = classes.means @ sphere
    onto = sphere if training.onto is None else training.onto @ sphere
    return Gaussians(training, classes, means, np.ones_like(means), onto)


def naive_bayes(training: Training) -> Gaussians:
    classes = training.classes()
    in_every_fit = classes.total_variances()[: None if training.on_columns else 1]
    smoothing = VARIANCE_SMOOTHING * in_every_fit.max() or 1.0
    variances = classes.variances() + smoothing
    return Gaussians(training, classes, classes.means, variances, training.onto)

"""Principal component regression. Its fit at k extends that at k − 1, so one pass serves all."""

from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array, held, row_blocks
from pcashrink.core.fisher import RIDGE, sphering
from pcashrink.models.fitted import Training
from pcashrink.parallel import ordered_map


@dataclass(frozen=True)
class LeastSquares:
    """`sphere` makes the scores uncorrelated, as they are not if the projection is uncentred."""

    training: Training
    sphere: Array
    centre: Array
    slopes: Array
    intercept: float

    def predict(self, rows: Array) -> Array:
        terms = held(self.training.dense.scores(rows, self.sphere), self.training.threads)
        terms -= self.centre
        terms *= self.slopes
        return np.asarray(self.intercept + np.cumsum(terms, axis=1, out=terms))


def least_squares(training: Training) -> LeastSquares:
    all_rows = training.dense.classes
    sphere = sphering(all_rows, RIDGE / 100)
    centre, intercept = all_rows.means[0] @ sphere, float(training.targets.mean())
    scores, targets = training.dense.scores(training.rows, sphere), training.targets - intercept

    def products(block: slice) -> Array:
        return np.asarray(targets[block] @ (scores[block] - centre))

    total = sum(ordered_map(products, row_blocks(scores), training.threads), np.zeros(len(centre)))
    return LeastSquares(training, sphere, centre, total / len(targets), intercept)

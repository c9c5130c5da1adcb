"""Nearest-neighbour models. One search finds the neighbours at every k."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array
from pcashrink.kernels.knn.neighbors import map_neighbors
from pcashrink.kernels.knn.tiles import NeighborSearch
from pcashrink.models.fitted import Training
from pcashrink.models.kernels import majority

NEIGHBORS = 5


class Vote:
    def __init__(self, training: Training) -> None:
        self.training = training
        self._asked = self._labels = np.empty(0)

    def predict(self, rows: Array) -> Array:
        return majority(self._near(rows))

    def evidence(self, rows: Array) -> Iterator[Array]:
        """Each class's votes."""
        near, classes = self._near(rows).T, np.arange(self.training.y.max() + 1)
        return (np.sum(near[:, k] == classes[:, None, None], axis=1) for k in range(near.shape[1]))

    def _near(self, rows: Array) -> Array:
        """The neighbours' labels by row, k and nearness. Both methods share one search."""
        if rows is not self._asked:
            labels = self.training.targets.astype(np.int32)
            self._asked, self._labels = rows, _search(self.training, rows, labels.take)
        return self._labels


@dataclass(frozen=True)
class Average:
    training: Training

    def predict(self, rows: Array) -> Array:
        targets = self.training.targets
        return _search(self.training, rows, lambda found: targets[found].mean(axis=2))


def _search(training: Training, rows: Array, function: Callable[[Array], Array]) -> Array:
    known, asked = training.searched(training.rows), training.searched(rows)
    searches, count = NeighborSearch.each(known, asked, threads=training.threads), len(known)
    return np.concatenate(
        [
            map_neighbors(lambda found, _: function(found), s, min(NEIGHBORS, count))
            for _, s in searches
        ]
    )

"""Counts of right predictions, and the accuracies that follow from them."""

from dataclasses import dataclass

import numpy as np

from pcashrink.arrays import Array


@dataclass(frozen=True)
class Tally:
    """Hits at each of `ks`. In both tables a further, last column counts all predictions."""

    ks: Array
    by_unit: Array
    by_class: Array
    scored: Array  # marks the rows that were predicted at least once
    complete: Array  # False if rows were sampled

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.ks,
            self.by_unit + other.by_unit,
            self.by_class + other.by_class,
            self.scored | other.scored,
            self.complete & other.complete,
        )

    @property
    def units(self) -> Array:
        """The counts of the units that were scored."""
        return np.asarray(self.by_unit[self.by_unit[:, -1] > 0])

    @property
    def accuracy(self) -> Array:
        totals = self.by_class.sum(axis=0)
        return np.asarray(totals[:-1] / totals[-1])

    @property
    def balanced_accuracy(self) -> Array:
        """Pooled over folds first: a mean over folds would forget a class rarer than the folds."""
        classes = self.by_class[self.by_class[:, -1] > 0]
        return np.asarray(np.mean(classes[:, :-1] / classes[:, -1:], axis=0))

    @property
    def standard_error(self) -> Array:
        """Over independent units. Repeats predict the same rows again, so they add none."""
        hits, counts = self.units[:, :-1], self.units[:, -1:]
        if len(hits) < 2:
            return np.full(len(self.ks), np.nan)
        squares = np.sum((hits - self.accuracy * counts) ** 2, axis=0)
        return np.asarray(np.sqrt(squares * len(hits) / (len(hits) - 1)) / counts.sum())

"""What a model is given, and what it is once fitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pcashrink.arrays import Array, Computed
from pcashrink.core.fold import Columns, Fold


@dataclass(frozen=True)
class Training:
    """A fold to learn from. `y` covers all rows of the table, and only `rows` may be used."""

    fold: Fold | Columns
    rows: Array
    y: Array
    threads: int
    onto: Array | None = None  # maps the scores to those of another projection

    @property
    def targets(self) -> Array:
        return np.asarray(self.y[self.rows])

    @property
    def on_columns(self) -> bool:
        """Then there is one prediction, from all of them."""
        return isinstance(self.fold, Columns)

    def scores(self, rows: Array) -> Computed:
        return self.fold.scores(rows, self.onto)


class Fitted(Protocol):
    """A model for many values of k. A nested one serves k = 1 to the fold's rank."""

    def predict(self, rows: Array) -> Array:
        """Rows x ks."""


class FittedClassifier(Fitted, Protocol):
    def evidence(self, rows: Array) -> Iterator[Array]:
        """For each k, classes x rows: numbers that rank the rows by how likely the class is."""

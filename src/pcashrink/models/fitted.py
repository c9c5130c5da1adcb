"""What a model is given, and what it is once fitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from pcashrink.arrays import Array, Computed, held
from pcashrink.core.fisher import Classes
from pcashrink.core.fold import Columns, Fold, SparseColumns
from pcashrink.core.projected import Projected


@dataclass(frozen=True)
class Training:
    """A fold to learn from. `y` covers all rows of the table, and only `rows` may be used."""

    fold: Fold | Columns | SparseColumns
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
        return not isinstance(self.fold, Fold)

    @property
    def dense(self) -> Fold | Columns:
        assert not isinstance(self.fold, SparseColumns)
        return self.fold

    def scores(self, rows: Array) -> Computed:
        return self.dense.scores(rows, self.onto)

    def classes(self) -> Classes:
        classes = self.dense.classes
        return classes if self.onto is None else classes.mapped(self.onto)

    def matrix(self, rows: Array) -> Array | csr_array:
        """For an estimator."""
        if isinstance(self.fold, SparseColumns):
            return self.fold.rows(rows).stored(slice(None))
        return held(self.scores(rows), self.threads)

    def searched(self, rows: Array) -> Projected:
        if isinstance(self.fold, SparseColumns):
            return self.fold.fold.unprojected(rows)
        return Projected.complete(self.scores(rows))  # a model sees no residual


class Fitted(Protocol):
    """A model for many values of k. A nested one serves k = 1 to the fold's rank."""

    def predict(self, rows: Array) -> Array:
        """Rows x ks."""


class FittedClassifier(Fitted, Protocol):
    def evidence(self, rows: Array) -> Iterator[Array]:
        """For each k, classes x rows: numbers that rank the rows by how likely the class is."""

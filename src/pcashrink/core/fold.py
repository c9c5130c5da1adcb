"""One fold: scaling and PCA fitted on its training rows, and on nothing else."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcashrink.arrays import Array, Computed, held
from pcashrink.core.dataset import Dataset
from pcashrink.core.fisher import Classes
from pcashrink.core.folds import Split
from pcashrink.core.linalg import span_coordinates
from pcashrink.core.moments import Moments, moments_of
from pcashrink.core.pca import PCA, decompose
from pcashrink.core.scaling import Scaler, draft_scaler


@dataclass(frozen=True)
class Fold:
    """`pca` applies to `X`: the data or, if that is wide, its scaled rows in their own span."""

    index: int
    split: Split
    X: Array
    pca: PCA
    parts: tuple[Moments, ...]  # of the training rows, by class
    varying: int  # columns, among the training rows

    @property
    def rank(self) -> int:
        return self.pca.rank

    @property
    def test(self) -> Array:
        return self.split.test

    @property
    def train(self) -> Array:
        return self.split.train(len(self.X))

    def scores(self, rows: Array | None = None, onto: Array | None = None) -> Computed:
        """Of these rows, or of all. The columns of `onto` map the scores further."""
        axes = None if onto is None else onto.T @ self.pca.components
        return self.pca.scores(self.X, rows, axes)

    def scaled(self, rows: Array) -> Computed:
        """These rows before the projection, up to a rotation."""
        return self.pca.scaler.scaled(self.X, rows)

    def classes(self) -> Classes:
        """Of the training scores. Without class labels, all rows are one class."""
        return Classes(Moments.joined(self.parts), self.pca)


@dataclass(frozen=True)
class Columns:
    """A fold without PCA: the user's own columns, with the training rows' medians in any gaps."""

    data: Dataset
    fold: Fold

    @cached_property
    def _imputer(self) -> Scaler:
        return draft_scaler(self.data.X, self.fold.train, "raw", "euclidean", self.data.gaps)

    def scores(self, rows: Array, onto: Array | None = None) -> Computed:
        assert onto is None
        return self._imputer.scaled(self.data.X, rows)

    def classes(self) -> Classes:
        data, fold = self.data, self.fold
        if fold.X is data.X and fold.pca.scaler.metric != "cosine":
            return Classes(Moments.joined(fold.parts), None)
        return Classes(moments_of(data.X, fold.train, self._imputer.imputed, data.labels), None)


def fit_fold(
    index: int,
    split: Split,
    data: Dataset,
    parts: tuple[Moments, ...],
    scaler: Scaler,
    threads: int,
    max_k: int | None,
) -> Fold:
    """From the moments of the training rows, and the scaler that they give."""
    X, varying = data.X, int(scaler.varies.sum())
    if X.shape[1] > len(X):
        X, parts, scaler = _rotated(split, data, scaler, threads)
    pca = decompose(Moments.joined(parts), scaler, threads, columns=data.X.shape[1])
    if pca.rank == 0:  # identical training rows: all that is left is one point
        pca = PCA(scaler, np.zeros((1, X.shape[1])), np.zeros(1), rank=1, residual_variance=0.0)
    return Fold(index, split, X, pca.first(max_k), parts, varying)


def _rotated(
    split: Split, data: Dataset, scaler: Scaler, threads: int
) -> tuple[Array, tuple[Moments, ...], Scaler]:
    """A rotation into the rows' own span changes no score, and spares the long loadings."""
    train, centred = split.train(len(data.X)), scaler.metric == "euclidean"
    rows = held(scaler.scaled(data.X), threads)
    rows[np.ix_(train, ~scaler.varies)] = 0.0
    # Centred training rows sum to zero. Without the first they are independent, as the fast
    # factor needs, and the first follows from the others.
    implied = train[:1] if centred else train[:0]
    rotated = span_coordinates(np.delete(rows, implied, axis=0), threads)
    rotated = np.insert(rotated, implied, 0.0, axis=0)
    rotated[implied] = -rotated[train].sum(axis=0)
    round_off = np.full(rotated.shape[1], np.sqrt(np.mean(scaler.round_off**2)))
    plain = replace(Scaler.identity(rotated.shape[1]), round_off=round_off)
    return rotated, (moments_of(rotated, train, plain.uncentred, data.labels),), plain

"""One fold: scaling and PCA fitted on its training rows, and on nothing else."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pcashrink.arrays import Array, Computed, Rows, held
from pcashrink.core.dataset import Dataset
from pcashrink.core.fisher import Classes
from pcashrink.core.folds import Split
from pcashrink.core.linalg import span_coordinates
from pcashrink.core.moments import Moments, moments_of
from pcashrink.core.pca import PCA, decompose
from pcashrink.core.projected import Projected
from pcashrink.core.scaling import Scaler, draft_scaler
from pcashrink.core.sparse.projected import SparseProjected
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.core.squat import is_squat
from pcashrink.sparse import Matrix, is_implicit


@dataclass(frozen=True)
class Fold:
    """`computed` has every component, unless the rows are implicit. `pca` lists `max_k` of them."""

    index: int
    split: Split
    data: Dataset
    computed: PCA
    varying: int  # columns, among the training rows
    max_k: int | None = None
    threads: int = 1
    parts: tuple[Moments, ...] = ()  # of the training rows, by class, unless scores are held
    rotated: Array | None = None  # a wide table's scaled rows, in their own span

    @cached_property
    def pca(self) -> PCA:
        return self.computed.first(self.max_k)

    @property
    def uncapped(self) -> "Fold":
        return self if self.pca is self.computed else replace(self, max_k=None)

    @cached_property
    def columns(self) -> Matrix:
        """The data or, for counts, what this fold's recipe makes of them."""
        return self.computed.preprocessed(self.data.X, self.threads)

    @property
    def X(self) -> Matrix:
        """What `pca` applies to."""
        return self.columns if self.rotated is None else self.rotated

    @property
    def rank(self) -> int:
        return self.pca.rank

    @property
    def test(self) -> Array:
        return self.split.test

    @property
    def train(self) -> Array:
        return self.split.train(len(self.data.X))

    def scores(self, rows: Array, onto: Array | None = None) -> Computed:
        """Of these rows. The columns of `onto` map the scores further."""
        if not self._holds_scores:
            axes = None if onto is None else onto.T @ self.pca.components
            return self.pca.scores(self.X, rows, axes)

        def read(block: slice | Array) -> Array:
            scores = self._held_scores[rows[block]]
            return np.asarray(scores if onto is None else scores @ onto)

        return Computed((len(rows), self.pca.n_components if onto is None else onto.shape[1]), read)

    def projected(self, rank: int) -> Projected:
        """All rows, which may span more than the training rows do."""
        projected = self.pca.project(self.X, rank)
        if not is_implicit(self.data.X):
            return projected
        return replace(projected, coordinates=self._held_scores)

    def unprojected(self, rows: Array) -> Projected:
        """These rows before the projection, up to a rotation."""
        if not is_implicit(self.X):
            return Projected(self.pca.scaler.scaled(self.X, rows), 0, self.rank)
        scaled = ScaledSparse.of(self.X, self.pca.scaler, rows, self.threads)
        return SparseProjected(np.empty((len(rows), 0)), 0, self.rank, scaled)

    @cached_property
    def classes(self) -> Classes:
        """Of the training scores. Without class labels, all rows are one class."""
        if self._holds_scores:
            return classes_of_scores(self._held_scores, self.train, self.data.labels, self.threads)
        return Classes(Moments.joined(self.parts), self.pca)

    @property
    def _holds_scores(self) -> bool:
        """A sparse product, or one with many columns, costs too much to repeat for each model."""
        return is_implicit(self.data.X) or is_squat(*self.data.X.shape)

    @cached_property
    def _held_scores(self) -> Array:
        return self.pca.transform(self.X, self.threads)


def classes_of_scores(scores: Rows, rows: Array, labels: Array | None, threads: int) -> Classes:
    return Classes(moments_of(scores, rows, np.array, labels, threads), None)


@dataclass(frozen=True)
class Columns:
    """A fold without PCA: the user's own columns, with the training rows' medians in any gaps."""

    fold: Fold

    @cached_property
    def _imputer(self) -> Scaler:
        fold = self.fold
        return draft_scaler(fold.columns, fold.train, "raw", "euclidean", fold.data.gaps)

    def scores(self, rows: Array, onto: Array | None = None) -> Computed:
        assert onto is None
        return self._imputer.scaled(self.fold.columns, rows)

    @property
    def classes(self) -> Classes:
        fold, convert = self.fold, self._imputer.imputed
        if fold.parts and fold.rotated is None and fold.pca.scaler.metric != "cosine":
            return Classes(Moments.joined(fold.parts), None)
        return Classes(moments_of(fold.columns, fold.train, convert, fold.data.labels), None)


@dataclass(frozen=True)
class SparseColumns:
    """The same for implicit rows, which are `scaled` as PCA had them, or else left as they are."""

    fold: Fold
    scaled: bool

    def rows(self, rows: Array) -> ScaledSparse:
        X = self.fold.X
        assert is_implicit(X)
        scaler = self.fold.pca.scaler if self.scaled else Scaler.identity(X.shape[1])
        return ScaledSparse.of(X, scaler, rows, self.fold.threads)


def fit_fold(
    index: int,
    split: Split,
    data: Dataset,
    X: Matrix,
    parts: tuple[Moments, ...],
    scaler: Scaler,
    threads: int,
) -> Fold:
    """From the moments of the training rows of `X`, and the scaler that they give."""
    rotated, varying = None, int(scaler.varies.sum())
    if X.shape[1] > len(X):
        rotated, parts, scaler = _rotated(split, X, data.labels, scaler, threads)
    pca = decompose(Moments.joined(parts), scaler, threads, columns=X.shape[1])
    parts = () if is_squat(*data.X.shape) else parts
    return Fold(index, split, data, pca, varying, parts=parts, rotated=rotated)


def _rotated(
    split: Split, X: Matrix, labels: Array | None, scaler: Scaler, threads: int
) -> tuple[Array, tuple[Moments, ...], Scaler]:
    """A rotation into the rows' own span changes no score, and spares the long loadings."""
    train, centred = split.train(len(X)), scaler.metric == "euclidean"
    rows = held(scaler.scaled(X), threads)
    rows[np.ix_(train, ~scaler.varies)] = 0.0
    # Centred training rows sum to zero. Without the first they are independent, as the fast
    # factor needs, and the first follows from the others.
    implied = train[:1] if centred else train[:0]
    rotated = span_coordinates(np.delete(rows, implied, axis=0), threads)
    rotated = np.insert(rotated, implied, 0.0, axis=0)
    rotated[implied] = -rotated[train].sum(axis=0)
    round_off = np.full(rotated.shape[1], np.sqrt(np.mean(scaler.round_off**2)))
    plain = replace(Scaler.identity(rotated.shape[1]), round_off=round_off)
    return rotated, (moments_of(rotated, train, plain.uncentred, labels),), plain

"""The one object under the workflow, the library and `BudgetPCA`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pcashrink.arrays import Array, at_components, held
from pcashrink.config.settings import Scaling, Scoring, Settings
from pcashrink.core.calibration import LONE_COLUMN_VARIANCE
from pcashrink.core.dataset import Dataset
from pcashrink.core.fitting import cap_on_k, fit_projection, preprocess
from pcashrink.core.fold import Fold, fit_fold
from pcashrink.core.folds import (
    Split,
    assign_folds,
    assign_stretches,
    splits_of,
    with_gap,
    without_offspring,
)
from pcashrink.core.moments import Moments, moments_of, precision_of
from pcashrink.core.pca import PCA, fit_to_rows
from pcashrink.core.projected import Projected
from pcashrink.core.scaling import (
    Scaler,
    draft_scaler,
    finish_scaler,
    is_fitted_before_moments,
)
from pcashrink.core.scoring import default_scoring
from pcashrink.errors import InputError
from pcashrink.sparse import Matrix, SparseRows, is_implicit

MOST_HELD_CELLS = 2**27  # of scores, or of all the folds' fits: a gigabyte
QUICK_COLUMNS = 128  # scores of so few are soon computed again, and get half of that
FEWEST_HELD_CELLS = 2**22  # of sparse tiles' scores, which otherwise get the room of the matrix


class Folds:
    """The splits of a table, and the moments of their held-out rows. Scalings share both."""

    def __init__(self, data: Dataset, settings: Settings, given: Sequence[Split] = ()) -> None:
        self.data, self.settings, self.given = data, settings, list(given)
        self._moments: dict[int, Moments] = {}

    @cached_property
    def assigned(self) -> Array:
        data, cv = self.data, self.settings.cv
        if data.position is not None:
            return assign_stretches(data.position, cv.folds, cv.repeats)
        rows, seed = len(data.X), self.settings.seed
        return assign_folds(rows, data.labels, data.groups, cv.folds, cv.repeats, seed)

    @cached_property
    def splits(self) -> list[Split]:
        data, splits = self.data, self.given or splits_of(self.assigned)
        if data.position is not None and not self.given:
            splits = [with_gap(split, data.position) for split in splits]
        if data.parents is not None:
            splits = [without_offspring(split, data.parents) for split in splits]
        return splits

    @property
    def train_on_all_others(self) -> bool:
        return not self.given and all(split.given_train is None for split in self.splits)

    @property
    def first_repeat(self) -> list[int]:
        return [index for index, split in enumerate(self.splits) if split.repeat == 0]

    @property
    def every_repeat(self) -> list[int]:
        return list(range(len(self.splits)))

    def held_out(self, index: int, scaler: Scaler, threads: int) -> Moments:
        if index not in self._moments:
            X, rows, labels = self.data.X, self.splits[index].test, self.data.labels
            self._moments[index] = moments_of(X, rows, scaler.uncentred, labels, threads)
        return self._moments[index]

    def others(self, index: int) -> list[int]:
        """The other folds of this fold's repeat, which make up its training rows."""
        repeat = self.splits[index].repeat
        return [i for i, each in enumerate(self.splits) if each.repeat == repeat and i != index]


class Analysis:
    """Data and settings under one scaling. It owns the folds, and fits each projection once.

    `folds` and `projection` take what another scaling, or an earlier job, has worked out.
    `computed` has every component, unless the rows are implicit. `projection` lists `max_k`.
    """

    def __init__(
        self,
        data: Dataset,
        settings: Settings,
        scaling: Scaling = "raw",
        threads: int = 1,
        *,
        folds: Folds | None = None,
        projection: PCA | None = None,
        max_k: int | None = None,
    ) -> None:
        self.data, self.settings, self.scaling, self.threads = data, settings, scaling, threads
        self.folds, self.max_k = folds or Folds(data, settings), cap_on_k(data, max_k)
        self.computed = projection or fit_projection(
            data, scaling, settings.metric, threads, self.max_k
        )
        self.projection = self.computed.first(self.max_k)
        self._fitted: dict[int, Fold] = {}

    @cached_property
    def X(self) -> Matrix:
        """What the projection applies to."""
        return self.projection.preprocessed(self.data.X, self.threads)

    @property
    def is_capped(self) -> bool:
        """Whether the list stops short of the rank."""
        return not self.projection.is_complete

    @property
    def rows(self) -> int:
        return len(self.data.X)

    @property
    def rank(self) -> int:
        """In how many directions the rows vary, however few components are listed."""
        return self.projection.rank

    @property
    def n_components(self) -> int:
        return self.projection.n_components

    @property
    def ks(self) -> Array:
        return np.arange(1, self.n_components + 1)

    @property
    def baseline_k(self) -> int:
        """The k that stands for no reduction, against which a goal or a model is judged."""
        return self.rank

    @property
    def columns_k(self) -> int:
        """The place of the user's own columns among the ks: just beyond all components."""
        return self.baseline_k + 1

    @property
    def by_inner_product(self) -> bool:
        """How neighbours are searched. Shrinkage and the models always go by distance."""
        return self.settings.metric != "euclidean"

    @cached_property
    def scoring(self) -> Scoring:
        if self.data.labels is None:
            return "r2"
        if self.settings.scoring == "r2":
            raise InputError(
                "`scoring` is r2, but the target holds classes; set `target_is: continuous`, or "
                "choose another `scoring`"
            )
        return self.settings.scoring or default_scoring(self.data.labels)

    @cached_property
    def most_testable(self) -> int:
        """The largest listed k that discards something in every fold of the first repeat."""
        ranks = (self.fold(index).rank for index in self.folds.first_repeat)
        return min(min(self.baseline_k, *ranks) - 1, self.n_components)

    @cached_property
    def projected(self) -> Projected:
        """Of all rows: held or, if they would be large, computed when they are read."""
        X, projected = self.X, self.projection.project(self.X)
        room = MOST_HELD_CELLS // (2 if X.shape[1] <= QUICK_COLUMNS else 1)
        if isinstance(X, SparseRows) and not X.implicit:
            room = min(room, max(FEWEST_HELD_CELLS, X.matrix.nnz))
        if self.rows * projected.coordinates.shape[1] > room and not is_implicit(X):
            return projected
        return replace(projected, coordinates=held(projected.coordinates, self.threads))

    def fold(self, index: int) -> Fold:
        """A new object each time, so that the rows and scores that it holds go with it."""
        fold = self._fitted.get(index) or self._fit(index)
        own_rows = [] if self._shares_moments else [part.factor for part in fold.parts]
        own_rows += [] if fold.rotated is None else [fold.rotated]
        cells = sum(each.size for each in (fold.computed.components, *own_rows))
        is_first = fold.split.repeat == 0  # which most measures need
        if (
            cells * len(self.folds.first_repeat if is_first else self.folds.splits)
            <= MOST_HELD_CELLS
        ):
            self._fitted[index] = fold
        return replace(fold)

    def matching_ks(self, fold: Fold) -> Array:
        """For each k, the k of this fold that keeps as much.

        A rare level may be absent from a fold's training rows. Standardized, it gives the whole
        table one more component, of variance near 1, which pushes all the smaller ones back.
        """
        varying = int(self.projection.scaler.varies.sum())
        absent = varying - fold.varying if self.scaling == "standardized" else 0
        may_be_one = np.cumsum(self.projection.eigenvalues < LONE_COLUMN_VARIANCE)
        pushed = np.clip(absent, 0, may_be_one)
        return np.asarray(np.clip(self.ks - pushed, 1, fold.pca.n_components))

    def typical_matching_ks(self, ks: Array) -> Array:
        """The same for a typical fold, which is what a model's pooled score stands for."""
        return np.where(ks > self.n_components, ks, at_components(self._typical_matches, ks))

    @cached_property
    def _typical_matches(self) -> Array:
        by_fold = [self.matching_ks(self.fold(index)) for index in self.folds.first_repeat]
        return np.asarray(np.mean(by_fold, axis=0), dtype=int)

    def held_out_moments(self, fold: Fold) -> Moments:
        if self._shares_moments:
            return self.folds.held_out(fold.index, fold.pca.scaler, self.threads)
        return fold.pca.scaler.moments(fold.X, fold.test, self.threads)

    @property
    def _shares_moments(self) -> bool:
        """Whether a fold's training rows can be put together from the other folds' moments."""
        data, wide = self.data, self.data.X.shape[1] > self.rows
        fitted_first = is_fitted_before_moments(self.scaling, self.settings.metric, data.gaps)
        return self.folds.train_on_all_others and not (wide or fitted_first or data.counts)

    def _fit(self, index: int) -> Fold:
        data, split, threads = self.data, self.folds.splits[index], self.threads
        train, metric = split.train(self.rows), self.settings.metric
        X, recipe, scaling = preprocess(data, train, self.scaling, threads)
        if is_implicit(X):
            pca = fit_to_rows(X, train, scaling, metric, threads, data.gaps, self.max_k)
            fold = Fold(index, split, data, pca, varying=int(pca.scaler.varies.sum()))
        else:
            draft = draft_scaler(X, train, scaling, metric, data.gaps, threads)
            if self._shares_moments:
                others = self.folds.others(index)
                parts = tuple(self.folds.held_out(other, draft, threads) for other in others)
            else:
                parts = (moments_of(X, train, draft.uncentred, data.labels, threads),)
            scaler = finish_scaler(draft, Moments.joined(parts), scaling, precision_of(X))
            fold = fit_fold(index, split, data, X, parts, scaler, threads)
        pca = fold.computed
        if pca.rank == 0:  # identical training rows: all that is left is one point
            nothing = np.zeros((1, pca.components.shape[1]))
            pca = PCA(pca.scaler, nothing, np.zeros(1), rank=1, residual_variance=0.0)
        return replace(
            fold, computed=replace(pca, recipe=recipe), max_k=self.max_k, threads=threads
        )

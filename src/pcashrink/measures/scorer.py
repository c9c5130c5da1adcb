"""Fits a model in a fold, and sums up its predictions of the held-out rows."""

from collections.abc import Sequence
from functools import cached_property
from pkgutil import resolve_name

import numpy as np

from pcashrink.arrays import Array, at_components, compact_counts, sample_rows, sums_by
from pcashrink.config.catalog import Model
from pcashrink.core.analysis import Analysis
from pcashrink.core.fold import Columns, Fold, SparseColumns
from pcashrink.core.folds import Split, resampling_units
from pcashrink.core.measure import Part
from pcashrink.core.tails import extreme_share
from pcashrink.errors import InputError
from pcashrink.kernels.work import query_rows
from pcashrink.measures.roc import placements
from pcashrink.measures.tally import Tally
from pcashrink.models.fitted import FittedClassifier, Training
from pcashrink.models.kernels import count_hits
from pcashrink.sparse import is_implicit

FEWEST_SCORED = 1_000  # a hit or a miss says less than a query's recall, so more rows are needed
FEWEST_OF_A_CLASS = 20  # in a sample, to see whether the class is lost
MOST_CELLS = 50_000


class Scorer:
    """Scores models on the folds of an analysis that has a target.

    With `ranks`, it tallies for ROC AUC whatever the analysis's score is.
    """

    def __init__(self, analysis: Analysis, exact: bool, ranks: bool = False) -> None:
        assert analysis.data.y is not None
        self.analysis, self.exact, self.y = analysis, exact, analysis.data.y
        self.ranks = ranks or analysis.scoring == "roc_auc"
        labels = analysis.data.labels
        self.labels = np.zeros(analysis.rows, dtype=np.int64) if labels is None else labels
        self._nested: dict[tuple[int, str], Part] = {}

    def on_fold(self, fold: Fold, model: Model, ks: Array, onto: Array | None = None) -> Part:
        """Sums for the cells that the fold holds. `onto` maps the scores to another projection."""
        if onto is not None or not model.nested:
            return self._predict(fold, model, ks, onto)
        if (key := (fold.index, model.name)) not in self._nested:
            self._nested[key] = self._predict(fold, model, ks, None)
        return self._nested[key]

    def add_up(self, model: Model, ks: Array, folds: Sequence[int], parts: Sequence[Part]) -> Tally:
        """From `on_fold` for each of these folds."""
        cell_of, (label, unit, top_up) = self._cells
        splits = [self.analysis.folds.splits[index] for index in folds]
        totals = {name: np.zeros((len(label), len(ks))) for part in parts for name in part}
        times, ranked = np.zeros((2, self.analysis.rows), dtype=np.int32)
        for split, part in zip(splits, parts, strict=True):
            rows = self._predicted_rows(split, model)
            times += np.bincount(rows, minlength=len(times))
            if "placements" in part:
                ranked += np.bincount(rows, minlength=len(times))
            present = np.bincount(cell_of[rows], minlength=len(label)) > 0
            for name, sums in part.items():
                totals[name][present] += sums
        if "unfit" in totals:  # a k at which any fold's fit failed is ruled out
            fitted = ~totals.pop("unfit").any(axis=0)
            ks, totals = ks[fitted], {name: sums[:, fitted] for name, sums in totals.items()}
        if self.ranks and not ranked.any():  # each fold holds one class
            halves = np.outer(np.bincount(cell_of, times, len(label)) / 2, np.ones(len(ks)))
            ranked, totals = times, totals | {"placements": halves, "influences": 0 * halves}
        counted = times * ~self._top_up if model.quadratic else times
        spread = None
        if self.analysis.data.continuous:
            squares = (self.y - np.average(self.y, weights=counted)) ** 2
            spread = np.bincount(cell_of, counted * squares, len(label))
        # Real rows stand in for the synthetic ones of their class, which are easier to predict.
        real_rows = np.bincount(self.labels, self.analysis.data.is_real)
        weight = np.bincount(self.labels)[label] / real_rows[label].clip(min=1)
        totals["sums"] *= weight[:, None]
        if spread is None and np.all(weight == 1):  # counts of hits, in an eighth of the room
            totals["sums"] = compact_counts(totals["sums"])
        every_row = not model.quadratic or self._sampled.all()
        largest_training = max(len(split.train(self.analysis.rows)) for split in splits)
        return Tally(
            ks=ks,
            label=label,
            unit=unit,
            counted=~(top_up.astype(bool) & model.quadratic),
            predictions=weight * np.bincount(cell_of, times, len(label)),
            scored_rows=int(np.count_nonzero(counted)),
            scored_groups=self._equal_groups(counted > 0),
            complete=bool(every_row and largest_training <= self._most_training_rows(model)),
            is_series=self.analysis.data.time is not None,
            extreme_share=0.0 if spread is None else self._extreme_share,
            spread=spread,
            ranked=np.bincount(cell_of, ranked, len(label)) if ranked.any() else None,
            **totals,
        )

    def _predict(self, fold: Fold, model: Model, ks: Array, onto: Array | None) -> Part:
        if len(rows := self._predicted_rows(fold.split, model)) == 0:
            return {}
        fitted = self._fit(fold, model, ks, onto)
        present, cells = np.unique(self._cells[0][rows], return_inverse=True)
        predicted = fitted.predict(rows)
        if self.analysis.data.continuous:
            part = {"sums": sums_by(cells, (predicted - self.y[rows, None]) ** 2, len(present))}
        else:
            hits = count_hits(predicted, self.y[rows], cells, len(present))
            part = {"sums": compact_counts(hits)}
            if self.ranks and onto is None:
                counted = ~(self._top_up[rows] & model.quadratic)
                part |= _ranked(fitted, rows, self.y[rows], counted, cells)
        if (unfit := getattr(fitted, "unfit", None)) is not None:
            part["unfit"] = np.tile(unfit, (len(present), 1))
        # A fold whose rank is below k uses the components that it has.
        return {name: at_components(s, ks) if model.nested else s for name, s in part.items()}

    def _fit(self, fold: Fold, model: Model, ks: Array, onto: Array | None) -> FittedClassifier:
        seed, train = self.analysis.settings.seed, fold.train
        train = train[sample_rows(len(train), self._most_training_rows(model), seed)]
        training = Training(_view(fold, model), train, self.y, self.analysis.threads, onto)
        if model.nested:
            source = model.on_sparse if isinstance(training.fold, SparseColumns) else model.source
            fitted: FittedClassifier = resolve_name(source)(training)
            return fitted
        return self._refit(training, model, ks)

    def _refit(self, training: Training, model: Model, ks: Array) -> FittedClassifier:
        # Imported here because scikit-learn takes longer to load than a small table takes to run.
        from pcashrink.models.refitted import (
            Refitted,
            estimator_of,
            for_sparse_rows,
            ranks_rows,
            screened,
        )

        data, settings = self.analysis.data, self.analysis.settings
        estimator = estimator_of(model, settings.seed, data.continuous)
        if settings.scoring == "roc_auc" and not (data.continuous or ranks_rows(estimator)):
            raise InputError(
                f"{model.label} has neither predict_proba nor decision_function, so it has no "
                "ROC AUC; choose another `scoring`"
            )
        share = (model.most_columns or np.inf) / len(self.analysis.projection.scaler.mean)
        if isinstance(training.fold, SparseColumns):
            estimator = for_sparse_rows(model, estimator, min(1, share), data.continuous)
        elif model.on_columns and share < 1 and not self.exact:
            estimator = screened(estimator, share, data.continuous)
        names = np.asarray(data.classes) if len(data.classes) else np.arange(self.labels.max() + 1)
        own_labels = names if model.estimator is not None else np.arange(len(names))
        labels = None if data.continuous else own_labels
        return Refitted(estimator, training, ks, self.analysis.n_components, labels)

    def _most_training_rows(self, model: Model) -> int:
        return self.analysis.rows if self.exact or not model.most_rows else model.most_rows

    def _predicted_rows(self, split: Split, model: Model) -> Array:
        rows = split.test[self.analysis.data.is_real[split.test]]
        return np.asarray(
            rows[self._sampled[rows] | self._top_up[rows]] if model.quadratic else rows
        )

    def _equal_groups(self, scored: Array) -> float:
        groups = self.analysis.data.units
        sizes = scored if groups is None else np.bincount(groups[scored])
        return float(np.sum(sizes) ** 2 / np.sum(np.square(sizes, dtype=float)))

    @cached_property
    def _extreme_share(self) -> float:
        return extreme_share(self.analysis.X)

    @cached_property
    def _sampled(self) -> Array:
        """The rows that a quadratic model predicts when they are held out."""
        rows, rank, seed = self.analysis.rows, self.analysis.rank, self.analysis.settings.seed
        sampled = np.zeros(rows, dtype=bool)
        sampled[query_rows(rows, rank, self.exact, seed, FEWEST_SCORED)] = True
        return sampled

    @cached_property
    def _top_up(self) -> Array:
        """Further rows of the classes that the sample all but misses. No score counts them."""
        top_up = np.zeros(self.analysis.rows, dtype=bool)
        lacking = FEWEST_OF_A_CLASS - np.bincount(self.labels, self._sampled).astype(int)
        for label in np.flatnonzero(lacking > 0):
            others = np.flatnonzero((self.labels == label) & ~self._sampled)
            chosen = sample_rows(len(others), lacking[label], self.analysis.settings.seed)
            top_up[others[chosen]] = True
        return top_up

    @cached_property
    def _cells(self) -> tuple[Array, tuple[Array, ...]]:
        """Each row's cell; and each cell's label, its unit, and whether it is a top-up."""
        data, classes = self.analysis.data, self.labels.max() + 1
        most = max(100, MOST_CELLS // classes)
        units = resampling_units(len(data.X), data.units, self.analysis.settings.seed, most)
        shape = classes, units.max() + 1, 2
        codes = np.ravel_multi_index((self.labels, units, self._top_up), shape)
        present = np.bincount(codes) > 0
        cell_of_code = np.cumsum(present) - 1
        return cell_of_code[codes], np.unravel_index(np.flatnonzero(present), shape)


def _view(fold: Fold, model: Model) -> Fold | Columns | SparseColumns:
    """The rows as a model sees them. If it feels no rotation, all components are the columns."""
    if not model.on_columns:
        return fold
    if is_implicit(fold.data.X):
        return SparseColumns(fold, scaled=not model.feels_rotation)
    return Columns(fold) if model.feels_rotation else fold.uncapped


def _ranked(
    fitted: FittedClassifier, rows: Array, labels: Array, counted: Array, cells: Array
) -> Part:
    """The sums for ROC AUC. A fold that holds one class ranks nothing, and takes no part."""
    size, labels, cells = cells.max() + 1, labels[counted], cells[counted]
    if len(present := np.unique(labels)) < 2:
        return {}
    kept = slice(None) if counted.all() else counted
    by_k = (placements(evidence[:, kept], labels, present) for evidence in fitted.evidence(rows))
    sums = np.array([[np.bincount(cells, each, size) for each in both] for both in by_k])
    return {"placements": sums[:, 0].T, "influences": sums[:, 1].T}

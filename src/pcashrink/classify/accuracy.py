"""Cross-validated accuracy for every k, kept as integer counts so that parts add up exactly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, at_components, sample_rows, thinning_grid
from pcashrink.classify.folds import Split, resampling_units
from pcashrink.classify.kernels import count_by
from pcashrink.classify.nested import NESTED
from pcashrink.classify.refitted import SVM_TRAINING_ROWS, make_estimator, refit
from pcashrink.classify.tally import Tally
from pcashrink.geometry.work import query_rows
from pcashrink.parallel import with_progress
from pcashrink.projection.pca import ProjectedSplit, project_split

QUADRATIC = ("knn", "svm")
FEWEST_SCORED = 1_000  # a hit or a miss says less than a query's recall, so more rows are needed
ACCURACY_COLUMNS = ["k", "scored_rows", "accuracy", "accuracy_se", "balanced_accuracy", "exact"]


@dataclass(frozen=True)
class Scorer:
    """Scores classifiers on splits of one labelled table. `y` holds class codes from 0."""

    y: Array
    rank: int
    groups: Array | None = None
    exact: bool = False
    seed: int = 0
    threads: int = 1
    names: Array | None = None  # of the classes, sorted, for an estimator that refers to them

    @cached_property
    def units(self) -> Array:
        return resampling_units(len(self.y), self.groups, self.seed)

    @cached_property
    def queried(self) -> Array:
        """The rows that a quadratic classifier predicts when they are held out."""
        mask = np.zeros(len(self.y), dtype=bool)
        mask[query_rows(len(self.y), self.rank, self.exact, self.seed, FEWEST_SCORED)] = True
        return mask

    def score(self, classifier: Any, split: Split, train: Array, test: Array) -> Tally:
        """Count one classifier's hits on a split, given the coordinates of its two parts."""
        name = classifier if isinstance(classifier, str) else None
        labels, rows = self.y[split[0]], split[1]
        if name in QUADRATIC:
            test, rows = test[self.queried[rows]], rows[self.queried[rows]]
        complete = len(rows) == len(split[1])
        if name == "svm" and len(train) > SVM_TRAINING_ROWS and not self.exact:
            taken = sample_rows(len(train), SVM_TRAINING_ROWS, self.seed)
            train, labels, complete = train[taken], labels[taken], False
        ks = np.arange(1, self.rank + 1) if name in NESTED else thinning_grid(self.rank)
        if len(rows) == 0:
            predicted: Array = np.empty((0, len(ks)))
        elif name in NESTED:
            predicted = at_components(NESTED[name](train, labels, test, self.threads), ks)
        else:
            estimator = make_estimator(name, self.seed) if name else classifier
            names = np.arange(self.y.max() + 1) if self.names is None else self.names
            named = refit(estimator, train, names[labels], test, ks, self.threads)
            predicted = np.searchsorted(names, named)
        # The last column counts every prediction, and so gives the denominators.
        hits = np.ones((len(rows), len(ks) + 1), dtype=np.uint8)
        hits[:, :-1] = predicted == self.y[rows, None]
        scored = np.zeros(len(self.y), dtype=bool)
        scored[rows] = True
        return Tally(
            ks=ks,
            by_unit=count_by(hits, self.units[rows], self.units.max() + 1),
            by_class=count_by(hits, self.y[rows], self.y.max() + 1),
            scored=scored,
            complete=np.array(complete),
        )

    def score_all(
        self, classifiers: Mapping[str, Any], split: Split, projected: ProjectedSplit
    ) -> dict[str, Tally]:
        train, test = projected.train[:, : self.rank], projected.test[:, : self.rank]
        return {name: self.score(each, split, train, test) for name, each in classifiers.items()}


def cross_validate(
    X: Array,
    scorer: Scorer,
    splits: Sequence[Split],
    classifiers: Mapping[str, Any],
    scaling: str,
    metric: str,
) -> dict[str, Tally]:
    """Fit scaling, PCA and each classifier inside every split, and add up the hits."""
    tallies: dict[str, Tally] = {}
    for split in with_progress(splits, [1] * len(splits), f"{scaling} folds"):
        projected = project_split(X, *split, scaling, metric, scorer.threads)
        add_tallies(tallies, scorer.score_all(classifiers, split, projected))
        del projected  # or it would still be held while the next one is made
    return tallies


def add_tallies(totals: dict[str, Tally], more: Mapping[str, Tally]) -> None:
    for name, tally in more.items():
        totals[name] = totals[name] + tally if name in totals else tally


def accuracy_table(tally: Tally) -> pd.DataFrame:
    """The columns of accuracy.csv, for one classifier."""
    columns = (
        tally.ks,
        int(tally.scored.sum()),
        tally.accuracy,
        tally.standard_error,
        tally.balanced_accuracy,
        bool(tally.complete),
    )
    return pd.DataFrame(dict(zip(ACCURACY_COLUMNS, columns, strict=True)))

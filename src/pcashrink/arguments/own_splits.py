"""A caller's `cv`, as in scikit-learn: a number of unshuffled folds, a splitter, or splits."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from pcashrink.arrays import Array
from pcashrink.core.dataset import Dataset
from pcashrink.core.folds import Split, given_splits
from pcashrink.errors import InputError, listing


class Splitter(Protocol):
    def split(
        self, X: Array, y: Array | None, groups: Array | None
    ) -> Iterable[tuple[Array, Array]]: ...


CrossValidator = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]] | None


def is_count(cv: CrossValidator) -> bool:
    return isinstance(cv, int | np.integer)


def as_splits(cv: CrossValidator, dataset: Dataset) -> list[Split]:
    from sklearn.model_selection import GroupKFold, PredefinedSplit, StratifiedGroupKFold, check_cv

    stratified, rows = dataset.labels is not None, np.arange(len(dataset.X))
    lists_rows = isinstance(cv, PredefinedSplit | Iterable)
    if lists_rows and not np.array_equal(dataset.rows, rows):
        raise InputError(
            "cv lists rows by number, and some rows were dropped; drop them first, or set "
            "`missing` to median"
        )
    try:
        if dataset.groups is not None and is_count(cv):
            cv = (StratifiedGroupKFold if stratified else GroupKFold)(cv)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")  # named below
            splitter = check_cv(cv, dataset.y, classifier=stratified)
            pairs = splitter.split(
                getattr(dataset.X, "matrix", dataset.X), dataset.y, dataset.groups
            )
            splits = given_splits(((rows[a], rows[b]) for a, b in pairs), len(rows))
    except (ValueError, IndexError) as error:
        raise InputError(f"cv cannot split these rows: {error}") from None
    if not splits or not all(len(s.test) and len(s.train(len(rows))) for s in splits):
        raise InputError("cv gives no split, or one with an empty part; give it more rows")
    for fault in _faults(splits, dataset):
        warnings.warn(fault, stacklevel=3)
    return splits


def _faults(splits: Sequence[Split], dataset: Dataset) -> Iterable[str]:
    trains = [split.train(len(dataset.X)) for split in splits]
    if (labels := dataset.labels) is not None:
        counts = [np.bincount(labels[train], minlength=len(dataset.classes)) for train in trains]
        if len(absent := np.asarray(dataset.classes)[np.min(counts, axis=0) == 0]):
            yield f"classes {listing(absent)} are absent from a training fold"
    if (groups := dataset.groups) is not None:
        parts = zip(trains, splits, strict=True)
        if any(np.isin(groups[split.test], groups[train]).any() for train, split in parts):
            yield (
                "cv puts rows of one group on both sides of a split, which flatters the score; "
                "pass a number of folds, or a splitter such as GroupKFold"
            )

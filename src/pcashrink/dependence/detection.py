"""Settles which rows of a dataset may be parted by a fold, and notes what was found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions
from pcashrink.core.dataset import Dataset
from pcashrink.dependence.copies import are_together, count_copies, first_copies, group_copies
from pcashrink.dependence.links import joined
from pcashrink.dependence.near_copies import FEWEST_ROWS, near_copies_of
from pcashrink.dependence.neighborhoods import Probe
from pcashrink.dependence.series import is_series
from pcashrink.dependence.synthetic import parents_of
from pcashrink.sequences import count_changes, is_monotonic
from pcashrink.sparse import SparseRows, is_implicit

Dates = Mapping[str, Sequence[Array]]  # by column, each way to read it as numbers
FEWEST_DATES = 20  # a file in the order of so many is a log
SKETCH_COLUMNS, SKETCH_CELLS = (8, 64), 2**24
FILE_ORDER = "in the order in which they come"


def with_dependence(data: Dataset, options: ReadOptions, dates: Dates) -> Dataset:
    """`data.groups` are the subjects, if those are known. They say what a new row is."""
    if is_implicit(data.X):
        sketched = replace(
            data, X=_sketch(data.X, for_neighbors=not data.cells and data.y is not None)
        )
        return replace(with_dependence(sketched, options, dates), X=data.X)
    # Cells are caught one by one and in no order, however their file is sorted.
    first, is_open = first_copies(data.X), data.groups is None and not data.cells
    data = _with_copies(data, first, options.duplicates)
    seeks_copies = is_open and options.duplicates in ("auto", "together")
    is_collection = options.metric != "euclidean" and data.y is None
    seeks_order = is_open and options.order == "auto" and not is_collection

    y, real, near = data.y, np.flatnonzero(first == np.arange(len(first))), None
    if y is not None and (seeks_copies or seeks_order) and len(real) >= FEWEST_ROWS:
        probe = Probe.of(data.X, real)
        if seeks_copies and (parents := parents_of(probe, y)) is not None:
            data = _with_synthetic_rows(data, parents[first])
            real = real[parents[real, 0] == real]
            probe = Probe.of(data.X, real)
        near = near_copies_of(probe, y)

    if options.order == "time":
        name, time = next(_ways_to_order(dates), (FILE_ORDER, np.arange(len(data.X))))
        data = _as_series(data, name, time)
    elif seeks_order:
        data = _with_order(data, real, near.groups if near else np.arange(len(real)), dates)

    if near is None or not seeks_copies or options.repeated_ids == "ignore":
        return data
    # In a series the next row is near too, so only copies that stand apart count.
    is_the_series = data.time is not None and not near.stand_apart
    return data if is_the_series else _with_near_copies(data, first, real, near.groups)


def _sketch(X: SparseRows, for_neighbors: bool) -> Array:
    """A random projection, in which copies stay equal, near rows near, and lines straight."""
    width = (
        np.clip(SKETCH_CELLS // X.shape[1], *SKETCH_COLUMNS) if for_neighbors else SKETCH_COLUMNS[0]
    )
    axes = np.random.default_rng(0).normal(size=(X.shape[1], width))
    return np.vstack([X.matrix[block] @ axes for block in X.blocks()])


def _noted(data: Dataset, note: str) -> Dataset:
    return replace(data, notes=[*data.notes, note])


def _with_copies(data: Dataset, first: Array, duplicates: str) -> Dataset:
    if (count := count_copies(first)) == 0:
        return data
    groups = group_copies(data.X, first, data.y, data.groups, duplicates)
    if groups is not data.groups or are_together(first, groups):
        fate = "and the copies of a row stay in one fold"
    else:
        fate = "and may fall in different folds, which `duplicates: together` prevents"
    note = f"Duplicate rows: {count:,}. They are kept, {fate}."
    return _noted(replace(data, groups=groups, duplicate_rows=count), note)


def _with_synthetic_rows(data: Dataset, parents: Array) -> Dataset:
    data = replace(data, groups=joined(data.groups, parents[:, 0]), parents=parents)
    return _noted(
        data,
        f"Synthetic rows: {data.synthetic_rows:,} lie between two real rows, as SMOTE makes them. "
        "Such near copies share a fold with the nearer, and only real rows are scored. "
        "`duplicates: exact` turns this off.",
    )


def _with_near_copies(data: Dataset, first: Array, rows: Array, near: Array) -> Dataset:
    _, firsts = np.unique(near, return_index=True)
    partners = first.copy()
    partners[rows] = rows[firsts[near]]
    count = len(rows) - len(firsts)
    return _noted(
        replace(data, groups=joined(data.groups, partners), near_copies=count),
        f"Near copies: {count:,} rows nearly repeat another, as readings of one subject do. They "
        "share a fold. `groups` names the subjects, and `duplicates: exact` turns this off.",
    )


def _with_order(data: Dataset, rows: Array, subjects: Array, dates: Dates) -> Dataset:
    """`rows` that are near copies share their `subjects`. Their likeness is no sign of a series."""

    def drifts_along(*keys: Array) -> bool:
        order = np.lexsort(keys)
        return is_series(data.X, data.y, rows[order], subjects[order])

    for name, time in _ways_to_order(dates):
        own = pd.Series(time[rows])
        is_log = is_monotonic(time[rows]) and own.nunique() >= FEWEST_DATES
        place_in_date = own.groupby(own).cumcount().to_numpy()  # several series may take turns
        if is_log or drifts_along(time[rows]) or drifts_along(time[rows], place_in_date):
            return _as_series(data, name, time)
    if not drifts_along(rows):
        return data
    places, labels = np.arange(len(data.X)), data.labels
    if labels is not None and count_changes(labels[rows]) <= 2 * labels.max() + 1:
        # The classes were recorded in turn, so a stretch of the whole would take one away.
        return _as_series(data, "in their order within each class", places, within=labels)
    return _as_series(data, FILE_ORDER, places)


def _ways_to_order(dates: Dates) -> Iterator[tuple[str, Array]]:
    """First those that the rows follow."""
    ways = [(f"in the order of {name!r}", time) for name, each in dates.items() for time in each]
    return iter(sorted(ways, key=lambda way: not is_monotonic(way[1])))


def _as_series(data: Dataset, order: str, time: Array, within: Array | None = None) -> Dataset:
    parts = pd.Series(time).groupby(np.zeros(len(time)) if within is None else within)
    shares = (parts.rank(method="first") - 0.5) / parts.transform("size")
    return _noted(
        replace(data, time=shares.to_numpy()),
        f"The rows are a series in time, taken {order}. The default folds are stretches of it, "
        "and errors count stretches. `order: none` turns this off.",
    )

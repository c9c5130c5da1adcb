"""From a table to a clean matrix with labels, noting all that is dropped, merged or encoded."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data import cells, limits
from pcashrink.data.columns import LeftOut, interpret
from pcashrink.data.labels import clean_labels, label_key, sorted_classes
from pcashrink.data.matrix import check_matrix, numeric_matrix
from pcashrink.data.options import Options
from pcashrink.data.table import Dataset, Table, column_names
from pcashrink.errors import InputError, listing

MOST_DROPPED = 0.2  # of the rows, unless the user says otherwise
RARE_CLASS = 5
TOTALS = re.compile(r"(?i)(grand )?(totals?|sum|mean|average):?")

Columns = dict[str, Array | pd.Series]


def prepare(table: Table, options: Options, labels: pd.Series | None = None) -> Dataset:
    """`labels` come from outside the table. Without them, `target` names a column of it."""
    notes = list(table.notes)
    if len(table.frame) < 3:
        raise InputError("the table has too few rows of data; give at least 3 rows")
    if labels is None:
        table = _without_totals(table, notes)
    dropped = [table.find(name, "drop") for name in options.drop]
    roles = {"target": options.target if labels is None else None, "groups": options.groups}
    roles = {key: table.find(name, key) for key, name in roles.items() if name}
    if target := roles.get("target"):
        if (twin := f"{target} (2)") in table.frame and twin not in dropped:
            raise InputError(f"two columns are called {target!r}; `drop` the second, {twin!r}")
        labels = table.frame[target]
    if labels is not None:
        labels = clean_labels(labels, options, table.decimal or ".", notes)
    else:
        notes.append("There is no target, so only the geometry is measured.")
    groups = _groups(table.frame[name]) if (name := roles.get("groups")) else None
    if dropped:
        notes.append(f"Left out {listing(dropped, 1000)}: named in `drop`.")

    columns = _features(table, options, {*dropped, *roles.values()}, notes)
    required = {target or "labels": labels, roles.get("groups") or "groups": groups}
    rows = _complete_rows(columns, required, len(table.frame), options, notes)
    X, features = _encode(columns, rows, notes)
    imputed = options.missing == "median"
    check_matrix(X, options.metric, features, lambda i: table.place(rows[i]), imputed=imputed)
    y, classes = (None, []) if labels is None else _classes(labels.iloc[rows], notes)
    codes = None if groups is None else pd.factorize(groups.iloc[rows], sort=True)[0]
    if codes is not None and codes.max() == 0:
        raise InputError("`groups` has one value, so no group can be held out; name another column")
    if constant := [features[j] for j in np.flatnonzero(X.min(axis=0) == X.max(axis=0))]:
        notes.append(f"Constant, so they add no component: {listing(constant)}.")
    duplicates = len(X) - len({hash((row + 0.0).tobytes()) for row in X})
    if duplicates:
        effect = ", and may flatter accuracy" if classes else ""
        notes.append(f"Duplicate rows: {duplicates:,}. They are kept{effect}.")
    named = None if y is None else target or options.target or "label"
    return Dataset(X, y, codes, rows, features, classes, notes, duplicates, named)


def _without_totals(table: Table, notes: list[str]) -> Table:
    """A spreadsheet's last line may sum up the others. It would dominate the first component."""
    frame = table.frame
    for name, cell in frame.iloc[-1, :3].items():
        named = isinstance(cell, str) and TOTALS.fullmatch(cell.strip())
        if named and (frame[name] == cell).sum() == 1:
            notes.append(f"Left out the last row, {cell!r}: it sums up the others.")
            return replace(table, frame=frame.iloc[:-1])
    return table


def _groups(values: pd.Series) -> pd.Series:
    text = cells.as_text(values)
    keys = {
        spelling: label_key(spelling) for spelling in text.unique() if spelling not in ("", "?")
    }
    return text.map(keys)


def _features(table: Table, options: Options, taken: set[str | None], notes: list[str]) -> Columns:
    keep = {table.find(name, "keep") for name in options.keep}
    columns: Columns = {}
    left_out = defaultdict(list)
    for name in table.frame.columns:
        if name in taken:
            continue
        column = interpret(table, name, options, name in keep)
        if isinstance(column, LeftOut):
            left_out[column.reason].append(name)
        else:
            columns[name] = column
    reasons = [f"{listing(names, 1000)}: {reason}" for reason, names in left_out.items()]
    if not columns:
        causes = f" (left out {'; '.join(reasons)[:300]})" if reasons else ""
        raise InputError(f"no column is left to analyse{causes}; check `separator` and `drop`")
    notes += [f"Left out {reason}." for reason in reasons]
    if options.level_case == "merge":
        notes.append("Merged the levels of a category that differ only by letter case.")
    return columns


def _complete_rows(
    columns: Columns,
    required: dict[str, pd.Series | None],
    rows: int,
    options: Options,
    notes: list[str],
) -> Array:
    """The rows that stay, given what is missing from them."""
    numeric = ((name, c) for name, c in columns.items() if isinstance(c, np.ndarray))
    gaps = {name: gap for name, column in numeric if (gap := np.isnan(column)).any()}
    if options.missing == "median" and gaps:
        notes.append(
            f"Missing numbers in {listing(gaps)} ({sum(map(np.sum, gaps.values())):,} cells) take "
            "the column's median, that of the training rows inside each fold."
        )
        gaps = {}
    gaps |= {n: c.isna().to_numpy() for n, c in required.items() if c is not None and c.hasnans}
    incomplete = np.any([np.zeros(rows, dtype=bool), *gaps.values()], axis=0)
    worst = listing(sorted(gaps, key=lambda name: -gaps[name].sum()))
    if incomplete.sum() > MOST_DROPPED * rows and options.missing != "drop":
        raise InputError(
            f"missing values (empty, ?, NA or NaN) in {worst} would cost {incomplete.sum():,} of "
            f"{rows:,} rows; set `missing: median` to impute numbers, `missing: drop` to go on, "
            "`drop` those columns, or `relabel: {NA: NA}` if NA is a class"
        )
    if incomplete.any():
        notes.append(f"Dropped {incomplete.sum():,} of {rows:,} rows: values missing in {worst}.")
    return np.flatnonzero(~incomplete)


def _encode(columns: Columns, rows: Array, notes: list[str]) -> tuple[Array, list[str]]:
    categories = {
        name: pd.factorize(column.iloc[rows], sort=True)
        for name, column in columns.items()
        if isinstance(column, pd.Series)
    }
    limits.check_shape(len(rows), len(columns) + sum(len(c[1]) - 1 for c in categories.values()))
    names, values = [], []
    for name, column in columns.items():
        if name in categories:
            codes, levels = categories[name]
            names += [f"{name}={level}" for level in levels]
            values += [codes == code for code in range(len(levels))]
        else:
            names.append(name)
            values.append(np.asarray(column if len(rows) == len(column) else column[rows]))
    if categories:
        encoded = ", ".join(f"{name!r} ({len(c[1])} levels)" for name, c in categories.items())
        notes.append(f"One-hot encoded {encoded}.")
    frame = pd.DataFrame(dict(enumerate(values)), copy=False)
    return np.ascontiguousarray(numeric_matrix(frame)), column_names(names)


def _classes(labels: pd.Series, notes: list[str]) -> tuple[Array, list[str]]:
    classes = sorted_classes(labels.unique())
    if len(classes) < 2:
        raise InputError(f"the target has one class, {listing(classes)}; choose another, or none")
    y = pd.Index(classes).get_indexer(pd.Index(labels)).astype(np.int64)
    if rare := [name for name, n in zip(classes, np.bincount(y), strict=True) if n < RARE_CLASS]:
        notes.append(
            f"Classes with fewer than {RARE_CLASS} rows, kept but absent from some folds: "
            f"{listing(rare, 100)}."
        )
    return y, classes

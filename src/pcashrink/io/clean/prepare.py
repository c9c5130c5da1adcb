"""From a table to a clean matrix with labels, noting all that is dropped, merged or encoded."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.core.dataset import Dataset
from pcashrink.dependence.detection import with_dependence
from pcashrink.errors import InputError, listing
from pcashrink.io.cells import as_text
from pcashrink.io.clean.counts import as_cells, check_not_negative, filled_rows
from pcashrink.io.clean.dates import dates_in
from pcashrink.io.clean.features import build_matrix, select_columns
from pcashrink.io.clean.groups import repeated_identifier, stated_groups
from pcashrink.io.clean.labels import Target, read_target
from pcashrink.io.clean.sentinels import check_sentinels
from pcashrink.io.clean.target_kind import DRIFT_COLUMNS
from pcashrink.io.encoding import Encoding, medians_of
from pcashrink.io.matrix import check_matrix
from pcashrink.io.names import INDEX_NAME, is_id_name, is_key_name, names_a_unit
from pcashrink.io.quantities import Numbers
from pcashrink.io.sparse.named import NamedMatrix
from pcashrink.io.table import Table, matching
from pcashrink.sparse import Matrix, SparseRows, is_implicit, take_rows

MOST_DROPPED = 0.2  # of the rows, unless the user says otherwise


@dataclass(frozen=True)
class _Roles:
    """What the user's keys make of some columns."""

    target: Target | None
    groups: Array | None  # -1 where missing
    groups_name: str | None
    dropped: list[str]
    taken: set[str]  # all of these columns

    @property
    def y(self) -> Array | None:
        return None if self.target is None else self.target.y

    def gaps(self) -> dict[str, Array]:
        gaps = {} if self.target is None else {self.target.name: self.target.missing}
        return gaps if self.groups is None else gaps | {str(self.groups_name): self.groups < 0}


def prepare(table: Table, options: ReadOptions, labels: pd.Series | None = None) -> Dataset:
    """`labels` come from outside the table. Without them, `target` names a column of it."""
    notes = list(table.notes)
    roles = _roles(table, None, options, labels, notes)
    selection = select_columns(table, options, roles.taken, roles.y)
    notes += selection.notes()
    if options.level_case == "merge":
        notes.append("Merged the levels of a category that differ only by letter case.")
    numeric = {name: c.values for name, c in selection.columns.items() if isinstance(c, Numbers)}
    gaps = {name: gap for name, values in numeric.items() if (gap := np.isnan(values)).any()}
    if options.missing == "median" and gaps:
        notes.append(
            f"Missing numbers in {listing(gaps)} ({sum(map(np.sum, gaps.values())):,} cells) take "
            "the column's median, that of the training rows inside each fold."
        )
        gaps = {}
    rows = _complete_rows(gaps | roles.gaps(), len(table.frame), options, notes)
    X, encoding = build_matrix(selection.columns, rows, notes)
    identifiers = [name for name, column in selection.left_out.items() if column.identifies]
    doubtful = selection.may_name_subjects(roles.y)
    source_columns = table.packed_columns or list(table.frame.columns)
    encoding = replace(encoding, source_columns=source_columns, identifiers=identifiers)
    if options.preprocess == "counts" and any(encoding.feature_levels):
        text = {
            c
            for c, level in zip(encoding.feature_columns, encoding.feature_levels, strict=True)
            if level
        }
        raise InputError(
            f"`preprocess` is counts, but {listing(sorted(text))} holds text; `drop` it"
        )
    return _dataset(NamedMatrix(X), rows, encoding, table, roles, doubtful, options, notes)


def prepare_matrix(
    matrix: NamedMatrix,
    beside: Table,
    options: ReadOptions,
    labels: pd.Series | None = None,
) -> Dataset:
    """The same for a matrix of features alone, which is not copied unless a row has no label.

    `beside` has as many rows, and any columns of targets, groups and identifiers.
    """
    X, notes = matrix.X, list(beside.notes)
    assert matrix.features is not None
    roles = _roles(beside, X, options, labels, notes)
    needs_a_label = filled_rows(X) if matrix.cells else True  # an empty cell goes anyway
    gaps = {name: gap & needs_a_label for name, gap in roles.gaps().items()}
    rows = _complete_rows(gaps, len(X), options, notes)
    X = X if len(rows) == len(X) else take_rows(X, rows)
    identifiers = [n for n in beside.frame.columns if is_id_name(n) or n in beside.identifiers]
    identifiers = [name for name in identifiers if name not in roles.taken]
    medians = np.zeros(X.shape[1]) if is_implicit(X) else medians_of(X)
    encoding = replace(Encoding.of_numbers(matrix.features, medians), identifiers=identifiers)
    return _dataset(replace(matrix, X=X), rows, encoding, beside, roles, [], options, notes)


def _roles(
    table: Table, X: Matrix | None, options: ReadOptions, labels: pd.Series | None, notes: list[str]
) -> _Roles:
    if len(table.frame) < 3:
        raise InputError("the table has too few rows of data; give at least 3 rows")
    # A reader may have dropped some already: columns of a file that it then transposed.
    gone = {name_key(name) for name in table.left_out if name not in table.frame}
    dropped = table.find_all((name for name in options.drop if name_key(name) not in gone), "drop")
    taken = set(dropped)
    if labels is None and options.target:
        name = table.find(options.target, "target")
        if name in table.vectors:
            raise InputError(f"the target {name!r} holds vectors; choose another, or none")
        if (twin := f"{name} (2)") in table.frame and twin not in dropped:
            raise InputError(f"two columns are called {name!r}; `drop` the second, {twin!r}")
        labels = table.frame[name]
        taken.add(name)
    elif labels is not None and (own := matching(str(labels.name), list(table.frame.columns))):
        notes.append(f"Left out {listing(own)}: the target, which `labels` gives.")
        taken.update(own)
    if labels is None:
        notes.append("There is no target, so only the geometry is measured.")

    def features() -> Matrix:
        if X is not None:
            return X
        return table.numeric_columns(taken).iloc[:, :DRIFT_COLUMNS].to_numpy(float, na_value=np.nan)

    target = None if labels is None else read_target(table, labels, features, options, notes)
    groups = groups_name = None
    if options.groups:
        groups_name = table.find(options.groups, "groups")
        groups = stated_groups(table.frame[groups_name], options, notes)
        taken.add(groups_name)
    if dropped:
        notes.append(f"Left out {listing(dropped, 1000)}: named in `drop`.")
    return _Roles(target, groups, groups_name, dropped, taken)


def _complete_rows(
    gaps: dict[str, Array], rows: int, options: ReadOptions, notes: list[str]
) -> Array:
    """The rows that stay, given what is missing from each column."""
    counts = {name: count for name, gap in gaps.items() if (count := gap.sum())}
    incomplete = np.zeros(rows, dtype=bool)
    for name in counts:
        incomplete |= gaps[name]
    worst = listing(sorted(counts, key=lambda name: -counts[name]))
    if incomplete.sum() > MOST_DROPPED * rows and options.missing != "drop":
        raise InputError(
            f"missing values (empty, ?, NA or NaN) in {worst} would cost {incomplete.sum():,} of "
            f"{rows:,} rows; set `missing: median` to impute numbers, `missing: drop` to go on, "
            "`drop` those columns, or `relabel: {NA: NA}` if NA is a class"
        )
    if incomplete.any():
        notes.append(f"Dropped {incomplete.sum():,} of {rows:,} rows: values missing in {worst}.")
    if rows - incomplete.sum() < 3:
        raise InputError(f"there are {rows - incomplete.sum()} usable rows; give at least 3 rows")
    return np.flatnonzero(~incomplete)


def _dataset(
    matrix: NamedMatrix,
    rows: Array,
    encoding: Encoding,
    table: Table,
    roles: _Roles,
    doubtful: list[str],
    options: ReadOptions,
    notes: list[str],
) -> Dataset:
    """Check the matrix of these rows, and settle which of them must share a fold."""
    X, features, cells = matrix.X, encoding.features, None
    if matrix.cells or options.preprocess == "counts":
        cells = as_cells(X, options, matrix.layers, notes)
        X, rows = cells.X, rows[cells.is_filled]
        X = X if cells.is_filled.all() else take_rows(X, np.flatnonzero(cells.is_filled))
    target = None if roles.target is None else roles.target.of_rows(rows, notes)
    y = None if target is None else target.y

    def place(row: int) -> str:
        return table.place(rows[row])

    _check_values(X, features, target, place, options, notes, are_cells=cells is not None)
    if cells and cells.counts:
        check_not_negative(X, features, place)
    groups = None
    if roles.groups is not None:
        groups = np.unique(roles.groups[rows], return_inverse=True)[1]
        if groups.max() == 0:
            raise InputError(
                "`groups` has one value, so no group can be held out; name another column"
            )
    elif options.repeated_ids == "group" and cells is None:
        doubtful = [*doubtful, *filter(is_id_name, roles.dropped)]
        named = table.frame[[*encoding.identifiers, *doubtful]].take(rows)
        certain = [n for n in encoding.identifiers if names_a_unit(n) or n in table.identifiers]
        groups = repeated_identifier(named, certain, X, y, notes)
    carried = {*encoding.identifiers, roles.groups_name, *filter(is_id_name, roles.dropped)}
    encoding = replace(
        encoding.with_reading(options),
        identifiers=[name for name in table.frame.columns if name in carried],
        target="" if target is None else target.name,
    )
    dataset = Dataset(
        X=X,
        y=y,
        groups=groups,
        rows=table.frame.index.to_numpy()[rows],
        ids=_row_ids(table, encoding, rows),
        features=features,
        classes=[] if target is None else target.classes,
        gaps=options.missing == "median" and isinstance(X, np.ndarray) and bool(np.isnan(X.min())),
        cells=cells is not None,
        counts=cells is not None and cells.counts,
        notes=notes,
        target=encoding.target or None,
        encoding=encoding.arrays() | (cells.arrays(matrix.aliases, options) if cells else {}),
    )
    # A column of dates is no feature, unless the user keeps it.
    used = {*encoding.feature_columns} - {*table.find_all(options.keep, "keep")}
    others = [n for n in table.frame.columns if n not in used and n != encoding.target]
    seeks_dates = options.order == "time" or (options.order == "auto" and cells is None)
    dates = dates_in(table.frame[others].take(rows)) if seeks_dates else {}
    return with_dependence(dataset, options, dates)


def _row_ids(table: Table, encoding: Encoding, rows: Array) -> pd.Series | None:
    """The identifier that tells the most rows apart. A saved index comes after any other."""
    unused = table.frame.columns.difference([*encoding.columns, encoding.target], sort=False)
    names = [name for name in unused if name in encoding.identifiers or is_key_name(name)]
    names.sort(key=lambda name: bool(INDEX_NAME.fullmatch(name)))
    columns = [as_text(table.frame[name].take(rows)).reset_index(drop=True) for name in names]
    if len(columns) > 1:
        return max(columns, key=pd.Series.nunique)
    return columns[0] if columns else None


def _check_values(
    X: Matrix,
    features: list[str],
    target: Target | None,
    place: Callable[[int], str],
    options: ReadOptions,
    notes: list[str],
    are_cells: bool,
) -> None:
    extremes = check_matrix(X, options.metric, features, place, imputed=options.missing == "median")
    if options.missing_values is None and target is not None and not target.classes:
        y = target.y[:, None]
        check_sentinels(y, np.array([y.min(axis=0), y.max(axis=0)]), [target.name], place)
    if extremes is None or isinstance(X, SparseRows) or are_cells:
        return
    if options.missing_values is None:
        check_sentinels(X, extremes, features, place)
    if constant := [features[j] for j in np.flatnonzero(extremes[0] == extremes[1])]:
        notes.append(f"Constant, so they add no component: {listing(constant)}.")

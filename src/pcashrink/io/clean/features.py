"""The columns of a table that become features, and the matrix that they make."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError, listing
from pcashrink.io import limits
from pcashrink.io.clean.columns import (
    OUTER_COLUMNS,
    TOO_MANY_LEVELS,
    Category,
    Column,
    LeftOut,
    interpret,
)
from pcashrink.io.clean.identifiers import labels_subjects
from pcashrink.io.clean.leaks import copies_of_target
from pcashrink.io.encoding import Encoding, medians_of
from pcashrink.io.matrix import numeric_matrix
from pcashrink.io.names import is_id_name
from pcashrink.io.quantities import Numbers
from pcashrink.io.table import Table, without_queries

FEWEST_DIMENSIONS = 8  # of an embedding


@dataclass(frozen=True)
class Selection:
    columns: dict[str, Column]
    left_out: dict[str, LeftOut]

    def reasons(self) -> list[str]:
        return [f"{listing(names, 1000)}: {why.reason}" for why, names in self._by_reason().items()]

    def notes(self) -> list[str]:
        notes = []
        for why, names in self._by_reason().items():
            remedy = "There are no numbers or text to `keep`."
            if why.can_be_kept:
                remedy = f"To use {'it' if len(names) == 1 else 'one'}, name it in `keep`."
            notes.append(f"Left out {listing(names, 1000)}: {why.reason}. {remedy}")
        return notes

    def _by_reason(self) -> dict[LeftOut, list[str]]:
        names = defaultdict(list)
        for name, column in self.left_out.items():
            names[replace(column, identifies=False)].append(name)
        return names

    def may_name_subjects(self, y: Array | None) -> list[str]:
        """Columns that are not plainly identifiers, and may be the groups all the same."""
        wide = [name for name, column in self.left_out.items() if column.reason == TOO_MANY_LEVELS]
        columns = list(self.columns.items())
        outer = dict(columns[:OUTER_COLUMNS] + columns[-OUTER_COLUMNS:])
        return wide + [
            name
            for name, column in outer.items()
            if isinstance(column, Numbers)
            and column.are_whole
            and labels_subjects(column.values, y)
        ]


def select_columns(
    table: Table, options: ReadOptions, taken: Collection[str], y: Array | None
) -> Selection:
    """Read every column that is not `taken`: each is used, or left out with a reason."""
    keep = set(table.find_all(options.keep, "keep"))
    coded = table.find_all(options.categories, "categories")
    dimensions = {column for columns in table.vectors.values() for column in columns}
    embedding = _vector_columns(table, options, taken)
    columns: dict[str, Column] = {}
    left_out: dict[str, LeftOut] = {}
    for name in table.frame.columns:
        if name in taken:
            continue
        if embedding and name not in embedding and name not in keep:
            left_out[name] = LeftOut("the vectors are the data", identifies=is_id_name(name))
            continue
        measured = name in keep or name in dimensions or table.features_only
        column = interpret(table, name, options, measured, y)
        if isinstance(column, LeftOut):
            left_out[name] = column
        else:
            columns[name] = column
    if y is not None and not table.features_only:
        for name in copies_of_target(columns, y):
            if name not in keep and name not in dimensions:
                del columns[name]
                left_out[name] = LeftOut("a copy of the target")
    if options.metric != "euclidean" and not (embedding or table.features_only):
        for name in _metadata(table, columns, left_out):
            if name not in keep and name not in coded:
                del columns[name]
                left_out[name] = LeftOut("the vectors are the data")
    selection = Selection(columns, left_out)
    if not columns:
        causes = f" (left out {'; '.join(selection.reasons())[:300]})" if left_out else ""
        raise InputError(f"no column is left to analyse{causes}; check `separator` and `drop`")
    return selection


def _metadata(table: Table, columns: dict[str, Column], left_out: dict[str, LeftOut]) -> list[str]:
    """What stands beside vectors that have a column for each dimension: text, and counts."""
    numeric = {name: column for name, column in columns.items() if isinstance(column, Numbers)}
    if len(numeric) < FEWEST_DIMENSIONS:
        if unread := [name for name in left_out if name in table.unusable]:
            raise InputError(
                f"{unread[0]!r} holds {table.unusable[unread[0]]}, and no other column holds "
                "vectors; save them as lists of numbers of one length, or `drop` that column"
            )
        return []
    whole = {name for name, column in numeric.items() if column.are_whole}
    stems = Counter(_stem(name) for name in numeric if name not in whole)
    stem, count = stems.most_common(1)[0] if stems else ("", 0)
    counts = {name for name in whole if _stem(name) != stem}
    is_series = count >= FEWEST_DIMENSIONS and count > len(counts)
    return [name for name in columns if name not in numeric or (is_series and name in counts)]


def _stem(name: str) -> str:
    return name.rstrip("0123456789")


def _vector_columns(table: Table, options: ReadOptions, taken: Collection[str]) -> set[str]:
    """The dimensions of the one column of vectors that is the data, if there is such a one."""
    if options.vectors and not table.features_only:
        name = table.find(options.vectors, "vectors")
        if name not in table.vectors:
            raise InputError(
                f"`vectors` names {name!r}, which holds no lists of numbers of one length"
            )
        return set(table.vectors[name])
    names = [name for name, columns in table.vectors.items() if columns[0] not in taken]
    names = without_queries(names, options)
    if not names or (options.metric == "euclidean" and not options.query_vectors):
        return set()
    if len(names) > 1:
        raise InputError(f"the columns {listing(names)} hold vectors; set `vectors` to one of them")
    return set(table.vectors[names[0]])


def build_matrix(
    columns: dict[str, Column], rows: Array, notes: list[str]
) -> tuple[Array, Encoding]:
    """These rows as numbers, with an indicator for each level that they have."""
    categories = {name: c for name, c in columns.items() if isinstance(c, Category)}
    present = {name: np.unique(category.codes[rows]) for name, category in categories.items()}
    limits.check_shape(len(rows), len(columns) + sum(len(codes) - 1 for codes in present.values()))
    names: list[str] = []
    levels: list[str] = []
    features: list[Numbers] = []
    for name, column in columns.items():
        if isinstance(column, Category):
            codes = column.codes[rows]
            features += [Numbers(codes == code) for code in present[name]]
            levels += [column.levels[code] for code in present[name]]
            names += [name] * len(present[name])
        else:
            whole = len(rows) == len(column.values)
            features.append(column if whole else replace(column, values=column.values[rows]))
            levels.append("")
            names.append(name)
    frame = pd.DataFrame({at: feature.values for at, feature in enumerate(features)}, copy=False)
    X = np.ascontiguousarray(numeric_matrix(frame))
    units, decimals = [each.unit for each in features], [each.decimal for each in features]
    if categories:
        encoded = ", ".join(f"{name!r} ({len(codes)} levels)" for name, codes in present.items())
        notes.append(f"One-hot encoded {encoded}.")
    if measured := [f"{name} in {unit}" for name, unit in zip(names, units, strict=True) if unit]:
        notes.append(f"Read as numbers without their unit: {listing(measured, 100)}.")
    return X, Encoding(names, levels, units, decimals, medians_of(X).tolist(), [], [])

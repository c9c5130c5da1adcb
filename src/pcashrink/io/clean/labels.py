"""From the cells of a target column to classes, or to a continuous target."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError, listing
from pcashrink.io import cells, limits
from pcashrink.io.clean.target_kind import is_quantity
from pcashrink.io.quantities import LEADING_NUMBER, read_numbers
from pcashrink.io.table import Table
from pcashrink.sparse import Matrix

RARE_CLASS = 5


@dataclass(frozen=True)
class Target:
    """`y` indexes `classes`, with -1 where missing. With no classes it holds floats, or NaN."""

    name: str
    y: Array
    classes: list[str]

    @property
    def missing(self) -> Array:
        return np.isnan(self.y) if self.y.dtype.kind == "f" else self.y < 0

    def of_rows(self, rows: Array, notes: list[str]) -> "Target":
        """The target of the rows that stay, with the classes that they have."""
        y = self.y[rows]
        if not self.classes:
            if y.min() == y.max():
                raise InputError("the target has one value; choose another, or none")
            return replace(self, y=y)
        counts = np.bincount(y, minlength=len(self.classes))
        present = {name: n for name, n in zip(self.classes, counts, strict=True) if n}
        if len(present) < 2:
            raise InputError(
                f"the target has one class, {listing(present)}; choose another, or none"
            )
        if rare := [name for name, count in present.items() if count < RARE_CLASS]:
            notes.append(
                f"Classes with fewer than {RARE_CLASS} rows, kept but absent from some folds: "
                f"{listing(rare, 100)}."
            )
        return Target(self.name, (np.cumsum(counts > 0) - 1)[y], list(present))


def read_target(
    table: Table,
    values: pd.Series,
    features: Callable[[], Matrix],
    options: ReadOptions,
    notes: list[str],
) -> Target:
    """`values` has one label for each row of the table, and the target's name.

    `features` gives the numeric columns, which help to tell many classes from a quantity.
    """
    name = str(values.name)
    codes, uniques = pd.factorize(values)
    distinct = pd.Series(uniques)
    marked = cells.is_marked(distinct, options.missing_values, table.decimal)
    renamed = _renamed(distinct, options)
    continuous, numbers = options.target_is == "continuous", None
    if options.target_is == "auto" and not isinstance(values.dtype, pd.CategoricalDtype):
        numbers = _as_numbers(renamed.mask(marked), table.decimal)
    if numbers is not None:
        continuous = is_quantity(np.append(numbers, np.nan)[codes], features)
    if continuous:
        column = renamed.mask(marked).reindex(codes).set_axis(table.frame.index)
        y = _numbers(replace(table, frame=column.to_frame(name)), name)
        notes.append(
            f"The target is continuous ({len(distinct):,} different numbers), so it is predicted "
            "by regression. If they are classes, set `target_is: classes`."
        )
        return Target(name, y, [])
    spellings = distinct.astype("str").mask(marked, "")
    class_of = _classes(list(spellings), len(values), options, notes)
    classes = _sorted_classes(set(class_of.values()))
    if numbers is not None and len(classes) > 2:
        notes.append(
            f"The target's {len(classes):,} different numbers are taken as classes. If they are a "
            "quantity, set `target_is: continuous`."
        )
    positions = pd.Index(classes).get_indexer(pd.Index(spellings.map(class_of)))
    return Target(name, np.append(positions, -1)[codes].astype(np.int64), classes)


def _renamed(distinct: pd.Series, options: ReadOptions) -> pd.Series:
    if not options.relabel:
        return distinct
    relabel = {cells.spelling_key(old): new for old, new in options.relabel.items()}
    return cells.as_text(distinct).map(lambda old: relabel.get(cells.spelling_key(old), old))


def _numbers(table: Table, name: str) -> Array:
    column = table.frame[name]
    if column.dtype.kind in "fiub":
        y = cells.as_numbers(column).astype(np.float64)
    else:
        numbers = read_numbers(table, name, cells.as_text(column), certain=True)
        assert numbers is not None
        y = numbers.values
    if (huge := np.abs(y) > limits.MAGNITUDE).any():
        raise table.refusal(name, huge, "which is too large; correct it or remove the row")
    return y


def _classes(
    labels: list[str], rows: int, options: ReadOptions, notes: list[str]
) -> dict[str, str]:
    """The class of each spelling that does not mean missing."""
    relabel = {cells.spelling_key(old): new for old, new in options.relabel.items()}
    spellings = defaultdict(list)
    for spelling in labels:
        spellings[cells.spelling_key(spelling)].append(spelling)
    if unknown := [old for old in options.relabel if cells.spelling_key(old) not in spellings]:
        raise InputError(
            f"`relabel` names {listing(unknown)}, but the labels are {listing(sorted(spellings))}"
        )
    names = {
        key: relabel.get(key) or _plainest(key, variants)
        for key, variants in spellings.items()
        if key in relabel or key not in cells.MISSING_LABELS
    }
    _check_classes(set(names.values()), rows, options)
    _check_case(set(names.values()), {*relabel.values()})
    merged: dict[str, list[str]] = defaultdict(list)
    for key, name in names.items():
        merged[name] += spellings[key]
    notes += [
        f"Read the labels {listing(sorted(variants))} as the class {name!r}."
        for name, variants in sorted(merged.items())
        if len(variants) > 1 or name in relabel.values()
    ]
    return {variant: name for name, variants in merged.items() for variant in variants}


def _sorted_classes(classes: Iterable[str]) -> list[str]:
    names = sorted(classes)
    whole = all(re.fullmatch(r"[-+]?\d{1,18}", name) for name in names)
    return sorted(names, key=int) if whole else names


def _plainest(key: str, spellings: list[str]) -> str:
    """Keep the stop of "U.S.", which every spelling has, but not that of "1."."""
    stopped = all(spelling.strip().endswith(".") for spelling in spellings)
    return f"{key}." if stopped and cells.is_word(key) else key


def _as_numbers(distinct: pd.Series, decimal: str | None) -> Array | None:
    """Each label as a number, or NaN. None unless nearly all of them are numbers."""
    if distinct.dtype.kind in "fiu":
        return cells.as_numbers(distinct).astype(float)
    text = cells.as_text(distinct)
    known = ~text.isin(cells.MISSING_NUMBERS).to_numpy()
    text = text.str.replace(rf"({LEADING_NUMBER})\s+\S+$", r"\1", regex=True)  # 3.5 kg
    numbers = cells.parse_numbers(text, decimal or cells.decimal_of(text.head(5_000)) or ".")
    numbers[np.isinf(numbers)] = np.nan
    return numbers if np.sum(~np.isnan(numbers)) > 0.9 * known.sum() else None


def _check_classes(classes: set[str], rows: int, options: ReadOptions) -> None:
    if len(classes) > limits.CLASSES:
        raise InputError(
            f"the target has {len(classes):,} classes, and the limit is {limits.CLASSES:,}; "
            "choose another `target`, or none"
        )
    if len(classes) > max(3, 0.9 * rows) and options.target_is == "auto":
        raise InputError("the target differs on almost every row; choose another `target`, or none")


def _check_case(classes: set[str], settled: set[str]) -> None:
    """Setosa and setosa are one class, but Aa and aa are two: only the user can tell."""
    by_case = defaultdict(set)
    for name in sorted(classes):
        by_case[cells.folded_key(name)].add(name)
    for names in by_case.values():
        if len(names) > 1 and not names & settled:
            first, second, *_ = sorted(names)
            raise InputError(
                f"the labels {listing(sorted(names))} differ only by letter case or form; set "
                f"`relabel: {{{second!r}: {first!r}}}` to merge them, or "
                f"`relabel: {{{second!r}: {second!r}}}` to keep them apart"
            )

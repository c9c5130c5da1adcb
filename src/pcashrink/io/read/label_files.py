"""A file of labels, matched to a table's rows: by a shared identifier, or else by position."""

import csv
import re
from dataclasses import replace
from functools import reduce
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError, listing
from pcashrink.io import cells
from pcashrink.io.formulas import unescaped
from pcashrink.io.names import ROW_NAMES, is_id_name
from pcashrink.io.read.files import NOT_READ, explained, map_array, open_file, read_table, suffix_of
from pcashrink.io.table import Table, matching

HEADER_WORDS = re.compile(r"(?i)(label|class|target|group|category|outcome)(s|es)?|y")


def read_labels(path: Path, table: Table, options: ReadOptions) -> tuple[Table, pd.Series]:
    """One label for each row, and the table with a note on how they were matched."""
    rows, suffix = len(table.frame), suffix_of(path)
    with explained(path, options):
        if suffix == ".npy":
            labels = _from_array(path)
        elif suffix in (".xlsx", ".xlsm", ".parquet", ".arff", *chain(*NOT_READ.values())):
            return _from_table(path, table, options)
        else:
            with open_file(path, options) as file:
                lines = file.read().rstrip().split("\n")
            headed = bool(options.target and matching(options.target, [lines[0].strip('" ')]))
            if not headed and (options.target or _has_columns(lines)):
                return _from_table(path, table, options)
            labels = _from_lines(path, lines, rows, headed)
    _check_count(path, len(labels), rows)
    if labels.name is not None:
        note = f"Read the first line of {path.name}, {listing([labels.name])}, as its header."
        table = replace(table, notes=[*table.notes, note])
    return table, labels.rename(options.target or str(labels.name or "label"))


def _from_array(path: Path) -> pd.Series:
    labels = np.array(map_array(path)).ravel()
    return pd.Series(labels.astype(str) if labels.dtype.kind == "S" else labels)


def _has_columns(lines: list[str]) -> bool:
    """A label may hold a comma. But lines that all do, and that all differ, start with a name."""
    sample = lines[:200]
    separated = any(all(mark in line for line in sample) for mark in ",\t;| ")
    numbers = all(map(cells.is_number, sample[1:]))
    return separated and len(set(sample)) == len(sample) and not numbers


def _from_lines(path: Path, lines: list[str], rows: int, headed: bool) -> pd.Series:
    """One label a line. The first is a header only where it plainly is one."""
    if any(line.startswith('"') for line in lines[:200]):
        lines = [",".join(next(csv.reader([line]), [])) for line in lines]
    lines = unescaped(pd.Series(lines, dtype="str")).tolist()
    first, rest = lines[0].strip(), pd.Series(lines[1:], dtype="str")
    counts = cells.as_text(rest).value_counts()
    numeric = all(map(cells.is_number, counts.index[:100]))
    unlike = cells.is_word(first) == numeric  # a word above numbers, or pandas' 0 above words
    new = cells.folded_key(first) not in map(cells.folded_key, counts.index[:2_000])
    named = new and bool(HEADER_WORDS.fullmatch(first))
    alone = new and not numeric and counts.min() > 1  # the only label that comes once
    if headed or (len(lines) == rows + 1 and new and (unlike or named or alone)):
        return rest.rename(first)
    if len(lines) == rows and (named or (numeric and cells.is_word(first))):
        _check_count(path, len(rest), rows)
    return pd.Series(lines, dtype="str")


def _check_count(path: Path, labels: int, rows: int) -> None:
    if labels != rows:
        raise InputError(f"{path.name} has {labels:,} labels for {rows:,} rows; give one each")


def _labels_table(path: Path, options: ReadOptions) -> Table:
    """The dataset's keys describe its own file, so few of them apply to this one."""
    try:
        return read_table(path, ReadOptions(target=options.target, encoding=options.encoding))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _from_table(path: Path, table: Table, options: ReadOptions) -> tuple[Table, pd.Series]:
    labels = _labels_table(path, options)
    target = labels.find(options.target, "target") if options.target else None
    keys = _shared_keys(labels, table, target)
    if target is None:
        others = [name for name in labels.frame.columns if name not in (*keys, ROW_NAMES)]
        if len(others) != 1:
            raise InputError(f"{path.name} has the columns {listing(others)}; set `target` to one")
        target = others[0]
    values = labels.frame[target]
    if not keys:
        _check_count(path, len(values), len(table.frame))
        note = f"{path.name} shares no identifier with the data, so labels are matched by position."
        return replace(table, notes=[*table.notes, note]), values

    theirs, ours = _key(labels, list(keys)), _key(table, list(keys.values()))
    pairs = pd.DataFrame({"key": theirs, "label": values}).dropna(subset="key").drop_duplicates()
    if (again := pairs["key"][pairs["key"].duplicated()]).size:
        raise InputError(f"{path.name} gives {listing(again[:1])} two labels; keep one of them")
    found, spare = ours.isin(pairs["key"]), theirs[~theirs.isin(ours)]
    if 2 * found.sum() < min(len(ours), len(pairs)):
        raise InputError(
            f"{path.name} has no label for {listing(ours[~found], 3)}, and has "
            f"{listing(spare, 3)}; spell {listing(keys)} alike in both files"
        )
    notes = [*table.notes, f"Joined {path.name} on {listing(keys.values())}."]
    if (spare := spare.dropna()).size:
        notes.append(f"The data has no row for {len(spare):,} of its labels: {listing(spare)}.")
    joined = pairs.set_index("key")["label"].reindex(ours).rename(target).reset_index(drop=True)
    return replace(table, notes=notes, identifiers=[*table.identifiers, *keys.values()]), joined


def _key(table: Table, names: list[str]) -> pd.Series:
    """Each row's identifier, from these columns. NaN if it has none."""
    parts = [cells.as_key(table.frame[name]).fillna("") for name in names]
    joined = reduce(lambda left, right: left + ", " + right, parts)
    return joined.mask(joined == "")


def _shared_keys(labels: Table, table: Table, target: str | None) -> dict[str, str]:
    """The labels' columns that identify rows, each with the table's column for it."""
    ours = list(table.frame.columns)
    theirs = [name for name in labels.frame.columns if name != target]
    theirs = [name for name in theirs if labels.frame[name].dtype.kind != "f" or is_id_name(name)]
    # Numbers of rows and of columns are shared by chance, so any other match comes first.
    named = {
        name: found[0]
        for name in theirs
        if name != ROW_NAMES and not name.startswith("column_") and (found := matching(name, ours))
    }
    for name in sorted(named, key=lambda name: not is_id_name(name)):
        if _key(labels, [name]).dropna().is_unique:
            return {name: named[name]}
    if by_value := _same_values(labels, table, theirs):
        return by_value
    if len(named) > 1 and _key(labels, list(named)).is_unique:
        return named
    for name in filter(is_id_name, named):  # it repeats, and may label each subject or each row
        if not np.array_equal(_key(labels, [name]), _key(table, [named[name]])):
            return {name: named[name]}
    both_indexed = ROW_NAMES in theirs and ROW_NAMES in ours
    if not both_indexed or not labels.frame[ROW_NAMES].is_unique:
        return {}
    # R and pandas number the rows that have no names, and numbers say nothing of names.
    numbered = [_is_numbered(each.frame[ROW_NAMES]) for each in (labels, table)]
    named_apart = not _key(labels, [ROW_NAMES]).isin(_key(table, [ROW_NAMES])).any()
    as_many = len(labels.frame) == len(table.frame)
    by_position = (all(numbered) and as_many) or (any(numbered) and named_apart)
    return {} if by_position else {ROW_NAMES: ROW_NAMES}


def _is_numbered(names: pd.Series) -> bool:
    if names.dtype.kind not in "iu":
        return False
    return bool(names.iloc[0] in (0, 1) and (names.diff().iloc[1:] == 1).all())


def _same_values(labels: Table, table: Table, theirs: list[str]) -> dict[str, str]:
    """Two columns that hold the same identifiers under different names."""
    ours = [
        str(name)
        for position, (name, kind) in enumerate(table.frame.dtypes.items())
        if kind.kind == "O" or (kind.kind in "iu" and (position == 0 or is_id_name(str(name))))
    ]
    for name in theirs:
        keys = _key(labels, [name]).dropna()
        if not keys.is_unique or len(keys) <= 2:
            continue
        for other in ours:
            values = _key(table, [other]).dropna().drop_duplicates()
            shared = values.isin(keys).sum()
            if labels.frame[name].dtype.kind == "O":
                agree = 2 * shared > max(len(values), 4)
            else:  # counters overlap by chance
                agree = shared == len(values) == len(keys) and ROW_NAMES not in (name, other)
            if agree:
                return {name: other}
    return {}

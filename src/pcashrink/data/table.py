"""A table as it was read, the options for reading it, and the dataset that it becomes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pcashrink.arrays import Array
from pcashrink.errors import InputError, listing


@dataclass(frozen=True)
class Options:
    """The dataset keys that decide how a source is read. The config schema describes each."""

    target: str | None = None
    target_is: str = "auto"
    groups: str | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    relabel: Mapping[str, str] = field(default_factory=dict)
    categorical: str = "onehot"
    level_case: str = "ask"
    missing: str = "auto"
    transpose: bool = False
    sheet: str | int | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    header: int | bool | None = None
    metric: str = "euclidean"

    @property
    def text_columns(self) -> set[str]:
        """The columns to read as they are spelt, by `name_key`."""
        return {name_key(name) for name in (self.target, self.groups) if name}


@dataclass
class Table:
    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    lines: Array | None = None  # of each row, in a text file or a sheet
    decimal: str | None = None  # None if the numbers do not show which mark they use
    features_only: bool = False  # an array: no column is an identifier

    def place(self, row: int) -> str:
        line = "" if self.lines is None else f" (line {self.lines[row]})"
        return f"row {row + 1}{line}"

    def find(self, name: str, key: str) -> str:
        """The column that a user means, whatever the letter case or spacing."""
        columns = list(self.frame.columns)
        matches = [c for c in columns if c == name]
        matches = matches or [c for c in columns if name_key(c) == name_key(name)]
        if len(matches) == 1:
            return str(matches[0])
        if matches:
            raise InputError(f"`{key}` {name!r} could be {listing(matches)}; spell it exactly")
        shown = columns if len(columns) <= 40 else [*columns[:30], "...", *columns[-9:]]
        raise InputError(f"`{key}` names no column: {name!r}; the columns are {listing(shown, 40)}")


@dataclass(frozen=True)
class Dataset:
    """A clean matrix. `y` indexes `classes`, and `rows` counts the source's data rows from 0."""

    X: Array
    y: Array | None
    groups: Array | None
    rows: Array
    features: list[str]
    classes: list[str]
    notes: list[str]
    duplicate_rows: int

    def describe(self) -> dict[str, Any]:
        counts = Counter(() if self.y is None else self.y.tolist())
        return {
            "rows": len(self.X),
            "features": len(self.features),
            "classes": {name: counts[code] for code, name in enumerate(self.classes)},
            "groups": None if self.groups is None else int(self.groups.max()) + 1,
            "duplicate_rows": self.duplicate_rows,
            "notes": self.notes,
            "feature_names": self.features,
        }


def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def column_names(cells: Iterable[object]) -> list[str]:
    """Distinct names: `column_3` for a blank, `x (2)` for the second `x`."""
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for number, cell in enumerate(cells, 1):
        name = base = str(cell).strip() or f"column_{number}"
        while name in names:
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        names[name] = None
    return list(names)

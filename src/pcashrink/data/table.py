"""A table as it was read, and the dataset that it becomes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data.options import name_key
from pcashrink.errors import InputError, listing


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
    """A clean matrix. `rows` counts the source's data rows from 0.

    `y` indexes `classes` or, as floats, is a continuous target. `encoding` says how raw rows
    become `X`. `queries` and `relevance` are as in `core.data.Data`.
    """

    X: Array
    y: Array | None
    groups: Array | None
    rows: Array
    features: list[str]
    classes: list[str]
    notes: list[str]
    duplicate_rows: int
    target: str | None = None
    queries: Array | None = None
    relevance: Array | None = None
    encoding: dict[str, Array] = field(default_factory=dict)

    def describe(self) -> dict[str, Any]:
        counts = np.bincount(self.y).tolist() if self.y is not None and self.classes else []
        kind = "classes" if self.classes else "continuous"
        return {
            "rows": len(self.X),
            "features": len(self.features),
            "classes": dict(zip(self.classes, counts, strict=True)),
            "target": self.target,
            "target_is": None if self.y is None else kind,
            "queries": None if self.queries is None else len(self.queries),
            "groups": None if self.groups is None else int(self.groups.max()) + 1,
            "duplicate_rows": self.duplicate_rows,
            "notes": self.notes,
            "feature_names": self.features,
        }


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

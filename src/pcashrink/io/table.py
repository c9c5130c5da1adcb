"""A table as it was read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError, listing

PIECE_CELLS = 250_000
PIECE_ROWS = 256  # at least, since each piece costs some time for each column


@dataclass
class Table:
    """Cells as a reader found them. The frame's index counts the source's data rows from 0."""

    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    lines: Array | None = None  # of each row, in a text file or a sheet
    decimal: str | None = None  # None if the numbers do not show which mark they use
    features_only: bool = False  # an array: no column is an identifier
    vectors: dict[str, list[str]] = field(default_factory=dict)  # the columns that each became
    packed_columns: list[str] = field(default_factory=list)  # before vectors became columns
    left_out: dict[str, str] = field(default_factory=dict)  # by the reader, with the reason
    unusable: dict[str, str] = field(default_factory=dict)  # what they hold: no numbers or text
    identifiers: list[str] = field(default_factory=list)  # columns that are known to be such
    not_columns: list[str] = field(default_factory=list)  # names of skipped lines, or of rows

    def place(self, row: int) -> str:
        line = "" if self.lines is None else f" (line {self.lines[row]})"
        return f"row {self.frame.index[row] + 1}{line}"

    def refusal(self, name: str, bad: Array, cause: str) -> InputError:
        """An error about the first of a column's bad cells."""
        row = int(np.argmax(bad))
        cell = listing([str(self.frame[name].iloc[row]).strip()])
        return InputError(f"{self.place(row)}, column {name!r} holds {cell}, {cause}")

    def take(self, rows: Array) -> "Table":
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, frame=self.frame.take(rows), lines=lines)

    def numeric_columns(self, but: Iterable[str], among_first: int | None = None) -> pd.DataFrame:
        """The columns that were read as numbers."""
        numeric = self.frame.iloc[:, :among_first].select_dtypes("number")
        return numeric.drop(columns=list(but), errors="ignore")

    def find(self, name: str, key: str) -> str:
        """The column that a user means, whatever the letter case or spacing."""
        columns = [*self.frame.columns, *self.vectors]
        matches = matching(name, columns)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"`{key}` {name!r} could be {listing(matches)}; spell it exactly")
        if matching(name, [*self.not_columns, *map(str, self.frame.iloc[:, 0])]):
            raise InputError(
                f"`{key}` names a row, {name!r}, and no column; "
                "set `transpose` if the samples are in columns, or else `header`"
            )
        shown = columns if len(columns) <= 40 else [*columns[:30], "...", *columns[-9:]]
        raise InputError(f"`{key}` names no column: {name!r}; the columns are {listing(shown, 40)}")

    def find_all(self, names: Iterable[str], key: str) -> list[str]:
        """The same for a list, in which a column of vectors stands for all its dimensions."""
        found = (self.find(name, key) for name in names)
        return [column for name in found for column in self.vectors.get(name, [name])]


@dataclass(frozen=True)
class Expected:
    """What a reader knows of new rows beforehand. Given this, it reads in pieces, unlimited."""

    columns: frozenset[str]  # each by its `name_key`
    numbers: frozenset[str]  # likewise; the other columns are read as they are spelt
    unnamed: dict[int, list[str]]  # the names for a table that has none, by its width
    features: list[str]
    decimal: str  # where the new rows do not show theirs

    def names_for_numbers(self, width: int) -> list[str]:
        """An array of numbers may hold the features themselves, with categories encoded."""
        return self.features if width == len(self.features) else self.names_for(width)

    def names_for(self, *widths: int) -> list[str]:
        """The names of columns that have none, for the first of these widths that fits."""
        for width in widths:
            if width in self.unnamed:
                return self.unnamed[width]
        fewest = self.unnamed[min(self.unnamed)]
        raise InputError(
            f"the rows have {widths[0]:,} columns with no names, and the projection takes "
            f"{len(fewest):,}; give those, in order: {listing(fewest)}"
        )


def piece_rows(columns: int) -> int:
    """How many rows to read at once."""
    return max(PIECE_ROWS, PIECE_CELLS // max(columns, 8))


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


def matching(name: str, names: Sequence[str]) -> list[str]:
    """The names that are spelt so or, failing that, that differ only by case or spacing."""
    wanted = name_key(name)
    return [name] if name in names else [each for each in names if name_key(each) == wanted]


def first_match(name: str, names: Iterable[str]) -> str | None:
    return next(iter(matching(name, list(names))), None)


def without_queries(names: list[str], options: ReadOptions) -> list[str]:
    """Those of a file's arrays or columns of vectors that may hold the documents."""
    if not options.query_vectors or len(names) < 2:
        return names
    unlike = [name for name in names if name_key(name) != name_key(options.query_vectors)]
    return unlike or [name for name in names if name != first_match(options.query_vectors, names)]

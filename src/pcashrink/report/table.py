"""A result table as plain rows. Importing pandas would take longer than most figures do."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from pcashrink.arrays import Array

Cell = str | float | bool | None
Row = Mapping[str, Cell]


class Table:
    """Rows in which an empty cell is None, or "" in a column of text."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, column: str) -> Array:
        """A column of numbers, with NaN for an empty cell."""
        return np.array([row[column] for row in self.rows], dtype=float)

    def texts(self, column: str) -> list[str]:
        return [str(row[column] or "") for row in self.rows]

    def distinct(self, column: str) -> list[str]:
        return list(dict.fromkeys(self.texts(column)))

    def where(self, **cells: Cell) -> "Table":
        rows = self.rows
        for column, cell in cells.items():
            rows = [row for row in rows if row[column] == cell]
        return Table(rows)

    def filled(self, column: str) -> "Table":
        """The rows that have a value in the column, which some tables lack."""
        return Table(row for row in self.rows if row.get(column) not in (None, ""))

    def take(self, places: Iterable[int]) -> "Table":
        return Table(self.rows[place] for place in places)

    def groups(self, column: str) -> dict[str, "Table"]:
        """The rows for each text in a column, in the order of first appearance."""
        groups: dict[str, list[Row]] = {}
        for text, row in zip(self.texts(column), self.rows, strict=True):
            groups.setdefault(text, []).append(row)
        return {text: Table(rows) for text, rows in groups.items()}

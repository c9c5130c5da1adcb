"""Columns that are the target under another name."""

from collections.abc import Mapping

import numpy as np

from pcashrink.arrays import Array
from pcashrink.data.columns import MISSING_LEVEL, Category, Column

FEWEST_ROWS = 12  # in fewer, a column may agree with the target by chance
GLANCE = 64  # rows that are enough to clear nearly every column


def copies_of_target(columns: Mapping[str, Column], y: Array) -> list[str]:
    """The columns that spell the target one to one, or in one-hot form. Never all of them."""
    continuous = y.dtype.kind == "f"
    rows = np.flatnonzero(~np.isnan(y) if continuous else y >= 0)
    glance = np.random.default_rng(0).permutation(rows)[:GLANCE]
    copies, indicators = [], {}
    for name, column in columns.items():
        if not _follows(*_known(column, y, glance), continuous):
            continue
        values, target = _known(column, y, rows)
        if len(values) < max(FEWEST_ROWS, len(rows) / 2) or not _follows(
            values, target, continuous
        ):
            continue
        if len(np.unique(values)) == len(np.unique(target)) > 1:
            copies.append(name)
        elif set(values) == {0, 1} and len(marked := np.unique(target[values == 1])) == 1:
            indicators[name] = marked[0]
    # One such indicator may be a fair trait, as feathers are of birds. A full set is the target.
    if not continuous and len(set(indicators.values())) >= y.max():
        copies += indicators
    return copies if len(copies) < len(columns) else []


def _known(column: Column, y: Array, rows: Array) -> tuple[Array, Array]:
    """The column's values and the target, in those of the rows that have a value."""
    if isinstance(column, Category):
        missing = column.levels.index(MISSING_LEVEL) if MISSING_LEVEL in column.levels else -1
        rows = rows[column.codes[rows] != missing]
        return column.codes[rows], y[rows]
    rows = rows[np.isfinite(column.values[rows])]
    return column.values[rows].astype(float), y[rows]


def _follows(values: Array, target: Array, continuous: bool) -> bool:
    """Whether the values follow from the class, or rise or fall with a continuous target."""
    order = np.argsort(target, kind="stable")
    steps = np.diff(values[order])
    if np.any(steps[np.diff(target[order]) == 0]):
        return False
    if not continuous or len(values) < 3:
        return True
    if not (np.all(steps >= 0) or np.all(steps <= 0)) or not steps.any():
        return False
    # Two series that both grow with time agree in order too, so these must lie on a line.
    return not _is_sorted(target) or bool(abs(np.corrcoef(values, target)[0, 1]) > 1 - 1e-6)


def _is_sorted(values: Array) -> bool:
    return bool(np.all(np.diff(values) >= 0) or np.all(np.diff(values) <= 0))

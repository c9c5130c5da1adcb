"""Columns that are the target under another name."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from pcashrink.arrays import Array
from pcashrink.io.cells import MISSING_LEVEL
from pcashrink.io.clean.columns import Category, Column
from pcashrink.sequences import is_monotonic

FEWEST_ROWS = 12  # in fewer, a column may agree with the target by chance
SCREENED_ROWS = 64  # enough to clear nearly every column
ON_A_LINE = 1 - 1e-5  # a correlation, with room for rounding
SLIGHT_BEND = 0.05  # the share by which a slope differs from the one before it


def copies_of_target(columns: Mapping[str, Column], y: Array) -> list[str]:
    """The columns that spell the target one to one, or in one-hot form. Never all of them."""
    continuous = y.dtype.kind == "f"
    rows = np.flatnonzero(~np.isnan(y) if continuous else y >= 0)
    screened = np.random.default_rng(0).permutation(rows)[:SCREENED_ROWS]
    copies, indicators = [], {}
    for name, column in columns.items():
        if not _follows(*_known(column, y, screened), continuous):
            continue
        values, target = _known(column, y, rows)
        too_few = len(values) < max(FEWEST_ROWS, len(rows) / 2)
        if too_few or not _follows(values, target, continuous):
            continue
        if continuous and not _is_formula(values, target):
            continue
        distinct = len(np.unique(values))
        if distinct > 1 and distinct == len(np.unique(target)):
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
    return bool(steps.any()) and is_monotonic(values[order])


def _is_formula(values: Array, target: Array) -> bool:
    """Two series that both grow with time agree in order too. So it takes a second sign.

    They lie on a line, as they are or as logarithms or roots, or on a curve that hardly bends
    from one point to the next.
    """
    pairs = product(_rescalings(values), _rescalings(target))
    if any(abs(np.corrcoef(x, y)[0, 1]) > ON_A_LINE for x, y in pairs):
        return True
    distinct, first = np.unique(target, return_index=True)
    slopes = np.abs(np.diff(values[first]) / np.diff(distinct))
    if len(slopes) < FEWEST_ROWS or not slopes.all():
        return False
    return bool(np.median(np.abs(np.diff(np.log(slopes)))) < SLIGHT_BEND)


def _rescalings(values: Array) -> list[Array]:
    logs = [np.log(values + shift) for shift in (0, 1) if values.min() + shift > 0]
    return [values, np.sqrt(np.abs(values)) * np.sign(values), *logs]

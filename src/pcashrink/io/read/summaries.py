"""Rows that are no samples: footnotes, totals and subtotals. A total would dominate PCA."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.errors import listing
from pcashrink.io import cells
from pcashrink.io.table import Table

SUMMED_COLUMNS = 12
FOOTER_ROWS = 50
SUMMARY_ROWS = 8  # at either end: the total, the mean, the deviation and so on
FEWEST_SUMMED = 4
LONGEST_PART = 16_384  # in rows, above a subtotal
SLACK = 1e-3  # of a sum, which may have been taken before its terms were rounded
TOTALS = re.compile(r"(?i)(?:grand )?(?:(totals?|sum)|mean|average):?")
PROSE = re.compile(r"^\W|[:=]|\S+ \S+ \S+")  # unlike a name, such as St. John's
SUMS_UP = "it sums up the others"
SUMS_UP_A_PART = "each sums up its part of the table"


def only_samples(table: Table, *, footnotes: bool, summaries: bool) -> Table:
    """The table without its footnotes, its summaries or both, and with a note on each of them."""
    if len(table.frame) < 3 or not (footnotes or summaries):
        return table
    values = _numbers(table)
    if footnotes and (found := _footnotes(table, values)):
        table, _ = _without(table, values, found, "a note, with no numbers")
        # Their words may have hidden a column of numbers, so these are read again.
        return only_samples(table, footnotes=False, summaries=summaries)
    if summaries:
        table, values = _without(table, values, _from_either_end(_statistics, values), SUMS_UP)
        table, values = _without(table, values, _total(values), SUMS_UP)
        table, values = _without(table, values, _called_total(table, values), SUMS_UP)
        table, _ = _without(table, values, _from_either_end(_subtotals, values), SUMS_UP_A_PART)
    return table


def _without(table: Table, values: Array, found: list[int], reason: str) -> tuple[Table, Array]:
    if not found:
        return table, values
    names = ", ".join(f"{table.place(row)}{_label(table, row)}" for row in found[:12])
    more = f" and {len(found) - 12:,} more" if len(found) > 12 else ""
    noted = replace(table, notes=[*table.notes, f"Left out {names}{more}: {reason}."])
    kept = np.delete(np.arange(len(values)), found)
    return noted.take(kept), values[kept]


def _numbers(table: Table) -> Array:
    """The first columns that hold varying numbers, with NaN for any other cell."""
    columns = []
    for _, column in table.frame.items():
        is_numeric = column.dtype.kind in "fiu"
        if not (is_numeric or (cells.holds_text(column) and _is_mostly_numbers(column))):
            continue
        numbers = cells.as_floats(column, table.decimal)
        numbers[~(np.abs(numbers) < 1e100)] = np.nan
        if np.fmin.reduce(numbers) < np.fmax.reduce(numbers):
            columns.append(numbers)
        if len(columns) == SUMMED_COLUMNS:
            break
    return np.column_stack(columns) if columns else np.empty((len(table.frame), 0))


def _is_mostly_numbers(column: pd.Series) -> bool:
    sample = column.head(20).dropna()
    return 2 * sum(map(cells.is_number, sample)) > len(sample)


def _label(table: Table, row: int) -> str:
    words = [c for c in table.frame.iloc[row, :3] if isinstance(c, str) and cells.is_word(c)]
    return f" {listing(words[:1])}" if words else ""


def _footnotes(table: Table, values: Array) -> list[int]:
    """Comment lines anywhere, and the lines of prose that end a table."""
    frame = table.frame
    if values.shape[1] == 0 or frame.shape[1] < 2 or frame.dtypes.iloc[0].kind != "O":
        return []
    first = cells.as_text(frame.iloc[:, 0])
    no_numbers = np.isnan(values).all(axis=1)
    end = int(np.flatnonzero(~no_numbers)[-1]) + 1
    # Unlike a note, the name of a sample with no measurements looks like the names above it.
    names = first.iloc[:end].tail(FOOTER_ROWS)
    signs = set(re.sub(r"\w", "", "".join(names)))
    among_numbers = _is_mostly_numbers(names)

    def is_prose(row: int) -> bool:
        cell = first.iloc[row]
        if not (cells.is_word(cell) and any(map(str.isalpha, cell))):
            return False
        unlike_a_name = set(re.sub(r"\w", "", cell)) - signs and PROSE.search(cell)
        return among_numbers or bool(unlike_a_name and _is_sparse(frame.iloc[row]))

    footer_start = next(filter(is_prose, range(end, len(frame))[:FOOTER_ROWS]), len(frame))
    comments = np.flatnonzero(no_numbers & first.str.match("#( |$)").to_numpy())
    return sorted({*comments.tolist(), *range(footer_start, len(frame))})


def _is_sparse(row: pd.Series) -> bool:
    """A separator in a sentence makes a few cells of it. A sample that lacks numbers has more."""
    return bool(2 * row.notna().sum() <= len(row) + 1)


def _called_total(table: Table, values: Array) -> list[int]:
    """A last row that says so. Among a category's levels, its figures must roughly agree too."""
    known = ~np.isnan(values[-1]) & (np.sum(~np.isnan(values[:-1]), axis=0) > 1)
    row, body = values[-1, known], values[:-1, known]
    for name, cell in table.frame.iloc[-1, :3].items():
        word = TOTALS.fullmatch(cell.strip()) if isinstance(cell, str) else None
        if not word or (table.frame[name] == cell).sum() > 1:
            continue
        others = table.frame[name].iloc[:-1].dropna()
        if others.is_unique:  # names of rows, beside which the figures may be out of date
            is_summary = True
        elif word[1]:
            agrees = np.abs(row - np.nansum(body, axis=0)) <= np.nansum(np.abs(body), axis=0) / 4
            is_summary = 2 * agrees.sum() >= len(row)
        else:
            off = np.abs(row - np.nanmean(body, axis=0)) / np.nanstd(body, axis=0).clip(min=1e-300)
            is_summary = len(row) > 1 and bool(np.all(off <= 0.1))
        if is_summary:
            return [len(values) - 1]
    return []


def _from_either_end(find: Callable[[Array], list[int]], values: Array) -> list[int]:
    """Summaries stand below what they sum up, or above it."""
    if values.size == 0:
        return []
    return find(values) or sorted(len(values) - 1 - row for row in find(values[::-1]))


def _statistics(values: Array) -> list[int]:
    """The last rows, if one is the sum or the mean of all above and the rest are statistics."""
    top = values[: max(FEWEST_SUMMED, len(values) - SUMMARY_ROWS)]
    sums, counts = np.nansum(top, axis=0), np.sum(~np.isnan(top), axis=0)
    for end in range(len(top), len(values)):
        tail = values[end:]
        close = _near(tail, sums) | _near(tail, sums / counts.clip(min=1))
        body = values[:end]
        candidates = tail[2 * close.sum(axis=1) >= np.sum(~np.isnan(tail), axis=1)]
        summed = any(_sums_up(row, body) for row in candidates)
        if summed and all(_sums_up(row, body) or _describes(row, body) for row in tail):
            return list(range(end, len(values)))
        sums, counts = sums + np.nan_to_num(values[end]), counts + ~np.isnan(values[end])
    return []


def _total(values: Array) -> list[int]:
    """A row at any place that is the sum of all the others: the table was sorted with it."""
    if values.size == 0 or len(values) <= FEWEST_SUMMED:
        return []
    largest = np.unique(np.nan_to_num(np.abs(values)).argmax(axis=0))
    rest = np.nansum(values, axis=0) - values[largest]
    candidates = largest[_near(values[largest], rest).any(axis=1)]
    totals = [row for row in candidates if _is_sum(values[row], np.delete(values, row, axis=0))]
    return totals[:1]


def _subtotals(values: Array) -> list[int]:
    """The rows that close each part of the table with its sum, if they divide all of it."""
    found: list[int] = []
    start, reach = 0, 64
    # Where every row comes twice, or the numbers change slowly, each second row equals the first.
    while start < len(values) and start >= 3 * len(found) - 6:
        part = values[start : start + reach]
        above = np.nancumsum(part, axis=0)[:-1]
        equal = np.isclose(part[1:], above, rtol=SLACK, atol=0) & (above != 0)
        filled = np.sum(~np.isnan(part[1:]) & (above != 0), axis=1)
        closing = np.flatnonzero(3 * equal.sum(axis=1) >= 2 * filled.clip(min=1))
        if len(closing):
            found.append(start + int(closing[0]) + 1)
            start, reach = found[-1] + 1, 64
        elif start + reach < len(values) and reach < LONGEST_PART:
            reach *= 4
        else:
            break
    # Their own sum may follow.
    if start == len(values) - 1 and len(found) > 1 and _is_sum(values[-1], values[found]):
        found.append(start)
    divided = len(found) > 1 and found[-1] == len(values) - 1
    return found if divided and len(values) >= 3 * len(found) else []


def _sums_up(row: Array, body: Array) -> bool:
    """Whether the row is the sum, or the sum and mean by turns, too closely to be chance."""
    if _is_sum(row, body):
        return True
    filled = ~np.isnan(row) & ~np.isnan(body).all(axis=0)
    row, body = row[filled], body[:, filled]
    agrees = _near(row, np.nansum(body, axis=0)) | _near(row, np.nanmean(body, axis=0))
    as_close = np.sum(np.abs(body - row) <= _tolerance(row), axis=0)
    chance = np.prod((as_close + 1) / (len(body) + 1))
    return bool(agrees.all() and chance < 1e-4)


def _is_sum(row: Array, body: Array) -> bool:
    """Whether half of the row's numbers are sums that exceed every term. Rates do not add up."""
    beyond = np.abs(row) > np.fmax.reduce(np.abs(body))
    beyond &= np.sum(np.abs(body) > 0, axis=0) >= min(len(body), FEWEST_SUMMED)
    summed = np.sum(beyond & _near(row, np.nansum(body, axis=0)))
    filled = np.sum(~np.isnan(row))
    return bool(2 * summed >= filled and summed >= (1 if len(body) >= 10 and filled <= 2 else 2))


def _describes(row: Array, body: Array) -> bool:
    """Whether the row is one more statistic, such as the deviation or the largest value."""
    filled = ~np.isnan(row) & (np.sum(~np.isnan(body), axis=0) > 1)
    if not filled.any():
        return True
    row, body = row[filled], body[:, filled]
    count, deviation = np.sum(~np.isnan(body), axis=0), np.nanstd(body, axis=0, ddof=1)
    spreads = [deviation, np.nanstd(body, axis=0), deviation**2, deviation / np.sqrt(count)]
    quartiles = np.nanpercentile(body, [0, 25, 50, 75, 100], axis=0)
    statistics = [count, np.nanmean(body, axis=0), *spreads, *quartiles]
    return any(_near(row, statistic).all() for statistic in statistics)


def _near(shown: Array, exact: Array) -> Array:
    return np.asarray(np.abs(shown - exact) <= _tolerance(shown))


def _tolerance(shown: Array) -> Array:
    """Half of the last digit that is shown, and the slack."""
    digits = sum(np.round(shown, places) != shown for places in range(7))
    return np.asarray(0.5 * 10.0**-digits + SLACK * np.abs(shown))

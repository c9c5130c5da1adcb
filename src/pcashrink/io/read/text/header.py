"""Which of a table's first lines name its columns, and where its data starts."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import TypeGuard

import numpy as np

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError, listing
from pcashrink.io.cells import CENSORED, LONGEST_NUMBER, is_number, is_word, number_of
from pcashrink.io.quantities import LEADING_NUMBER, UNIT
from pcashrink.io.read.text.lines import JUDGED_COLUMNS, Line, skip_titles
from pcashrink.io.table import Expected
from pcashrink.sequences import is_monotonic

JUDGED_LINES = 60
ANNOTATED = re.compile(rf"{LEADING_NUMBER}{UNIT}|{CENSORED}|[\[(]\s*[-+]?[\d.](?s:.*)")

# The columns of numbers, and whether they come with a unit, as a limit or in a list.
Numeric = dict[int, bool]


@dataclass(frozen=True)
class Sections:
    """The first lines of a file, by what they are."""

    header: Line | None
    more_headers: list[Line]  # units, descriptions or the names of groups of columns
    body: list[Line]


def find_sections(lines: list[Line], options: ReadOptions, expected: Expected | None) -> Sections:
    start = _stated_header(lines, options, expected)
    lines = skip_titles(lines) if start is None else lines[start:]
    must_guess = start is None and options.header is None
    has_none = start is None and options.header is False
    if has_none or (must_guess and len(lines) == 1):
        return Sections(None, [], lines)
    numeric = _numeric_columns(lines[len(lines) // 2 :][-JUDGED_LINES:])
    if must_guess:
        while _is_title(lines, numeric):
            lines = lines[1:]
        if not _is_header(lines, numeric, options):
            return Sections(None, [], lines)
    count = _count_headers(lines, numeric, options, are_new_rows=expected is not None)
    headers = lines[:count]
    names = headers[0]
    if not _is_line_number(options.header):
        names = max(headers, key=lambda line: _naming(line, options))
    others = [line for line in headers if line is not names]
    return Sections(_completed(names, headers), others, lines[count:])


def _is_line_number(header: int | None) -> TypeGuard[int]:
    return not isinstance(header, bool | None)


def _count_headers(
    lines: list[Line], numeric: Numeric, options: ReadOptions, are_new_rows: bool
) -> int:
    if are_new_rows and len(lines) > 1 and not _words(lines[1], numeric):
        return 1  # a new row is scored, however far off its numbers lie
    count = 1
    while count < len(lines) - 1 and _continues_header(lines, count, numeric, options):
        count += 1
    return count


def _stated_header(
    lines: list[Line], options: ReadOptions, expected: Expected | None
) -> int | None:
    """The position of the line that the user names, or that holds most of the expected names."""
    if _is_line_number(options.header):
        numbers = [line.number for line in lines]
        if options.header not in numbers:
            raise InputError(
                f"`header` names line {options.header}, which is empty or too far down"
            )
        return numbers.index(options.header)
    if expected is not None and options.header is not True:
        for position, line in enumerate(lines[:JUDGED_LINES]):
            known = len(expected.columns.intersection(map(name_key, line.cells)))
            if 2 * known > max(line.filled, min(2, len(expected.columns))):
                return position
    return None


def _numeric_columns(body: list[Line]) -> Numeric:
    votes: Counter[int] = Counter()
    annotated: Counter[int] = Counter()
    for line in body:
        for index, cell in enumerate(line.cells[:JUDGED_COLUMNS]):
            if is_number(cell):
                votes[index] += 1
            elif ANNOTATED.fullmatch(cell[:LONGEST_NUMBER]):
                votes[index] += 1
                annotated[index] += 1
            else:
                votes[index] -= is_word(cell)
    return {index: 2 * annotated[index] > vote for index, vote in votes.items() if vote > 0}


def _cells(line: Line, columns: Numeric) -> list[str]:
    return [line.cells[index] if index < len(line.cells) else "" for index in columns]


def _words(line: Line, numeric: Numeric) -> list[str]:
    """The cells that do not belong in their numeric column. Above plain numbers, 400 nm is one."""
    return [
        cell
        for cell, annotated in zip(_cells(line, numeric), numeric.values(), strict=True)
        if is_word(cell)
        and not re.fullmatch(CENSORED, cell)
        and not (annotated and ANNOTATED.fullmatch(cell[:LONGEST_NUMBER]))
    ]


def _mostly_words(line: Line, numeric: Numeric) -> bool:
    return 2 * len(_words(line, numeric)) > sum(map(bool, _cells(line, numeric)))


def _is_title(lines: list[Line], numeric: Numeric) -> bool:
    """Words that stand apart from the line of words below them, or that have other columns."""
    if len(lines) < 3 or not all(_mostly_words(line, numeric) for line in lines[:2]):
        return False
    first, second = lines[:2]
    fits = len(second.cells) - 1 <= len(first.cells) <= max(len(line.cells) for line in lines[1:])
    return first.number + 1 != second.number or not fits


def _continues_header(
    lines: list[Line], position: int, numeric: Numeric, options: ReadOptions
) -> bool:
    line, body = lines[position], lines[position + 1 :][:JUDGED_LINES]
    if _has_known_level(line, body, numeric):
        return False
    if position > 1 and not any(_cells(line, numeric)):
        return True  # such as the line on which pandas gives the name of the rows
    if not _mostly_words(line, numeric):
        values = _values([line, *body], numeric)
        return len(numeric) > 3 and _runs_one_way(values[0]) and _lies_far_off(values)
    words = set(_words(line, numeric))
    below = {cell for other in body[len(body) // 4 :] for cell in _cells(other, numeric)}
    return not words <= below | set(options.missing_values or ())  # marks come back further down


def _has_known_level(line: Line, body: list[Line], numeric: Numeric) -> bool:
    """Whether a cell of text comes back in its column, as levels do and names do not."""
    values = {place for other in body for place in enumerate(other.cells)}
    return any(
        cell and index not in numeric and (index, cell) in values
        for index, cell in enumerate(line.cells)
    )


def _naming(line: Line, options: ReadOptions) -> tuple[int, bool]:
    """How well a line serves as the names."""
    keys = set(map(name_key, filter(None, line.cells)))
    return len(keys), options.text_columns <= keys


def _completed(names: Line, headers: list[Line]) -> Line:
    """Where a name is blank or repeated, the other header lines help to tell the column."""
    if len(headers) == 1:
        return names
    counts = Counter(names.cells)
    # A merged cell above the names spans the blanks to its right.
    rows = [
        accumulate(line.cells, lambda left, cell: cell or left)
        if line.number < names.number
        else line.cells
        for line in headers
    ]
    stacks = zip_longest(*rows, fillvalue="")
    cells = [
        name if name and counts[name] == 1 else " ".join(filter(None, stack))
        for name, stack in zip(names.cells, stacks, strict=False)
    ]
    return Line(names.number, cells)


def _is_header(lines: list[Line], numeric: Numeric, options: ReadOptions) -> bool:
    first, body = lines[0], lines[1:]
    if _mostly_words(first, numeric) or options.text_columns & set(map(name_key, first.cells)):
        return True
    if not numeric or (list(numeric) == [0] and not first.cells[0]):
        return not _has_known_level(first, body, numeric)
    body = body[:JUDGED_LINES]
    if _names_an_axis(first, body, numeric):
        return True
    values = _values([first, *body], numeric)
    words = [word for word in _words(first, numeric) if word not in (options.missing_values or ())]
    labelled_axis = _is_ordered_alone(values) and _has_odd_label(first, body, numeric)
    if words or labelled_axis or _counts_alone(values) or _lies_far_off(values):
        raise InputError(
            f"line {first.number} ({listing(words or first.cells, 4)}) could be a header or "
            "data; set `header` to true or false"
        )
    return False


def _names_an_axis(first: Line, body: list[Line], numeric: Numeric) -> bool:
    """Whether numbers such as years, wavelengths or 0, 1, 2 are names. That takes two signs."""
    values = _values([first, *body], numeric)
    unlike_the_rest = _lies_far_off(values) or _is_whole_alone(values)
    columns = values.shape[1]
    if _are_years_alone(values) or (columns >= 8 and _counts_alone(values) and _is_even(values[0])):
        return True
    if _has_odd_label(first, body, numeric):
        is_ordered = columns > 4 and _is_ordered_alone(values)
        return unlike_the_rest or _counts_alone(values) or is_ordered
    return unlike_the_rest and _runs_one_way(values[0])


def _values(lines: list[Line], numeric: Numeric) -> Array:
    """The numbers of some lines, in the columns where the first line has one."""
    values = np.array([[number_of(cell) for cell in _cells(line, numeric)] for line in lines])
    values[np.isinf(values)] = np.nan
    return values[:, ~np.isnan(values[0])]


def _runs_one_way(row: Array) -> bool:
    known = row[~np.isnan(row)]
    return len(known) > 2 and is_monotonic(known, strictly=True)


def _is_even(row: Array) -> bool:
    return _runs_one_way(row) and np.allclose(np.diff(row), row[1] - row[0])


def _is_ordered_alone(values: Array) -> bool:
    return _runs_one_way(values[0]) and 10 * sum(map(_runs_one_way, values[1:])) < len(values) - 1


def _counts_alone(values: Array) -> bool:
    """Whether the first row alone runs in even steps, or one way for too long to be chance."""
    first, body = values[0], values[1:]
    if _is_even(first) and (first[1] > first[0] or len(first) > 4):
        return not any(map(_is_even, body))
    return len(first) > 9 and _is_ordered_alone(values)


def _are_years_alone(values: Array) -> bool:
    years = (values >= 1900) & (values <= 2100) & (values % 1 == 0)
    distinct = len(set(values[0])) >= max(2, values.shape[1])
    return distinct and len(values) > 3 and bool(years[0].all() and years[1:].mean() < 0.1)


def _lies_far_off(values: Array) -> bool:
    """Whether the first row's values all differ, and nearly all lie far outside their columns."""
    first, body = values[0], values[1:]
    if len(body) < 5 or len(set(first)) < max(2, len(first)):
        return False
    low, high = np.fmin.reduce(body), np.fmax.reduce(body)
    outside = np.maximum(low - first, first - high) > high - low
    return bool(outside[~np.isnan(low)].sum() >= max(2, 0.8 * np.sum(~np.isnan(low))))


def _is_whole_alone(values: Array) -> bool:
    """Whether distinct whole numbers stand above columns of fractions."""
    first, body = values[0], values[1:]
    if len(set(first)) < max(3, len(first)) or np.any(first % 1):
        return False
    return bool(np.sum(body % 1 > 0) > 0.75 * np.sum(~np.isnan(body)))


def _has_odd_label(first: Line, body: list[Line], numeric: Numeric) -> bool:
    """Whether the corner is blank, or some text is unlike all that stands below it."""

    def shape(cell: str) -> tuple[bool, bool]:
        return is_number(cell), any(map(str.isdigit, cell[:100]))

    for index, cell in enumerate(first.cells[:JUDGED_COLUMNS]):
        below = [line.cells[index] for line in body if index < len(line.cells)]
        repeats = 2 * len(set(below)) <= len(below)
        unlike = repeats or shape(cell) not in map(shape, below)
        if is_word(cell) and cell not in below and (unlike or index in numeric):
            return True
    return not first.cells[0]

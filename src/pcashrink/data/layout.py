"""Where a table starts in a text file, how it is separated, and whether it has a header."""

import csv
import io
from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np

from pcashrink.data.cells import decimal_marks, is_word
from pcashrink.data.options import Options, name_key
from pcashrink.errors import InputError, listing

WHITESPACE = " "
JUDGED_COLUMNS = 300  # as good as all of them, in a very wide table


@dataclass(frozen=True)
class Line:
    number: int  # from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(cell != "" for cell in self.cells)

    @property
    def width(self) -> int:
        """Without the empty cells that trailing separators leave."""
        return max(index for index, cell in enumerate(self.cells, 1) if cell)


def split_lines(text: str, separator: str) -> list[Line]:
    """The lines that hold anything, cut into cells."""
    text = text.replace("\t", " ") if separator == WHITESPACE else text
    lines = (line.strip(" \n") + "\n" for line in io.StringIO(text))
    records = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    numbered = (Line(n, [cell.strip() for cell in cells]) for n, cells in enumerate(records, 1))
    return [line for line in numbered if line.filled]


def choose_separator(head: str) -> str:
    """The separator that cuts the first lines evenly, and into the most numbers."""
    fits = {separator: _fit(head, separator) for separator in ("\t", ";", "|", ",", WHITESPACE)}
    even = {separator: fit for separator, fit in fits.items() if fit[0] >= 0.7}
    if "," in even and any(_commas_are_decimal(head, other) for other in even if other != ","):
        del even[","]
    spaced = even.pop(WHITESPACE, (0.0, 0.0))  # the last resort: labels and dates hold spaces
    if not even:
        return WHITESPACE
    best = max(even, key=lambda separator: even[separator][0] * (even[separator][1] + 0.1))
    padded_with_tabs = best == "\t" and even[best][0] < spaced[0] == 1
    return WHITESPACE if padded_with_tabs else best


def _commas_are_decimal(head: str, separator: str) -> bool:
    lines = split_lines(head, separator)
    cells = (cell for line in lines[len(lines) // 2 :] for cell in line.cells[:JUDGED_COLUMNS])
    return all(decimal_marks(cell) for cell in cells if "," in cell)


def _fit(head: str, separator: str) -> tuple[float, float]:
    """The shares of lines that have the usual number of cells, and of cells that are numbers."""
    try:
        lines = split_lines(head, separator)
    except csv.Error:  # a long line that this separator does not cut
        return 0.0, 0.0
    usual = Counter(len(line.cells) for line in lines[len(lines) // 2 :]).most_common(1)
    if not usual or usual[0][0] < 2:
        return 0.0, 0.0
    matches = [len(line.cells) == usual[0][0] for line in lines]
    cells = [cell for line in lines[-10:] for cell in line.cells[:JUDGED_COLUMNS] if cell]
    numeric = sum(bool(decimal_marks(cell)) for cell in cells) / len(cells)
    return float(np.mean(matches[matches.index(True) :])), numeric


def skip_titles(lines: list[Line]) -> list[Line]:
    """Leave out the lines above the table: those too sparse, or too long, to be rows of it."""
    body = lines[len(lines) // 2 :]
    filled, width = median(line.filled for line in body), median(line.width for line in body)
    for start, line in enumerate(lines):
        wordy = any(map(is_word, line.cells[:JUDGED_COLUMNS]))
        sparse = line.filled == 1 < filled or (wordy and line.filled < filled / 2)
        misfit = wordy and not width - 1 <= len(line.cells) <= max(len(b.cells) for b in body)
        comment = line.cells[0].startswith("#") and line.width != width
        if not (sparse or comment or (misfit and line.width < width)):
            return lines[start:]
    return lines


def split_header(lines: list[Line], options: Options) -> tuple[Line | None, list[Line]]:
    """The header, if there is one, and the lines of data."""
    if options.header is not None and not isinstance(options.header, bool):
        below = [line for line in lines if line.number >= options.header]
        if not below or below[0].number != options.header:
            raise InputError(
                f"`header` names line {options.header}, which is empty or too far down"
            )
        return below[0], below[1:]
    lines = skip_titles(lines)
    if options.header is not None or len(lines) == 1:
        return (lines[0], lines[1:]) if options.header else (None, lines)
    numeric = _numeric_columns(lines[len(lines) // 2 :])
    while len(lines) > 2 and _mostly_words(lines[0], numeric) and _mostly_words(lines[1], numeric):
        first, second = lines[:2]
        units = first.width > second.width and len(first.cells) == len(second.cells)
        if (units or first.width == second.width) and first.number + 1 == second.number:
            raise InputError(
                f"lines {first.number} and {second.number} both look like a header; "
                "remove one, or set `header` to the number of the last line above the data"
            )
        lines = lines[1:]
    return (lines[0], lines[1:]) if _is_header(lines, numeric, options) else (None, lines)


def _numeric_columns(body: list[Line]) -> list[int]:
    votes: Counter[int] = Counter()
    for line in body:
        for index, cell in enumerate(line.cells[:JUDGED_COLUMNS]):
            votes[index] += bool(decimal_marks(cell)) - is_word(cell)
    return [index for index, vote in votes.items() if vote > 0]


def _cells(line: Line, columns: list[int]) -> list[str]:
    return [line.cells[index] for index in columns if index < len(line.cells)]


def _mostly_words(line: Line, numeric: list[int]) -> bool:
    cells = [cell for cell in _cells(line, numeric) if cell]
    return 2 * sum(map(is_word, cells)) > len(cells)


def _is_header(lines: list[Line], numeric: list[int], options: Options) -> bool:
    first, body = lines[0], lines[1:]
    if _mostly_words(first, numeric) or options.text_columns & set(map(name_key, first.cells)):
        return True
    if not numeric:  # names do not come back as values, but the levels of a category do
        values = {(index, cell) for line in body for index, cell in enumerate(line.cells)}
        return not any(cell and (index, cell) in values for index, cell in enumerate(first.cells))
    doubtful = [cell for cell in _cells(first, numeric) if is_word(cell)]
    counts_up = _counts_up(first, numeric) and not any(_counts_up(b, numeric) for b in body[:5])
    if counts_up:  # years, wavelengths or pandas' 0, 1, 2
        whole = [all(map(str.isdigit, filter(None, _cells(line, numeric)))) for line in lines[:6]]
        if doubtful or not first.cells[0] or (whole[0] and not any(whole[1:])):
            return True
    if doubtful or counts_up:
        raise InputError(
            f"line {first.number} ({listing(doubtful or first.cells, 4)}) could be a header or "
            "data; set `header` to true or false"
        )
    return False


def _counts_up(line: Line, numeric: list[int]) -> bool:
    """Whether the numbers rise in even steps, or rise for too long to be chance."""
    cells = (cell.replace(",", ".", 1) for cell in _cells(line, numeric))
    steps = np.diff([float(cell) for cell in cells if cell.replace(".", "", 1).isdecimal()])
    rising = len(steps) >= 2 and steps.min() > 0
    return bool(rising and (len(steps) >= 9 or np.allclose(steps, steps[0])))

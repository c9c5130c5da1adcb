"""The lines of a text file: how they are separated, and at which of them the table starts."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median, mode
from typing import Literal, NamedTuple

from pcashrink.io import limits
from pcashrink.io.cells import INDEX_VALUE_PAIR, is_number, is_word

WHITESPACE = " "
COMMENT_MARKS = ("#", "%")
FUNCTION_WORDS = frozenset(("the", "an", "of", "from", "and", "in", "with", "for", "is", "are"))
JUDGED_COLUMNS = 300  # as good as all of them, in a very wide table

csv.field_size_limit(limits.LINE_BYTES)  # a cell may hold a whole document


@dataclass(frozen=True)
class Line:
    number: int  # from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def width(self) -> int:
        """Without the empty cells that trailing separators leave."""
        return next(count for count in range(len(self.cells), 0, -1) if self.cells[count - 1])


class Fit(NamedTuple):
    """How well a separator cuts some lines."""

    even: float  # the share of the lines that have the usual number of cells
    numeric: float  # the share of the cells that are numbers


def split_cells(lines: Iterable[str], separator: str, quoted: bool = True) -> Iterator[list[str]]:
    if separator == WHITESPACE:
        lines = (line.replace("\t", " ") for line in lines)
    trimmed = (line.strip(" \n\ufeff") + "\n" for line in lines)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True, quoting=quoting)


def split_lines(text: str, separator: str, quoted: bool = True) -> list[Line]:
    """The lines that hold anything, cut into cells."""
    records = split_cells(io.StringIO(text), separator, quoted)
    numbered = (Line(n, list(map(str.strip, cells))) for n, cells in enumerate(records, 1))
    return [line for line in numbered if line.filled]


def with_spaced_header(lines: list[Line]) -> list[Line]:
    """Where spaces set cells apart, prose has cells too, and a comment may hold the names."""
    start = next((at for at, line in enumerate(lines) if _is_mostly_numbers(line)), 0)
    above, width = lines[:start], max(line.width for line in lines[start:])
    all_comments = all(line.cells[0].startswith(COMMENT_MARKS) for line in above)

    def mended(line: Line) -> Line:
        cells = line.cells[: line.width]
        words = cells[1:] if cells[0] in COMMENT_MARKS else cells
        if len(words) > width or _is_sentence(words):
            return Line(line.number, [" ".join(cells)])
        is_header = line is above[-1] and all_comments and len(words) == width  # as savetxt writes
        return Line(line.number, words) if is_header else line

    return [*map(mended, above), *lines[start:]]


def _is_mostly_numbers(line: Line) -> bool:
    numbers = sum(map(is_number, line.cells[:JUDGED_COLUMNS]))
    return 2 * numbers >= min(line.width, JUDGED_COLUMNS) and line.cells[0] not in COMMENT_MARKS


def _is_sentence(words: list[str]) -> bool:
    """Most of its words are in small letters, and it shows two more signs of prose."""
    plain = sum(bool(re.fullmatch(r"[a-z]+[,.:;!?)]*", word)) for word in words[1:])
    if len(words) < 3 or 2 * plain < len(words) - 1:
        return False
    opens = words[0][:1].isupper() or bool(re.fullmatch(r"\(\w+", words[0]))
    closes = bool(re.fullmatch(r"[^(]*[.:!?)]", words[-1]))
    return sum([opens, closes, not FUNCTION_WORDS.isdisjoint(words)]) >= 2


def choose_separator(head: str) -> str:
    """The separator that cuts the first lines evenly, and into the most numbers."""
    head = re.sub(r"[\[({][-+\d.eE, ]+[\])}]", "[]", head)  # the commas of a list separate no cells
    readings = [head]
    if any(line.count('"') % 2 for line in head.split("\n")):  # a quote may be a stray one
        readings.append(head.replace('"', "'"))
    candidates = ("\t", ";", "|", ",", WHITESPACE)
    fits = {each: max(_fit(reading, each) for reading in readings) for each in candidates}
    good = {separator: fit for separator, fit in fits.items() if fit.even >= 0.7}
    if "," in good and any(_commas_are_decimal(head, other) for other in good if other != ","):
        del good[","]
    spaced = good.pop(WHITESPACE, Fit(0, 0))  # the last resort: labels and dates hold spaces
    if not good:
        return WHITESPACE
    best = max(good, key=lambda separator: good[separator].even * (good[separator].numeric + 0.1))
    padded_with_tabs = best == "\t" and good[best].even < 1 and spaced.even == 1
    return WHITESPACE if padded_with_tabs else best


def _commas_are_decimal(head: str, separator: str) -> bool:
    lines = split_lines(head, separator)
    cells = (cell for line in lines[len(lines) // 2 :] for cell in line.cells[:JUDGED_COLUMNS])
    return all(is_number(cell) for cell in cells if "," in cell)


def _fit(head: str, separator: str) -> Fit:
    lines = split_lines(head, separator)
    sizes = [len(line.cells) for line in lines]
    usual = mode(sizes[len(sizes) // 2 :]) if sizes else 0
    if usual < 2:
        return Fit(0, 0)
    while sizes[-1] == 1:  # footnotes
        sizes.pop()
    table = sizes[sizes.index(usual) :]
    cells = [cell for line in lines[-10:] for cell in line.cells[:JUDGED_COLUMNS] if cell]
    return Fit(table.count(usual) / len(table), sum(map(is_number, cells)) / len(cells))


def skip_titles(lines: list[Line]) -> list[Line]:
    """Leave out the lines above the table: those too sparse, or too long, to be rows of it."""
    body = lines[len(lines) // 2 :]
    filled, width = median(line.filled for line in body), median(line.width for line in body)
    longest = max(len(line.cells) for line in body)
    for start, line in enumerate(lines):
        has_words = any(map(is_word, line.cells[:JUDGED_COLUMNS]))
        is_lone = line.filled == 1 and filled > 1 and (has_words or len(line.cells) < width)
        is_sparse = is_lone or (has_words and line.filled < filled / 2)
        # R and pandas leave the corner blank, so a header of one column has one name.
        lacks_only_corner = not line.cells[0] and line.filled + 1 == line.width == width
        fits = width - 1 <= len(line.cells) <= longest
        is_misfit = has_words and not fits and line.width < width
        is_comment = line.cells[0].startswith("#") and line.width != width
        # Files of word vectors start with their count and their length.
        is_shape = start == 0 and width > 2 and line.cells[1:] == [f"{width - 1:.0f}"]
        if not ((is_sparse and not lacks_only_corner) or is_misfit or is_comment or is_shape):
            return lines[start:]
    return lines


def holds_index_value_pairs(head: str) -> bool:
    """Whether most cells are like `3:0.5`, as in a libsvm file, and are not times of day."""
    cells = re.split(r"[\s,;]+", head[:20_000].strip())
    pairs = [cell for cell in cells if re.fullmatch(INDEX_VALUE_PAIR, cell)]
    times = all(re.fullmatch(r"\d+:[0-5]\d(\.\d+)?", pair) for pair in pairs)
    return 2 * len(pairs) > len(cells) and not times

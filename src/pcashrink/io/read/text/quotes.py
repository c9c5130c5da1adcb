"""A stray quote opens a cell that swallows the lines below it."""

import re
from collections.abc import Iterator
from statistics import mode
from typing import TextIO

from pcashrink.errors import InputError
from pcashrink.io import limits
from pcashrink.io.cells import is_number
from pcashrink.io.read.text.lines import WHITESPACE, split_cells, split_lines

CLOSING = re.compile(r'(?:[^"]|"")*+"')


def uses_quotes(file: TextIO, head: str, separator: str) -> bool:
    """Whether quotes enclose cells. Tabs and spaces are often written with no quoting at all."""
    line = _stray_quote(file, head, separator)
    if line is None:
        return True
    enclosed = re.findall(r'(?m)(?:^|[\t ])"[^"\t\n]+"(?=[\t ]|$)', head)
    if separator in ("\t", WHITESPACE) and len(enclosed) < 2:
        return False
    raise InputError(f"line {line} opens a quote that its row does not close; check its quotes")


def _stray_quote(file: TextIO, head: str, separator: str) -> int | None:
    """The line of the first quote that is never closed well, or that encloses whole rows."""
    rows = [line.cells for line in split_lines(head, separator, quoted=False)]
    width = mode(map(len, rows))
    usual = [cells for cells in rows if len(cells) == width][-1]
    numeric = [index for index, cell in enumerate(usual) if is_number(cell)]

    def is_row(line: str) -> bool:
        cells = next(split_cells([line], separator, quoted=False))
        return len(cells) == width and all(is_number(cells[index]) for index in numeric[:3])

    numbered = enumerate(file, 1)
    for number, line in numbered:
        if line.count('"') % 2 and next(split_cells([line], separator))[-1].endswith("\n"):
            enclosed = _rest_of_record(numbered, separator)
            telling = numeric or width > 2
            if enclosed is None or (telling and is_row(line) and is_row(enclosed[0])):
                return number
    return None


def _rest_of_record(numbered: Iterator[tuple[int, str]], separator: str) -> list[str] | None:
    """The further lines of a record whose quote is open. None unless it closes at a cell's end."""
    lines, size = [], 0
    for _, line in numbered:
        lines.append(line)
        size += len(line)
        if closing := CLOSING.match(line):
            rest = line[closing.end() :]
            if rest.strip() and not rest.startswith((separator, " ")):
                return None
            if rest.count('"') % 2 == 0:
                return lines
        if size > limits.LINE_BYTES:
            break
    return None

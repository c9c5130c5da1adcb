"""Text that a spreadsheet opened with the wrong separator, and then saved.

It took each line for one cell, which it put in quotes, or it padded the lines with its own
separator.
"""

import re
from collections.abc import Callable
from functools import partial

from pcashrink.io.cells import is_number
from pcashrink.io.read.text.lines import WHITESPACE, choose_separator

QUOTED_LINE = re.compile(r'"((?:[^"]|"")*)"[,;]*\n?')
Repair = Callable[[str], str]


def repair_for(head: str) -> tuple[Repair, str] | None:
    """What gives each line back as it was, and a note that says so. None if none has changed."""
    lines = [line for line in head.split("\n") if line.strip()]
    if _are_quoted_whole(lines):
        return _unquoted, "Took off the quotes around whole lines."
    for mark in ",;":
        if _are_padded(lines, mark):
            return partial(_unpadded, mark), f"Took off the {mark!r} that pad the ends of lines."
    return None


def _unquoted(line: str) -> str:
    found = QUOTED_LINE.fullmatch(line)
    return found[1].replace('""', '"') + "\n" if found else line


def _unpadded(mark: str, line: str) -> str:
    return line.rstrip(f"{mark}\n") + "\n"


def _are_quoted_whole(lines: list[str]) -> bool:
    """Whether such lines hold rows. A number, a list or a note may stand alone in quotes."""
    contents = [found[1] for line in lines if (found := QUOTED_LINE.fullmatch(line))]
    rows = [each for each in contents if not (is_number(each) or re.match(r"\w*[\[({]", each))]
    # It may have quoted only the lines that had quotes of their own.
    had_quotes = any(re.search(r'\d[,;]""', row) for row in rows)
    if 2 * len(rows) <= len(lines) and not had_quotes:
        return False
    head = "\n".join(_unquoted(line).rstrip("\n") for line in lines)
    return choose_separator(head) != WHITESPACE


def _are_padded(lines: list[str], mark: str) -> bool:
    padding = [len(line) - len(line.rstrip(mark)) for line in lines]
    if max(padding, default=0) < 2 and 2 * sum(padding) <= len(lines):
        return False
    head = "\n".join(line.rstrip(mark) for line in lines)
    if (separator := choose_separator(head)) in (mark, WHITESPACE):
        return False
    # In a file that this mark does separate, the other one would not be in every line.
    return all(separator in line for line in lines[len(lines) // 2 :][:3])

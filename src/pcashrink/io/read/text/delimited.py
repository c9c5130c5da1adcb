"""Reading delimited text, whole or in pieces."""

import csv
import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError, listing
from pcashrink.io import limits
from pcashrink.io.cells import MISSING_NUMBERS, as_text, decimal_of, holds_text, is_word
from pcashrink.io.exact_csv import read_csv
from pcashrink.io.formulas import unescaped
from pcashrink.io.names import ROW_NAMES
from pcashrink.io.read.text.header import Sections, find_sections
from pcashrink.io.read.text.lines import (
    JUDGED_COLUMNS,
    WHITESPACE,
    Line,
    choose_separator,
    holds_index_value_pairs,
    split_lines,
    with_spaced_header,
)
from pcashrink.io.read.text.quotes import uses_quotes
from pcashrink.io.read.text.resaved import repair_for
from pcashrink.io.read.text.strays import repeats_header, stray_columns, titles_of_more_tables
from pcashrink.io.table import Expected, Table, column_names, piece_rows

Opener = Callable[[], TextIO]
HEAD_LINES = 400
HEAD_BYTES = 1_000_000


@dataclass(frozen=True)
class Text:
    """Delimited text that can be read more than once."""

    open: Opener
    separator: str
    quoted: bool = True
    typed: bool = False  # its numbers were stored as such, so 1.234 has one reading
    notes: tuple[str, ...] = ()

    def first_lines(self) -> list[Line]:
        lines = split_lines(_head(self.open), self.separator, self.quoted)
        if not lines:
            raise InputError("the file is empty; give a table with at least three rows")
        return with_spaced_header(lines) if self.separator == WHITESPACE else lines


@contextmanager
def open_text(opener: Opener, options: ReadOptions, limited: bool = True) -> Iterator[Text]:
    """Find out how a user's file is separated and quoted, and whether it is within the limits."""
    head = _head(opener)
    if holds_index_value_pairs(head):
        raise InputError(
            "the cells are index:value pairs, but not as libsvm has them; start each line with its "
            "label, part the pairs by spaces, and end the file's name in .svm"
        )
    if (found := repair_for(head)) is None:
        yield _examined(opener, head, options, limited)
        return
    repair, note = found
    if limited:
        _check_length(opener, 1)
    with opener() as file, _scratch_file(lambda copy: copy.writelines(map(repair, file))) as again:
        yield replace(_examined(again, _head(again), options, limited), notes=(note,))


def _examined(opener: Opener, head: str, options: ReadOptions, limited: bool) -> Text:
    named = {"tab": "\t", "whitespace": WHITESPACE}.get(options.separator or "")
    text = Text(opener, named or options.separator or choose_separator(head))
    lines = text.first_lines()
    if limited:
        _check_length(opener, lines[len(lines) // 2].width)
    with opener() as file:
        return replace(text, quoted=uses_quotes(file, head, text.separator))


@contextmanager
def cells_as_text(rows: Iterable[Iterable[object]], typed: bool = True) -> Iterator[Text]:
    """Cells from another format as tab-separated text, so that one reader decides for all."""
    with _scratch_file(lambda file: csv.writer(file, delimiter="\t").writerows(rows)) as opener:
        yield Text(opener, "\t", typed=typed)


@contextmanager
def _scratch_file(write: Callable[[TextIO], object]) -> Iterator[Opener]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.txt")
        with path.open("w", encoding="utf-8", newline="") as file:
            write(file)
        yield lambda: path.open(encoding="utf-8")


def read_text(
    text: Text, options: ReadOptions, expected: Expected | None = None
) -> Iterator[Table]:
    """The table: whole or, if its columns are `expected`, in pieces."""
    lines = text.first_lines()
    sections = find_sections(lines, options, expected)
    if not sections.body:
        raise InputError("the file has a header and no rows; give at least three rows")
    cells = _header_cells(sections)
    titles = {line.cells[0] for line in lines if line.number < sections.body[0].number}
    names = _names(cells, sections, expected)
    sample = (cell for line in sections.body for cell in line.cells[:JUDGED_COLUMNS])
    decimal = options.decimal or decimal_of(islice(sample, 20_000))
    first_line = sections.body[0].number
    if expected is None:
        worded = {at for line in sections.body[:3] for at, c in enumerate(line.cells) if is_word(c)}
        named = options.text_columns
        spelt = [name for at, name in enumerate(names) if at in worded or name_key(name) in named]
        frames = iter([_whole(_Parser(text, first_line, names, decimal), spelt)])
    else:
        spelt = [name for name in names if name_key(name) not in expected.numbers]
        parser = _Parser(text, first_line, names, decimal or expected.decimal)
        frames = parser.frames(spelt, piece_rows(len(names)))

    notes, rows_read = _notes(text, lines, sections), 0
    not_columns = [line.cells[0] for line in sections.more_headers]
    unnamed = [name for name, cell in zip(names, cells, strict=True) if not cell]
    for frame in frames:
        # Blank lines, and the columns that trailing separators make, are not part of the table.
        line_numbers = frame.index.to_numpy() + first_line
        table = Table(frame, notes, line_numbers, decimal)
        filled = np.flatnonzero(frame.notna().to_numpy().any(axis=1))
        repeated = repeats_header(frame, cells) if sections.header else []
        if repeated:
            notes.append(f"Skipped the header where it comes again: {len(repeated):,} lines.")
        if expected is not None and len(filled) and (empty := filled[-1] + 1 - len(filled)):
            notes.append(f"Skipped {empty:,} lines that hold nothing.")
        titled = titles_of_more_tables(frame, line_numbers, filled, repeated, titles)
        rows = np.setdiff1d(filled, [*repeated, *titled], assume_unique=True)
        table = table if len(rows) == len(frame) else table.take(rows)
        table.frame.index = pd.RangeIndex(rows_read, rows_read + len(rows))
        if expected is None:
            table.frame = table.frame.drop(columns=[n for n in unnamed if frame[n].isna().all()])
            table.left_out = stray_columns(table, cells, names) if sections.header else {}
        for name in table.frame.select_dtypes(exclude=["number", "bool"]):
            if holds_text(table.frame[name]):
                table.frame[name] = unescaped(table.frame[name])
        yield replace(table, not_columns=not_columns)
        notes, rows_read = [], rows_read + len(rows)


def _head(opener: Opener) -> str:
    lines: list[str] = []
    size = 0
    with opener() as file:
        while len(lines) < HEAD_LINES and (size < HEAD_BYTES or len(lines) < 12):
            line = file.readline(limits.LINE_BYTES + 1)
            limits.check_size(len(line), limits.LINE_BYTES, "characters in one line")
            if "\0" in line:
                raise InputError("the file is not text; check its extension, or set `encoding`")
            lines.append(line)
            size += len(line)
    return "".join(lines)


def _check_length(opener: Opener, columns: int) -> None:
    rows = size = 0
    with opener() as file:
        while block := file.read(2**22):
            rows, size = rows + block.count("\n"), size + len(block)
            limits.check_size(size, limits.TEXT_BYTES, "bytes of text")
            limits.check_shape(max(1, rows - 1), columns)


def _notes(text: Text, lines: list[Line], sections: Sections) -> list[str]:
    header, others = sections.header, sections.more_headers
    notes = list(text.notes)
    if not header:
        notes.append("The file has no header, so columns are named by their number.")
    start = min(line.number for line in [header or sections.body[0], *others])
    if titles := [next(filter(None, line.cells)) for line in lines if line.number < start]:
        notes.append(f"Skipped the lines above the table: {listing(titles, 3)}.")
    notes += [
        f"Read line {line.number} ({listing(filter(None, line.cells), 3)}) as part of the header."
        for line in others
    ]
    if not text.quoted:
        notes.append("A quote is never closed, so quotes are read as ordinary characters.")
    return notes


def _header_cells(sections: Sections) -> list[str]:
    """One cell for each column, and one spare for a trailing separator further down."""
    header, body = sections.header, sections.body
    widths = [line.width for line in body]
    usual = max(set(widths), key=widths.count)
    cells = list(header.cells[: header.width]) if header else []
    distinct = len({line.cells[0] for line in body}) == len(body)
    if header and len(header.cells) == min(len(line.cells) for line in body) - 1 == usual - 1:
        cells = ["", *cells] if distinct else cells  # R writes no name above its row names
    # Spreadsheets pad every line, so only a line that outgrows the header's cells is ragged.
    room = max(len(cells), len(header.cells)) if header else max(usual, len(body[0].cells))
    for line in body:
        if line.width > room:
            raise InputError(_ragged(line.number, line.width, room))
    if cells and cells[0].startswith("# "):
        cells[0] = cells[0][2:]
    return cells + [""] * (max(room, *(len(line.cells) for line in body)) - len(cells))


def _names(cells: list[str], sections: Sections, expected: Expected | None) -> list[str]:
    if sections.header:
        names = [cells[0] or ROW_NAMES, *cells[1:]]
        return column_names(unescaped(pd.Series(names, dtype="str")))
    if expected is None:
        return column_names(cells)
    names = expected.names_for(max(line.width for line in sections.body), len(cells))
    return column_names([*names, *cells[len(names) :]])


def _ragged(line: int | str, found: int | str, expected: int | str) -> str:
    return (
        f"line {line} has {found} cells where {expected} are expected; "
        "correct it, or set `separator` or `header`"
    )


@dataclass(frozen=True)
class _Parser:
    text: Text
    first_line: int
    names: list[str]
    decimal: str | None

    def frames(self, spelt: list[str], rows: int | None = None) -> Iterator[pd.DataFrame]:
        """The columns in `spelt` stay text: "None" is a missing number, but a fair category."""
        separator, as_spelt = self.text.separator, set(spelt)
        try:
            with self.text.open() as file:
                reader = read_csv(
                    file,
                    sep=r"\s+" if separator == WHITESPACE else separator,
                    decimal="," if self.decimal == "," and separator != "," else ".",
                    quoting=csv.QUOTE_MINIMAL if self.text.quoted else csv.QUOTE_NONE,
                    names=self.names,
                    dtype=dict.fromkeys(spelt, "str"),
                    na_values={n: [""] if n in as_spelt else MISSING_NUMBERS for n in self.names},
                    keep_default_na=False,
                    skiprows=self.first_line - 1,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    low_memory=rows is None and len(self.names) < 1_000,  # slow if wide
                    iterator=True,
                    chunksize=rows,
                )
                yield from reader
        except pd.errors.ParserError as error:
            if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
                raise InputError(_ragged(found[2], found[3], found[1])) from None
            raise InputError(f"the table cannot be read ({error}); check its quotes") from None


def _whole(parser: _Parser, spelt: list[str]) -> pd.DataFrame:
    """Read again, as it is spelt, each column that turns out to be text or to have two readings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        (frame,) = parser.frames(spelt)
    text = {str(name) for name, kind in frame.dtypes.items() if kind.kind == "O"}
    again = list(text - set(spelt))
    if parser.decimal is None and not parser.text.typed:
        again += _pointed_thousands(parser, frame)
    if again:
        del frame
        (frame,) = parser.frames([*spelt, *again])
    return frame


def _pointed_thousands(parser: _Parser, frame: pd.DataFrame) -> list[str]:
    """The columns with cells like 1.200 beside cells like 950, if no point is a decimal one."""
    floats = [str(name) for name, kind in frame.dtypes.items() if kind.kind == "f"]
    pointed: set[str] = set()
    bare: set[str] = set()
    for piece in parser.frames(floats, piece_rows(frame.shape[1])) if floats else ():
        for name in floats:
            cells = as_text(piece[name])
            grouped = cells.str.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}")
            if cells[~grouped].str.contains(".", regex=False).any():
                return []
            if grouped.any():
                pointed.add(name)
            if cells.str.fullmatch(r"[-+]?[1-9]\d{0,2}").any():
                bare.add(name)
    return sorted(pointed & bare)

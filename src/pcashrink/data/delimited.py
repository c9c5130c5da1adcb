"""Reading delimited text, once its layout is known."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any, TextIO

import numpy as np
import pandas as pd

from pcashrink.data import layout, limits
from pcashrink.data.cells import MISSING_NUMBERS, decimal_of
from pcashrink.data.options import Options, name_key
from pcashrink.data.table import Table, column_names
from pcashrink.errors import InputError, listing

Opener = Callable[[], TextIO]
HEAD_LINES = 400
HEAD_BYTES = 1_000_000


def read_delimited(opener: Opener, options: Options) -> Table:
    head = _head(opener)
    named = {"tab": "\t", "whitespace": layout.WHITESPACE}.get(options.separator or "")
    separator = named or options.separator or layout.choose_separator(head)
    lines = layout.split_lines(head, separator)
    if not lines:
        raise InputError("the file is empty; give a table with at least three rows")
    _check_length(opener, lines[-1].width)
    if options.transpose:
        start = layout.skip_titles(lines)[0].number
        upright = replace(options, transpose=False, separator="tab")
        table = read_delimited(_transposed(opener, separator, start), upright)
        return replace(table, lines=None, notes=[*table.notes, "Transposed: samples are columns."])

    header, body = layout.split_header(lines, options)
    if not body:
        raise InputError("the file has a header and no rows; give at least three rows")
    notes = [] if header else ["The file has no header, so columns are named by their number."]
    if titles := [line.cells[0] for line in lines if line.number < (header or body[0]).number]:
        notes.append(f"Skipped the lines above the table: {listing(titles, 3)}.")
    cells = _header_cells(header, body)
    names = column_names(cells)
    sample = (cell for line in body for cell in line.cells[: layout.JUDGED_COLUMNS])
    decimal = options.decimal or decimal_of(islice(sample, 20_000))
    text = [name for name in names if name_key(name) in options.text_columns]
    frame = _parse(opener, separator, body[0].number - 1, names, text, decimal or ".")

    # Blank lines, and the columns that trailing separators make, are not part of the table.
    known = frame.notna().to_numpy()
    phantom = [
        n
        for n, cell, used in zip(names, cells, list(np.any(known, axis=0)), strict=True)
        if not (cell or used)
    ]
    rows = np.flatnonzero(known.any(axis=1))
    frame = frame if len(rows) == len(frame) else frame.take(rows).reset_index(drop=True)
    frame = frame.drop(columns=phantom)
    if header and not cells[0]:
        frame = frame.rename(columns={"column_1": "Unnamed: 0"})  # as pandas calls row names
    return Table(frame, notes, rows + body[0].number, decimal)


def cells_as_text(rows: Iterable[Iterable[Any]]) -> Opener:
    """Cells from another format as tab-separated text, so that one reader decides for all."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return _in_memory(text.getvalue())


def _in_memory(text: str) -> Opener:
    data = text.encode()
    return lambda: io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")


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
    return "".join(lines).removeprefix("\ufeff")


def _check_length(opener: Opener, columns: int) -> None:
    rows = size = 0
    with opener() as file:
        while block := file.read(2**22):
            rows, size = rows + block.count("\n"), size + len(block)
            limits.check_size(size, limits.TEXT_BYTES, "bytes of text")
            limits.check_shape(max(1, rows - 1), columns)


def _header_cells(header: layout.Line | None, body: list[layout.Line]) -> list[str]:
    """One cell for each column, and one spare for a trailing separator further down."""
    widths = [line.width for line in body]
    usual = max(set(widths), key=widths.count)
    cells = list(header.cells[: header.width]) if header else []
    if header and len(header.cells) == min(widths) - 1 and _distinct(body):
        cells.insert(0, "")  # R writes no name above its row names
    # Spreadsheets pad every line, so only a line that outgrows the header's cells is ragged.
    room = max(len(cells), len(header.cells)) if header else max(usual, len(body[0].cells))
    for line in body:
        if line.width > room:
            raise InputError(_ragged(line.number, line.width, room))
    if cells and cells[0].startswith("# "):
        cells[0] = cells[0][2:]
    return cells + [""] * (max(room, *(len(line.cells) for line in body)) - len(cells))


def _distinct(body: list[layout.Line]) -> bool:
    return len({line.cells[0] for line in body}) == len(body)


def _ragged(line: int | str, found: int | str, expected: int | str) -> str:
    return (
        f"line {line} has {found} cells where {expected} are expected; "
        "correct it, or set `separator` or `header`"
    )


def _parse(
    opener: Opener, separator: str, skip: int, names: list[str], text: list[str], decimal: str
) -> pd.DataFrame:
    def read(**more: Any) -> pd.DataFrame:
        with opener() as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are read again
            frame: pd.DataFrame = pd.read_csv(
                file,
                sep=r"\s+" if separator == layout.WHITESPACE else separator,
                decimal="." if decimal == separator else decimal,
                names=names,
                skiprows=skip,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                low_memory=len(names) < 1_000,  # in pieces, a wide table is slow
                **more,
            )
        return frame

    missing = {name: [""] if name in text else MISSING_NUMBERS for name in names}
    try:
        frame = read(na_values=missing, dtype=dict.fromkeys(text, "str"))
    except pd.errors.ParserError as error:
        if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            raise InputError(_ragged(found[2], found[3], found[1])) from None
        raise InputError(f"the table cannot be read ({error}); check its quotes") from None
    # Text is read again as it is spelt: "None" is a missing number, but a fair category.
    kinds = frame.dtypes.items()
    if spelt := [str(name) for name, kind in kinds if kind.kind == "O" and name not in text]:
        frame[spelt] = read(usecols=spelt, na_values=[""], dtype="str")
    return frame


def _transposed(opener: Opener, separator: str, start: int) -> Opener:
    """The file with rows for columns. Lines are turned in batches, to hold few cells at once."""
    batches: list[list[str]] = []
    with opener() as file:
        lines = islice(file, start - 1, None)
        while batch := "".join(islice(lines, 1_000)):
            rows = [line.cells for line in layout.split_lines(batch.lstrip("\ufeff"), separator)]
            if not batches and len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:
                rows[0].insert(0, "")
            if rows:
                with cells_as_text(zip_longest(*rows, fillvalue=""))() as turned:
                    batches.append(turned.read().split("\n")[:-1])
    if len({len(batch) for batch in batches}) > 1:
        raise InputError("the lines differ in length, so they cannot be transposed; correct them")
    return _in_memory("\n".join(map("\t".join, zip(*batches, strict=True))))

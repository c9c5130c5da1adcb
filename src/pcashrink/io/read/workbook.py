"""The cells of a spreadsheet."""

import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pcashrink.errors import InputError, listing
from pcashrink.io import limits

LONGEST_WHOLE = 1e16  # beyond this a float's last digits are not the user's


def sheet_rows(
    path: Path, wanted: str | int | None, limited: bool, notes: list[str]
) -> Iterator[list[object]]:
    """The rows of the `wanted` sheet, or of the only one that holds a table."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("it holds no workbook")
    limits.check_size(size, limits.WORKBOOK_BYTES, "bytes in the workbook")
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = _choose_sheet(book, wanted, notes)
    except CalamineError as error:
        raise ValueError(str(error)) from None
    last_row, last_column = sheet.end or (-1, -1)
    if limited:
        limits.check_shape(last_row + 1, last_column + 1)
    for row in _rows(sheet):
        margin: list[object] = [""] * (last_column + 1 - len(row))
        yield margin + list(map(_as_shown, row))


def _choose_sheet(
    book: CalamineWorkbook, wanted: str | int | None, notes: list[str]
) -> CalamineSheet:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    if wanted is None:
        visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        opened = [_open(book, name) for name in visible or names[:1]]
        filled = [sheet for sheet in opened if any(map(any, _rows(sheet)))] or opened[:1]
        matches = list(filter(_is_table, filled)) or filled
        if len(matches) == 1 and len(filled) > 1:
            notes.append(f"Read the sheet {matches[0].name!r}: the others hold no table.")
    else:
        named = [name for name in names if name.casefold() == str(wanted).casefold()]
        named = named or [name for n, name in enumerate(names, 1) if str(n) == str(wanted)]
        matches = [_open(book, name) for name in named]
    if len(matches) != 1:
        raise InputError(f"set `sheet` to one of the sheets {listing(names)}")
    return matches[0]


def _open(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise InputError(
            f"the sheet {name!r} spans over 100,000,000 cells; delete any value that lies far from "
            "the table, or save it as CSV"
        ) from None


def _rows(sheet: CalamineSheet) -> Iterator[Sequence[object]]:
    """From the first row, but only from the first column that holds something."""
    return sheet.iter_rows(preserve_errors=True) if sheet.end else iter(())


def _is_table(sheet: CalamineSheet) -> bool:
    """Whether three rows have two cells each. A page of notes has one."""
    wide = (row for row in _rows(sheet) if sum(cell != "" for cell in row) > 1)
    return len(list(islice(wide, 3))) == 3


def _as_shown(cell: object) -> object:
    """A class is 1 and not 1.0, an error is its mark, and all dates are spelt alike."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < LONGEST_WHOLE else cell
    if isinstance(cell, CellError):
        return cell.value
    return datetime.combine(cell, time()) if type(cell) is date else cell

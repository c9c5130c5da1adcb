"""The cells of a spreadsheet."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from openpyxl import load_workbook

from pcashrink.errors import InputError, listing
from pcashrink.io import limits


def sheet_rows(
    path: Path, wanted: str | int | None, limited: bool, notes: list[str]
) -> Iterator[list[object]]:
    """The rows of the `wanted` sheet, or of the only one that holds a table."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("it holds no workbook")
    limits.check_size(size, limits.WORKBOOK_BYTES, "bytes in the workbook")
    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        sheets = book.worksheets
        for sheet in sheets:
            # Some programs record a wrong size, which would cut the table.
            sheet.reset_dimensions()
        if wanted is None:
            visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
            filled = [sheet for sheet in visible if any(map(any, sheet.values))] or sheets[:1]
            matches = [sheet for sheet in filled if _is_table(sheet.values)] or filled
            if len(matches) == 1 and len(filled) > 1:
                notes.append(f"Read the sheet {matches[0].title!r}: the others hold no table.")
        else:
            matches = [s for s in sheets if s.title.casefold() == str(wanted).casefold()]
            matches = matches or [s for n, s in enumerate(sheets, 1) if str(n) == str(wanted)]
        if len(matches) != 1:
            raise InputError(f"set `sheet` to one of the sheets {listing(s.title for s in sheets)}")
        width = 0
        for number, row in enumerate(matches[0].values, 1):
            width = max(width, len(row))  # a row's last cells are not stored if they are empty
            if limited:
                limits.check_shape(number, width)
            yield [*row, *[None] * (width - len(row))]


def _is_table(rows: Iterable[tuple[object, ...]]) -> bool:
    """Whether three rows have two cells each. A page of notes has one."""
    wide = (row for row in rows if sum(cell is not None for cell in row) > 1)
    return len(list(islice(wide, 3))) == 3

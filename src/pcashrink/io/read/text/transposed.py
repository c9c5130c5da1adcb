"""Tables whose samples are in columns."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError, listing
from pcashrink.io.cells import is_number, is_word
from pcashrink.io.read.text.delimited import Text, cells_as_text, read_text
from pcashrink.io.read.text.lines import JUDGED_COLUMNS, Line, skip_titles, split_cells
from pcashrink.io.table import Expected, Table

BATCH_LINES = 1_000
UNIT_SEPARATOR = "\x1f"


def read_transposed(text: Text, options: ReadOptions, expected: Expected | None) -> Iterator[Table]:
    """The upright table, without the file's columns that describe its rows and are no samples."""
    lines = skip_titles(text.first_lines())
    names = lines[0].cells
    if len(lines) > 1 and len(names) == len(lines[1].cells) - 1:
        names = ["", *names]  # R writes no name above its row names
    unwanted = set(map(name_key, options.drop))
    dropped = [at for at, name in enumerate(names) if at and name_key(name) in unwanted]
    described = _annotations(names, lines[1:], dropped)
    reasons = {"named in `drop`": dropped, "text that describes the rows": described}
    notes = ["Transposed: samples are columns."] + [
        f"Left out the file's columns {listing((names[at] for at in columns), 1000)}: {reason}."
        for reason, columns in reasons.items()
        if columns
    ]
    skipped = {*dropped, *described}
    rows = (row for at, row in enumerate(_turned(text, lines[0], names)) if at not in skipped)
    with cells_as_text(rows, text.typed) as upright:
        for table in read_text(upright, options, expected):
            left_out = {names[at]: "" for at in dropped}
            yield replace(table, lines=None, notes=[*table.notes, *notes], left_out=left_out)
            notes = []


def _annotations(names: list[str], body: list[Line], dropped: list[int]) -> list[int]:
    """The columns, after the first, that hold words in the lines where samples hold numbers."""
    measured = [
        line.cells for line in body[-30:] if sum(map(is_number, line.cells[:JUDGED_COLUMNS])) > 2
    ]
    worded = [
        at
        for at, cells in enumerate(zip(*measured, strict=False))
        if at and at not in dropped and 2 * sum(map(is_word, cells)) > len(cells)
    ]
    samples = sorted(set(range(1, len(names))) - {*worded, *dropped})
    if samples and any(samples[0] < at < samples[-1] for at in worded):
        raise InputError(
            f"the columns {listing(names[at] for at in worded)} describe the rows, and those "
            f"beside them may too; `drop` all that are no samples, among {listing(names[1:], 20)}"
        )
    return worded


def _turned(text: Text, first: Line, names: list[str]) -> Iterator[list[str]]:
    """The file's columns. Each batch of lines is kept as one string a column, to save memory."""
    batches = [names]
    with text.open() as file:
        records = split_cells(file, text.separator, text.quoted)
        lines = (
            (number, cells)
            for number, cells in islice(enumerate(records, 1), first.number, None)
            if any(cells) and not (len(cells) == 1 and cells[0].startswith(("#", "!")))
        )
        while batch := [_fitted(*line, len(names)) for line in islice(lines, BATCH_LINES)]:
            batches.append([UNIT_SEPARATOR.join(column) for column in zip(*batch, strict=True)])
    for parts in zip(*batches, strict=True):
        yield UNIT_SEPARATOR.join(parts).split(UNIT_SEPARATOR)


def _fitted(number: int, cells: list[str], width: int) -> list[str]:
    if any(cells[width:]):
        raise InputError(
            f"line {number} has {len(cells)} cells where {width} are expected, so the table "
            "cannot be transposed; correct it"
        )
    return cells[:width] + [""] * (width - len(cells))

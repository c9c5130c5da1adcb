"""The largest input that is accepted, checked before the memory is taken."""

from pcashrink.errors import InputError

ROWS = 10_000_000
COLUMNS = 200_000
CELLS = 250_000_000
COMPONENTS = 5_000  # the smaller of rows and columns
TEXT_BYTES = 5 * 10**9  # after decompression
LINE_BYTES = 20_000_000
WORKBOOK_BYTES = 10**9  # after decompression
CLASSES = 1_000
LEVELS = 100  # of one categorical column
MAGNITUDE = 1e60  # squares of squares must neither overflow nor vanish


def check_shape(rows: int, columns: int) -> None:
    for size, limit, what in (
        (rows, ROWS, "rows"),
        (columns, COLUMNS, "columns"),
        (rows * columns, CELLS, "cells"),
        (min(rows, columns), COMPONENTS, "possible components (the smaller of rows and columns)"),
    ):
        check_size(size, limit, what)


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(
            f"the table has at least {size:,} {what}, and the limit is {limit:,}; take a sample"
        )

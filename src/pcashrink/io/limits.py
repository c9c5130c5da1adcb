"""The largest input that is accepted, checked before the memory is taken."""

import shutil
from collections.abc import Sequence
from pathlib import Path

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
VECTORS = 20_000_000
QUERIES = 100_000
SPARSE_COLUMNS = 2**21
STORED_VALUES = 10**9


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
            f"the data has at least {size:,} {what}, and the limit is {limit:,}; take a sample"
        )


def check_vectors(rows: int, width: int) -> None:
    """Vectors are streamed, so the disk bounds their cells."""
    check_size(rows, VECTORS, "vectors")
    check_size(width, COLUMNS, "dimensions")
    check_size(min(rows, width), COMPONENTS, "dimensions")


def check_sparse(shape: Sequence[int], stored: int) -> None:
    rows, columns = shape
    check_size(int(rows), ROWS, "rows")
    check_size(int(columns), SPARSE_COLUMNS, "sparse columns")
    check_size(int(stored), STORED_VALUES, "stored values")


def check_disk(size: int, folder: Path) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"a working copy of the vectors takes {size / 1e9:,.1f} GB, and the disk of the "
            f"results has {free / 1e9:,.1f} GB free; make room, or run on a larger disk"
        )

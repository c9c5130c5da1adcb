"""Vectors in JSON Lines: each line is a list of numbers, or an object that holds some."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError
from pcashrink.io.read.files import open_file
from pcashrink.io.vectors.formats import Stored, check_widths, place

LOOKED_AT = 16  # lines that show which fields there are, as the very first may lack one


def json_arrays(path: Path) -> dict[str, Stored]:
    """Each field of numbers or of plain values by its name, which for a bare list is empty."""
    status, arrays = path.stat(), {}
    rows = _count_lines(path, status.st_size, status.st_mtime_ns)
    first = list(islice(_records(path), LOOKED_AT))
    for name in dict.fromkeys(name for record in first for name in record):
        values = [record[name] for record in first if record.get(name) is not None]
        if width := max((len(value) for value in values if _is_vector(value)), default=0):
            columns = [f"{name}_{index}" for index in range(width)] if name else None
            read = partial(_vectors, path, name, width)
            arrays[name] = Stored((rows, width), np.dtype("float64"), read, columns)
        elif not any(isinstance(value, list | dict) for value in values):
            arrays[name] = Stored((rows,), np.dtype(object), partial(_cells, path, name))
    return arrays


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_file(path, ReadOptions()) as file:
        yield from (numbered for numbered in enumerate(file, 1) if not numbered[1].isspace())


@lru_cache(maxsize=4096)
def _count_lines(path: Path, size: int, changed: int) -> int:
    """Once for each state of a file."""
    return sum(1 for _ in _lines(path))


def _records(path: Path) -> Iterator[dict[str, Any]]:
    for number, line in _lines(path):
        try:
            record = from_json(line)
        except ValueError as error:
            cause = str(error).partition(" at line")[0]
            raise InputError(
                f"{path.name}, line {number:,} is no whole JSON value ({cause}); write one a line"
            ) from None
        yield record if isinstance(record, dict) else {"": record}


def _is_vector(value: object) -> bool:
    return isinstance(value, list) and any(type(each) in (int, float) for each in value)


def _field(path: Path, name: str, size: int) -> Iterator[list[Any]]:
    values = (record.get(name) for record in _records(path))
    while block := list(islice(values, size)):
        yield block


def _cells(path: Path, name: str, size: int) -> Iterator[Array]:
    return (np.fromiter(block, object) for block in _field(path, name, size))


def _vectors(path: Path, name: str, width: int, size: int) -> Iterator[Array]:
    start = 0
    for block in _field(path, name, size):
        widths = [len(value) if isinstance(value, list) else 0 for value in block]
        check_widths(np.array(widths), width, path, start)
        rows = np.empty((len(block), width))
        for row, vector in enumerate(block):
            try:
                rows[row] = vector
            except (TypeError, ValueError, OverflowError):
                where = place(path, start + row)
                raise InputError(f"{where} holds a value that is no number; correct it") from None
        yield rows
        start += len(block)

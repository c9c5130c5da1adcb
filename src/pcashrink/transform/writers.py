"""Writing scores a piece at a time, to a file that appears whole or not at all."""

import csv
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
import pyarrow.parquet
from numpy.lib import format as npy

from pcashrink.io.formulas import escaped

Pieces = Iterable[pd.DataFrame]  # each has `row`, the identifiers, and then k scores


def write_scores(path: Path, pieces: Iterator[pd.DataFrame], k: int) -> None:
    first = next(pieces)  # most bad input shows here, before anything is made
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".pcashrink-") as folder:
        staged = Path(folder, path.name)
        with staged.open("wb") as file:
            WRITERS[path.suffix.lower()](file, chain([first], pieces), k)
        staged.replace(path)


def _csv(file: BinaryIO, pieces: Pieces, k: int) -> None:
    for piece in pieces:
        if file.tell() == 0:
            names = _as_text(piece.columns.to_series())
            csv.writer(header := io.StringIO(), lineterminator="\n").writerow(names)
            file.write(header.getvalue().encode())
        identifiers = {str(name): _as_text(piece[name]) for name in piece.columns[1:-k]}
        table = pyarrow.Table.from_pandas(piece.assign(**identifiers), preserve_index=False)
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def _as_text(values: pd.Series) -> pd.Series:
    """Users' text stays text in a spreadsheet, as it does in the result tables."""
    return (
        values if values.dtype.kind in "fiub" else escaped(values.astype("string")).astype("string")
    )


def escaped_identifiers(piece: pd.DataFrame, k: int) -> list[str]:
    """Those that get an apostrophe in a CSV file."""
    columns = (piece[name].dropna() for name in piece.columns[1:-k])
    texts = (column.astype("string") for column in columns if column.dtype.kind not in "fiub")
    return [cell for text in texts for cell in text[_as_text(text) != text]]


def _parquet(file: BinaryIO, pieces: Pieces, k: int) -> None:
    def as_table(piece: pd.DataFrame) -> pyarrow.Table:
        # The levels of a category, and so its type, would differ from piece to piece.
        text = [name for name in piece.columns[1:-k] if piece[name].dtype.kind == "O"]
        return pyarrow.Table.from_pandas(piece.astype(dict.fromkeys(text, "string")), None, False)

    tables = map(as_table, pieces)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema, use_dictionary=False) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _npy(file: BinaryIO, pieces: Pieces, k: int) -> None:
    def write_header(rows: int) -> None:
        # NumPy pads the header, so that the count of rows can grow in place.
        file.seek(0)
        npy.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (rows, k)}
        )

    write_header(rows := 0)
    for piece in pieces:
        file.write(np.asarray(piece.iloc[:, -k:], "<f8").tobytes())
        rows += len(piece)
    write_header(rows)


WRITERS: dict[str, Callable[[BinaryIO, Pieces, int], None]] = {
    ".csv": _csv,
    ".parquet": _parquet,
    ".npy": _npy,
}

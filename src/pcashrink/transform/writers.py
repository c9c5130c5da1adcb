"""Writing scores a piece at a time, to a file that appears whole or not at all."""

import csv
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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


@dataclass
class Written:
    rows: int = 0
    escaped: int = 0  # identifiers that got an apostrophe
    first_escaped: str = ""


def write_scores(path: Path, pieces: Iterator[pd.DataFrame], k: int) -> Written:
    first = next(pieces)  # most bad input shows here, before anything is made
    with staged(path) as draft, draft.open("wb") as file:
        return WRITERS[path.suffix.lower()](file, chain([first], pieces), k)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A draft, which takes the path's place once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".pcashrink-") as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)


def _csv(file: BinaryIO, pieces: Pieces, k: int) -> Written:
    """Users' text stays text in a spreadsheet, as it does in the result tables."""
    written = Written()
    for piece in pieces:
        if file.tell() == 0:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(escaped(piece.columns.to_series()))
            file.write(header.getvalue().encode())
        safe = {}
        for name in piece.columns[1:-k]:
            if piece[name].dtype.kind not in "fiub":
                text = piece[name].astype("string")
                safe[name] = escaped(text).astype("string")
                changed = text[safe[name] != text]
                written.escaped += len(changed)
                written.first_escaped = written.first_escaped or next(iter(changed), "")
        table = pyarrow.Table.from_pandas(piece.assign(**safe), preserve_index=False)
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
        written.rows += len(piece)
    return written


def _parquet(file: BinaryIO, pieces: Pieces, k: int) -> Written:
    def as_table(piece: pd.DataFrame) -> pyarrow.Table:
        # The levels of a category, and so its type, would differ from piece to piece.
        text = [name for name in piece.columns[1:-k] if piece[name].dtype.kind == "O"]
        return pyarrow.Table.from_pandas(piece.astype(dict.fromkeys(text, "string")), None, False)

    tables = map(as_table, pieces)
    first, rows = next(tables), 0
    with pyarrow.parquet.ParquetWriter(file, first.schema, use_dictionary=False) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))
            rows += len(table)
    return Written(rows)


def _npy(file: BinaryIO, pieces: Pieces, k: int) -> Written:
    def write_header(rows: int) -> None:
        # NumPy pads the header, so that the count of rows can grow in place.
        header = {"descr": "<f8", "fortran_order": False, "shape": (rows, k)}
        file.seek(0)
        npy.write_array_header_1_0(file, header)

    rows = 0
    write_header(rows)
    for piece in pieces:
        file.write(np.asarray(piece.iloc[:, -k:], "<f8").tobytes())
        rows += len(piece)
    write_header(rows)
    return Written(rows)


WRITERS: dict[str, Callable[[BinaryIO, Pieces, int], Written]] = {
    ".csv": _csv,
    ".parquet": _parquet,
    ".npy": _npy,
}

"""Users' files, by format. Each reader checks the size before it takes the memory."""

import codecs
import csv
import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, blocks
from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError
from pcashrink.io import limits
from pcashrink.io.cells import as_text
from pcashrink.io.matrix import numeric_matrix
from pcashrink.io.read import typed
from pcashrink.io.read.lists import unpack_cells
from pcashrink.io.read.summaries import only_samples
from pcashrink.io.read.text.delimited import Text, cells_as_text, open_text, read_text
from pcashrink.io.read.text.transposed import read_transposed
from pcashrink.io.table import Expected, Table, column_names, piece_rows

MARKED_ENCODINGS = ("utf-8-sig", "utf-16", "utf-32")
NOT_READ = {
    "SPSS": (".sav", ".zsav", ".por"),
    "Stata": (".dta",),
    "SAS": (".sas7bdat", ".xpt"),
    "R": (".rds", ".rda", ".rdata"),
    "MATLAB": (".mat",),
    "HDF5": (".hdf", ".loom", ".h5mu", ".h5seurat"),
    "NetCDF": (".nc",),
    "Arrow": (".feather", ".arrow"),
    "ORC or Avro": (".orc", ".avro"),
    "binary Excel": (".xls", ".xlsb"),
    "OpenDocument or Numbers": (".ods", ".numbers"),
    "pickle": (".pkl", ".pickle", ".joblib", ".pt", ".pth"),
    "JSON": (".json",),
    "HTML or XML": (".html", ".htm", ".xml"),
    "database": (".db", ".sqlite", ".sqlite3", ".duckdb", ".dbf", ".mdb", ".accdb"),
    "document": (".pdf", ".doc", ".docx"),
    "archive": (".zip", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz", ".zst"),
}


def read_table(path: Path, options: ReadOptions) -> Table:
    """The whole of a file, without the rows that are no samples."""
    (table,) = read_pieces(path, options, None)
    return table


def read_pieces(path: Path, options: ReadOptions, expected: Expected | None) -> Iterator[Table]:
    """The same in pieces of bounded size, if its columns are `expected`."""
    with explained(path, options):
        for table, following in pairwise(chain(_by_format(path, options, expected), [None])):
            assert table is not None
            ends_a_text = following is None and table.lines is not None
            may_sum_up = expected is None and not table.features_only  # new rows all get scores
            table = only_samples(table, footnotes=ends_a_text, summaries=may_sum_up)
            decimal = table.decimal or options.decimal
            yield unpack_cells(replace(table, decimal=decimal), options, expected is None)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def explained(path: Path, options: ReadOptions) -> Iterator[None]:
    """Turn what a library raises about a file into one line with the remedy."""
    try:
        yield
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {options.encoding} text; set `encoding` (such as cp1252), "
            "or correct the extension if it is no text file"
        ) from None
    except (ValueError, OSError, EOFError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path.name} cannot be read as its extension says ({' '.join(str(error).split())}); "
            "correct the extension, or save the file again"
        ) from None


def open_file(path: Path, options: ReadOptions) -> TextIO:
    try:
        codecs.lookup(options.encoding)
    except LookupError:
        raise InputError(f"`encoding` {options.encoding!r} is unknown; try cp1252") from None
    raw = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
    shown = json.detect_encoding(raw.peek(4)[:4])  # which reads a byte-order mark
    return io.TextIOWrapper(raw, encoding=shown if shown in MARKED_ENCODINGS else options.encoding)


def map_array(path: Path) -> Array:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        if "Python objects" not in str(error):
            raise
        raise InputError(
            f"{path.name} holds pickled objects, which are never loaded; save numbers or strings"
        ) from None


def array_as_table(matrix: Array, names: list[str] | None = None, first_row: int = 0) -> Table:
    rows = pd.RangeIndex(first_row, first_row + len(matrix))
    frame = pd.DataFrame(matrix, rows, names or column_names([""] * matrix.shape[1]), copy=False)
    return Table(frame, features_only=True)


def _by_format(path: Path, options: ReadOptions, expected: Expected | None) -> Iterator[Table]:
    suffix = suffix_of(path)
    for kind, suffixes in NOT_READ.items():
        if suffix in suffixes:
            raise InputError(
                f"{kind} files ({suffix}) are not read; save it as CSV, xlsx, Parquet or .npy"
            )
    if suffix == ".npy":
        yield from _array(path, options, expected)
    elif suffix in (".xlsx", ".xlsm"):
        from pcashrink.io.read.workbook import sheet_rows

        notes: list[str] = []
        with cells_as_text(sheet_rows(path, options.sheet, expected is None, notes)) as text:
            for table in _text(text, options, expected):
                yield replace(table, notes=notes + table.notes)
    elif suffix == ".parquet" or (suffix == ".arff" and _has_arff_header(path, options)):
        yield from _typed(path, options, expected)
    else:
        with open_text(partial(open_file, path, options), options, expected is None) as text:
            yield from _text(text, options, expected)


def _text(text: Text, options: ReadOptions, expected: Expected | None) -> Iterator[Table]:
    read = read_transposed if options.transpose else read_text
    return read(text, options, expected)


def _has_arff_header(path: Path, options: ReadOptions) -> bool:
    with open_file(path, options) as file:
        lines = (line.strip() for line in file)
        return next((line for line in lines if line and line[0] != "%"), "").startswith("@")


def _typed(path: Path, options: ReadOptions, expected: Expected | None) -> Iterator[Table]:
    if options.transpose:
        (table,) = _typed(path, options.replace(transpose=False), None)
        rows = table.frame.apply(as_text).itertuples(index=False)
        with cells_as_text(chain([table.frame.columns], rows)) as text:
            yield from read_transposed(text, options, expected)
    elif suffix_of(path) == ".parquet":
        yield from typed.read_parquet(path, expected)
    else:
        with open_file(path, options) as file:
            yield from typed.read_arff(file, expected)


def _array(path: Path, options: ReadOptions, expected: Expected | None) -> Iterator[Table]:
    def upright() -> Array:
        return map_array(path).T if options.transpose else map_array(path)

    shape = upright().shape
    if expected is None or len(shape) != 2:
        if len(shape) == 2:
            limits.check_shape(*shape)
        yield array_as_table(numeric_matrix(upright()))
        return
    names = expected.names_for_numbers(shape[1])
    for block in blocks(shape[0], piece_rows(shape[1])):
        # Mapped anew, so that the pages that were read are given back.
        yield array_as_table(numeric_matrix(np.array(upright()[block])), names, block.start)

"""Users' files, by format. Each reader checks the size before it takes the memory."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data import limits
from pcashrink.data.delimited import cells_as_text, read_delimited
from pcashrink.data.matrix import numeric_matrix
from pcashrink.data.options import Options
from pcashrink.data.table import Table, column_names
from pcashrink.errors import InputError, listing

UNSUPPORTED = (".xls", ".ods", ".pkl", ".pickle", ".npz", ".zip", ".json", ".h5", ".mat", ".rds")


def read_table(path: Path, options: Options) -> Table:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in UNSUPPORTED:
        raise InputError(f"{suffix} files are not read; save it as CSV, xlsx, Parquet or .npy")
    readers = {".xlsx": _workbook, ".xlsm": _workbook, ".parquet": _parquet, ".npy": _array}
    with _explained(path, options):
        return (readers | {".arff": _arff}).get(suffix, _text)(path, options)


def read_labels(path: Path, rows: int, options: Options) -> pd.Series:
    """One label a row: from an array, from the `target` column of a table, or from lines."""
    with _explained(path, options):
        if path.suffix.lower() == ".npy":
            labels = pd.Series(_load_array(path).ravel()).astype("str")
        elif options.target:
            table = read_table(path, Options(target=options.target, encoding=options.encoding))
            labels = table.frame[table.find(options.target, "target")]
        else:
            with _open_text(path, options) as file:
                lines = file.read().removeprefix("\ufeff").rstrip().split("\n")
            # A line is one label, commas and all. One line more than the rows is a header.
            cells = [",".join(cells) for cells in csv.reader(lines)]
            labels = pd.Series(cells[1:] if len(cells) == rows + 1 else cells)
    if len(labels) != rows:
        raise InputError(f"{path.name} has {len(labels):,} labels for {rows:,} rows; give one each")
    return labels


@contextmanager
def _explained(path: Path, options: Options) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {options.encoding} text; set `encoding` (such as cp1252 or "
            "utf-16), or correct the extension if it is no text file"
        ) from None
    except (ValueError, OSError, EOFError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path.name} cannot be read as its extension says ({error}); "
            "correct the extension, or save the file again"
        ) from None


def _open_text(path: Path, options: Options) -> TextIO:
    raw = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
    return io.TextIOWrapper(raw, encoding=options.encoding)


def _text(path: Path, options: Options) -> Table:
    return read_delimited(lambda: _open_text(path, options), options)


def _workbook(path: Path, options: Options) -> Table:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("it holds no workbook")
    limits.check_size(size, limits.WORKBOOK_BYTES, "bytes in the workbook")
    book = load_workbook(path, read_only=True, data_only=True)
    try:
        sheet = _pick_sheet(book.worksheets, options.sheet)
        text = cells_as_text(_sheet_rows(sheet))
    finally:
        book.close()
    return read_delimited(text, replace(options, separator="tab"))


def _pick_sheet(sheets: list[Any], wanted: str | int | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table
    if wanted is None:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        matches = [sheet for sheet in visible if any(any(row) for row in sheet.values)] or sheets[
            :1
        ]
    else:
        matches = [s for s in sheets if s.title.casefold() == str(wanted).casefold()]
        matches = matches or [s for number, s in enumerate(sheets, 1) if str(number) == str(wanted)]
    if len(matches) != 1:
        raise InputError(f"set `sheet` to one of the sheets {listing(s.title for s in sheets)}")
    return matches[0]


def _sheet_rows(sheet: Any) -> Iterator[list[Any]]:
    for number, row in enumerate(sheet.values, 1):
        limits.check_shape(number, len(row))
        yield list(row)


def _parquet(path: Path, options: Options) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path)
    metadata = file.metadata
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = (metadata.row_group(index) for index in range(metadata.num_row_groups))
    values = sum(g.column(index).num_values for g in groups for index in range(g.num_columns))
    limits.check_size(values, limits.CELLS, "cells")
    frame = file.read().to_pandas()
    frame = frame.reset_index(drop=frame.index.names == [None])
    frame.columns = pd.Index(column_names(frame.columns))
    for name in frame.select_dtypes(object, exclude="str"):
        if isinstance(frame[name].iloc[0], np.ndarray):  # a column of embeddings
            vectors = pd.DataFrame(numeric_matrix(frame.pop(name).tolist()))
            frame = frame.join(vectors.add_prefix(f"{name}_"))
    return _typed(frame, options)


def _arff(path: Path, options: Options) -> Table:
    import arff

    with _open_text(path, options) as file:
        lines = (line.lstrip("\ufeff").strip().lower() for line in file)
        if not next((line for line in lines if line and line[0] != "%"), "").startswith("@"):
            return _text(path, options)  # rows whose ARFF header was cut off
    with _open_text(path, options) as file:
        try:
            unmarked = (line.lstrip("\ufeff") for line in file)
            content = arff.load(unmarked, return_type=arff.DENSE_GEN)
            kinds = dict(content["attributes"])
            rows = []
            for row in content["data"]:
                rows.append(row)
                limits.check_shape(len(rows), len(kinds))
        except arff.ArffException as error:
            raise ValueError(str(error)) from None
    nominal = {name: "category" for name, kind in kinds.items() if isinstance(kind, list)}
    return _typed(pd.DataFrame(rows, columns=list(kinds)).astype(nominal), options)


def _typed(frame: pd.DataFrame, options: Options) -> Table:
    """A table from a format that knows its columns' names and types."""
    if options.transpose:
        rows = frame.astype("str").fillna("").itertuples(index=False)
        text = cells_as_text([frame.columns, *rows])
        return read_delimited(text, replace(options, separator="tab"))
    return Table(frame, decimal=options.decimal)


def _load_array(path: Path) -> Array:
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except ValueError as error:
        if "Python objects" not in str(error):
            raise
        raise InputError(
            f"{path.name} holds pickled objects, which are never loaded; save numbers or strings"
        ) from None


def _array(path: Path, options: Options) -> Table:
    matrix = numeric_matrix(_load_array(path).T if options.transpose else _load_array(path))
    names = column_names([""] * matrix.shape[1])
    return Table(pd.DataFrame(matrix, columns=names, copy=False), features_only=True)

"""Parquet and ARFF: formats that know their columns' names and types."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from pcashrink.io import limits
from pcashrink.io.table import Expected, Table, column_names, piece_rows

ATTRIBUTE = re.compile(
    r"""(?i)(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)(integer|real|numeric|date)\b.*"""
)


def frame_as_table(frame: pd.DataFrame, first_row: int = 0) -> Table:
    """A data frame with distinct names, and with the labels of its rows as columns."""
    labels = {}
    if frame.index.names != [None] or not isinstance(frame.index, pd.RangeIndex):
        index = frame.index
        names = [name or f"Unnamed: {level}" for level, name in enumerate(index.names)]
        labels = {n: index.get_level_values(at) for at, n in enumerate(names) if n not in frame}
        frame = pd.concat([pd.DataFrame(labels), frame.reset_index(drop=True)], axis=1)
    rows = pd.RangeIndex(first_row, first_row + len(frame))
    frame = frame.set_axis(rows).set_axis(column_names(frame.columns), axis=1)
    # Numbers that label rows are no measurements, whatever their type.
    numbered = frame.iloc[:, : len(labels)].select_dtypes("number")
    return Table(frame, identifiers=list(numbered.columns))


def read_parquet(path: Path, expected: Expected | None) -> Iterator[Table]:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**20)
    metadata = file.metadata
    groups = (metadata.row_group(index) for index in range(metadata.num_row_groups))
    values = sum(g.column(index).num_values for g in groups for index in range(g.num_columns))
    if expected is None:
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        limits.check_size(values, limits.CELLS, "cells")
        yield frame_as_table(file.read().to_pandas())
        return
    rows_read = 0
    for batch in file.iter_batches(piece_rows(values // max(1, metadata.num_rows))):
        # Long identifiers would be rounded as floats wherever a null stands beside them.
        yield frame_as_table(batch.to_pandas(types_mapper=_whole_numbers), rows_read)
        rows_read += len(batch)


def _whole_numbers(kind: object) -> pd.Int64Dtype | None:
    return pd.Int64Dtype() if str(kind) in ("int8", "int16", "int32", "int64") else None


def read_arff(lines: Iterable[str], expected: Expected | None) -> Iterator[Table]:
    import arff

    dates, lines_read = [], 0

    def declared_plainly() -> Iterator[str]:
        """The library truncates `integer`, which means numeric. It knows no `date` or range."""
        nonlocal lines_read
        position = -1
        for line in lines:
            lines_read += 1
            if line.lstrip().lower().startswith("@attribute"):
                position += 1
            if found := ATTRIBUTE.match(line):
                is_date = found[2].lower() == "date"
                if is_date:
                    dates.append(position)
                line = found[1] + ("string" if is_date else "numeric")
            yield line

    try:
        content = arff.load(declared_plainly(), return_type=arff.DENSE_GEN)
        names = column_names(name for name, _ in content["attributes"])
        kinds = (kind for _, kind in content["attributes"])
        types = dict(zip(names, map(_arff_dtype, kinds), strict=True))
        frames, rows_read = [], 0
        while rows := list(islice(content["data"], piece_rows(len(names)))):
            frame = pd.DataFrame(rows, range(rows_read, rows_read + len(rows)), names)
            rows_read += len(rows)
            if expected is None:
                limits.check_shape(rows_read, len(names))
                frames.append(frame)
            else:
                yield Table(frame.astype(types))
    except arff.ArffException as error:
        error.line = lines_read  # the library knows it only in the header
        raise ValueError(str(error)) from None
    if expected is None:
        whole = pd.concat(frames) if frames else pd.DataFrame(columns=names)
        yield Table(whole.astype(types), left_out={names[at]: "dates" for at in dates})


def _arff_dtype(kind: str | list[str]) -> str:
    if isinstance(kind, list):
        return "category"
    return "object" if kind == "STRING" else "float"

"""New rows, from a file, a data frame or an array, as pieces of a table."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcashrink.arrays import blocks
from pcashrink.config.reading import ReadOptions, name_key
from pcashrink.errors import InputError
from pcashrink.io.encoding import Encoding
from pcashrink.io.read.files import array_as_table, read_pieces
from pcashrink.io.read.lists import unpack_cells
from pcashrink.io.read.typed import frame_as_table
from pcashrink.io.table import Table, piece_rows
from pcashrink.io.vectors.collection import is_never_a_table, open_vectors
from pcashrink.io.vectors.shards import shard_files


def file_pieces(path: Path, encoding: Encoding, reading: Mapping[str, object]) -> Iterator[Table]:
    """Read a file by the run's keys or, if its columns are not found so, as a plain table."""
    if not path.exists():
        raise InputError(f"the file {str(path)!r} does not exist; correct its name")
    like_the_run = encoding.options
    plain = ReadOptions(vectors=like_the_run.vectors, missing_values=like_the_run.missing_values)
    refusals = []
    for options in like_the_run, plain:
        pieces = _pieces(path, encoding, options.replace(**reading))
        try:
            first = next(pieces, None)
            if first is None:
                raise InputError(f"{path.name} has no rows; give at least one")
            if not set(encoding.features) <= set(first.frame.columns):
                encoding.find_columns(first)
        except InputError as refusal:
            refusals.append(refusal)
        else:
            return chain([first], pieces)
    raise refusals[0]


def _pieces(path: Path, encoding: Encoding, options: ReadOptions) -> Iterator[Table]:
    expected = encoding.expected()
    if not is_never_a_table(path):
        yield from read_pieces(path, options, expected)
        return
    rows_read, shards = 0, shard_files(path)
    if all(shard.suffix.lower() == ".parquet" for shard in shards):  # they may hold identifiers
        tables = (table for shard in shards for table in read_pieces(shard, options, expected))
    else:
        vectors = open_vectors(path, ReadOptions(vectors=options.vectors))
        names = expected.names_for_numbers(vectors.shape[1])
        tables = (array_as_table(block, names) for block in vectors.blocks())
    for table in tables:
        table.frame.index = pd.RangeIndex(rows_read, rows_read + len(table.frame))
        rows_read += len(table.frame)
        yield table


def frame_piece(frame: pd.DataFrame, encoding: Encoding) -> Table:
    expected = encoding.expected()
    numbered = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    if numbered and not expected.columns & {name_key(str(name)) for name in frame.columns[1:]}:
        frame = frame.set_axis(expected.names_for(frame.shape[1]), axis=1)
    return unpack_cells(frame_as_table(frame), encoding.options, limited=False)


def array_pieces(rows: ArrayLike, encoding: Encoding) -> Iterator[Table]:
    """A masked array's hidden values are missing ones."""
    try:
        matrix = np.asanyarray(rows)
    except ValueError:
        raise InputError("the rows differ in length; give each all the columns") from None
    if matrix.ndim != 2:
        raise InputError(
            f"the rows have shape {matrix.shape}; give two dimensions, such as [row] for one row"
        )
    expected = encoding.expected()
    naming = expected.names_for_numbers if matrix.dtype.kind in "fiub" else expected.names_for
    names = naming(matrix.shape[1])
    for block in blocks(len(matrix), piece_rows(len(names))) or [slice(0, 0)]:
        yield array_as_table(matrix[block], names, block.start)

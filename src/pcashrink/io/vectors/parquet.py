"""Vectors in Parquet: a column of lists, or one column for each dimension."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from pcashrink.arrays import Array
from pcashrink.io.names import INDEX_NAME
from pcashrink.io.vectors.formats import Stored, check_widths

LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def parquet_arrays(path: Path) -> dict[str, Stored]:
    """Each column by its name. If none holds vectors, the columns of floats are the array ""."""
    with ParquetFile(path) as file:
        rows, schema = file.metadata.num_rows, file.schema_arrow
    arrays = {}
    for field in schema:
        kind = getattr(field.type, "storage_type", field.type)  # a tensor is stored as a list
        if isinstance(kind, LISTS) and _is_number(kind.value_type):
            arrays[field.name] = _list_column(path, field.name, rows, kind.value_type)
        else:
            arrays[field.name] = Stored(
                (rows,), np.dtype(object), partial(_cells, path, field.name)
            )
    index = (schema.pandas_metadata or {}).get("index_columns", [])

    def is_index(name: str) -> bool:
        return name in index or bool(INDEX_NAME.fullmatch(name))

    floats = [f for f in schema if pa.types.is_floating(f.type) and not is_index(f.name)]
    if floats and not any(array.is_matrix for array in arrays.values()):
        names = [field.name for field in floats]
        dtype = np.result_type(*{field.type.to_pandas_dtype() for field in floats})
        arrays[""] = Stored((rows, len(names)), dtype, partial(_side_by_side, path, names), names)
    return arrays


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _batches(path: Path, columns: list[str], size: int) -> Iterator[pa.RecordBatch]:
    # Without a buffer of its own, the reader would hold a whole row group.
    with ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        yield from file.iter_batches(size, columns=columns, use_threads=False)


def _cells(path: Path, name: str, size: int) -> Iterator[Array]:
    return (batch[0].to_numpy(zero_copy_only=False) for batch in _batches(path, [name], size))


def _side_by_side(path: Path, names: list[str], size: int) -> Iterator[Array]:
    for batch in _batches(path, names, size):
        yield np.column_stack([batch[name].to_numpy(zero_copy_only=False) for name in names])


def _list_column(path: Path, name: str, rows: int, kind: pa.DataType) -> Stored:
    def lists(size: int) -> Iterator[tuple[pa.Array, Array]]:
        for batch in _batches(path, [name], size):
            vectors = getattr(batch[0], "storage", batch[0])
            yield vectors, pc.list_value_length(vectors).fill_null(0).to_numpy()

    def read(size: int) -> Iterator[Array]:
        start = 0
        for vectors, widths in lists(size):
            check_widths(widths, width, path, start)
            yield vectors.flatten().to_numpy(zero_copy_only=False).reshape(len(vectors), width)
            start += len(vectors)

    # The longest of the first rows, since the very first may be the one that is empty.
    width = next((int(widths.max()) for _, widths in lists(16)), 0)
    dtype = np.dtype(kind.to_pandas_dtype())
    return Stored((rows, width), dtype, read, [f"{name}_{index}" for index in range(width)])

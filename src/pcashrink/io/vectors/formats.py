"""The arrays in a file, by format. Opening reads a header, and rows come a block at a time."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import IO

import numpy as np
from numpy.lib import format as npy

from pcashrink.arrays import Array, blocks
from pcashrink.errors import InputError
from pcashrink.extras import require
from pcashrink.io import limits
from pcashrink.io.vectors.benchmark_layouts import HDF5_SUFFIXES
from pcashrink.io.vectors.shards import BIN_TYPES, JSON_LINES, vector_suffix

OPENERS = {  # each module is imported when it is needed
    **{f".{name}": f"formats:_{name}" for name in ("npy", "npz", "safetensors", "fvecs")},
    **dict.fromkeys(BIN_TYPES, "formats:_bin"),
    **dict.fromkeys(HDF5_SUFFIXES, "formats:_hdf5"),
    **dict.fromkeys(JSON_LINES, "json_lines:json_arrays"),
    ".parquet": "parquet:parquet_arrays",
}
# Safetensors' names for the types that are read.
TENSOR_TYPES = {
    "F64": "float64",
    "F32": "float32",
    "F16": "float16",
    "BF16": "float32",  # which holds every bfloat16 exactly
    "I64": "int64",
    "I32": "int32",
    "I16": "int16",
    "I8": "int8",
    "U8": "uint8",
}


@dataclass(frozen=True)
class Stored:
    """An array on disk. `read(size)` yields its rows, at most `size` at a time."""

    shape: tuple[int, ...]
    dtype: np.dtype[np.generic]
    read: Callable[[int], Iterator[Array]]
    columns: list[str] | None = None  # if the file names them

    @property
    def is_matrix(self) -> bool:
        return len(self.shape) == 2 and self.dtype.kind in "fiub"


def open_arrays(path: Path) -> dict[str, Stored]:
    """Every array of a file by its name, which is empty in a format that holds only one."""
    with explained(path):
        return resolve_name(f"{__package__}.{OPENERS[vector_suffix(path)]}")(path)  # type: ignore[no-any-return]


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path.name} cannot be read as its extension says ({error}); "
            "correct the extension, or save or copy the file again"
        ) from None


def _npy(path: Path) -> dict[str, Stored]:
    def read(size: int) -> Iterator[Array]:
        mapped = npy.open_memmap(path, mode="r")
        return (mapped[block] for block in blocks(len(mapped), size))

    with path.open("rb") as file:
        shape, _, dtype = _npy_header(file)
    if dtype.hasobject:
        raise InputError(f"{path.name} holds pickled objects, which are never loaded; save numbers")
    npy.open_memmap(path, mode="r")  # a file that was cut short fails now, not after an hour
    return {"": Stored(shape, dtype, read)}


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[np.generic]]:
    version = npy.read_magic(file)
    return npy.read_array_header_1_0(file) if version == (1, 0) else npy.read_array_header_2_0(file)


def _npz(path: Path) -> dict[str, Stored]:
    def read(member: str, size: int) -> Iterator[Array]:
        with zipfile.ZipFile(path) as archive, archive.open(member) as file:
            shape, by_column, dtype = _npy_header(file)
            if by_column:  # no row is complete before the end
                limits.check_size(shape[0] * shape[1], limits.CELLS, "cells stored by column")
                yield np.frombuffer(file.read(), dtype).reshape(shape, order="F")
                return
            row_bytes = dtype.itemsize * int(np.prod(shape[1:]))
            for block in blocks(shape[0], size):
                rows = block.stop - block.start
                yield np.frombuffer(file.read(rows * row_bytes), dtype).reshape(rows, *shape[1:])

    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(member) as file:
                shape, _, dtype = _npy_header(file)
            arrays[member.removesuffix(".npy")] = Stored(shape, dtype, partial(read, member))
    return arrays


def _safetensors(path: Path) -> dict[str, Stored]:
    import ml_dtypes  # noqa: F401  (it teaches NumPy bfloat16)
    from safetensors import SafetensorError, safe_open

    def read(name: str, size: int) -> Iterator[Array]:
        with safe_open(path, framework="numpy") as file:
            tensor = file.get_slice(name)
            if (kind := tensor.get_dtype()) not in TENSOR_TYPES:
                raise InputError(f"{path.name} holds {kind}, which is not read; save it as F16")
            for block in blocks(tensor.get_shape()[0], size):
                yield tensor[block].astype(TENSOR_TYPES[kind], copy=False)

    try:
        with safe_open(path, framework="numpy") as file:
            tensors = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118
            return {
                name: Stored(
                    tuple(tensor.get_shape()),
                    np.dtype(TENSOR_TYPES.get(tensor.get_dtype(), "float32")),
                    partial(read, name),
                )
                for name, tensor in tensors.items()
            }
    except SafetensorError as error:
        raise ValueError(error) from None


def _fvecs(path: Path) -> dict[str, Stored]:
    """Each row is its width, as an int32, and then that many float32."""
    words = np.memmap(path, "<i4", mode="r")
    width = int(words[0])
    if width < 1 or len(words) % (width + 1):
        raise ValueError(f"its length is no whole number of vectors of {width:,} dimensions")
    rows = len(words) // (width + 1)

    def read(size: int) -> Iterator[Array]:
        records = np.memmap(path, "<i4", mode="r", shape=(rows, width + 1))
        for block in blocks(rows, size):
            check_widths(records[block, 0], width, path, block.start)
            yield records[block, 1:].view("<f4")

    return {"": Stored((rows, width), np.dtype("float32"), read)}


def _bin(path: Path) -> dict[str, Stored]:
    """The numbers of rows and of dimensions, as uint32, and then the rows."""
    dtype = np.dtype(BIN_TYPES[path.suffix.lower()])
    rows, width = map(int, np.memmap(path, "<u4", mode="r", shape=2))
    if (size := path.stat().st_size - 8) != rows * width * dtype.itemsize:
        raise ValueError(
            f"its header says {rows:,} vectors of {width:,} dimensions, and {size:,} bytes follow"
        )

    def read(size: int) -> Iterator[Array]:
        mapped = np.memmap(path, dtype, mode="r", offset=8, shape=(rows, width))
        return (mapped[block] for block in blocks(rows, size))

    return {"": Stored((rows, width), dtype, read)}


def _hdf5(path: Path) -> dict[str, Stored]:
    h5py = require("h5py", "embeddings")

    def read(name: str, size: int) -> Iterator[Array]:
        with h5py.File(path, "r") as file:
            array = file[name].asstr() if h5py.check_string_dtype(file[name].dtype) else file[name]
            yield from (array[block] for block in blocks(len(array), size))

    with h5py.File(path, "r") as file:
        return {
            name: Stored(array.shape, array.dtype, partial(read, name))
            for name, array in file.items()
            if isinstance(array, h5py.Dataset) and array.shape
        }


def check_widths(widths: Array, width: int, path: Path, first_row: int) -> None:
    if (wrong := np.flatnonzero(widths != width)).size:
        raise InputError(
            f"{place(path, first_row + wrong[0])} has {widths[wrong[0]]:,} dimensions, and "
            f"other rows have {width:,}; correct or remove it"
        )


def place(path: Path, row: int) -> str:
    return f"{path.name}, row {row} (counted from 0)"

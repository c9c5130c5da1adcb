"""The arrays in a file, by format. Opening reads a header, and rows come a block at a time."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from pcashrink.arrays import Array, blocks
from pcashrink.errors import InputError
from pcashrink.io import limits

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
    openers = {".npy": _npy, ".npz": _npz, ".safetensors": _safetensors, ".fvecs": _fvecs}
    with explained(path):
        if path.suffix.lower() == ".parquet":
            from pcashrink.io.vectors.parquet import parquet_arrays

            return parquet_arrays(path)
        return openers[path.suffix.lower()](path)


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


def check_widths(widths: Array, width: int, path: Path, first_row: int) -> None:
    if (wrong := np.flatnonzero(widths != width)).size:
        raise InputError(
            f"{place(path, first_row + wrong[0])} has {widths[wrong[0]]:,} dimensions, and "
            f"other rows have {width:,}; correct or remove it"
        )


def place(path: Path, row: int) -> str:
    return f"{path.name}, row {row} (counted from 0)"

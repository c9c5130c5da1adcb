"""A file or a folder of vectors, streamed in its own precision and checked on the way."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib import format as npy

from pcashrink.arrays import Array
from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError, listing
from pcashrink.io import limits
from pcashrink.io.matrix import no_cosine, spelt_value
from pcashrink.io.names import is_key_name
from pcashrink.io.table import column_names, first_match, without_queries
from pcashrink.io.vectors.formats import Stored, explained, open_arrays, place
from pcashrink.io.vectors.shards import is_of_vectors, shard_files, vector_suffix
from pcashrink.progress import with_progress

BLOCK_CELLS = 2**20
ALSO_TABLES = (".npy", ".parquet")


@dataclass(frozen=True)
class Vectors:
    """The rows of some files, one file after another."""

    shards: dict[Path, Stored]
    metric: str
    notes: list[str]
    name: str  # of their array or column, in the first file

    @property
    def shape(self) -> tuple[int, int]:
        shapes = [shard.shape for shard in self.shards.values()]
        return sum(rows for rows, _ in shapes), shapes[0][1]

    @property
    def dtype(self) -> np.dtype[np.floating]:
        """Floats keep their precision, and integers get one that holds them."""
        kinds = {shard.dtype for shard in self.shards.values()}
        floats = (kind if kind.kind == "f" else np.result_type(kind, "f4") for kind in kinds)
        return np.dtype(f"f{min(8, max(kind.itemsize for kind in floats))}")

    @property
    def features(self) -> list[str]:
        return next(iter(self.shards.values())).columns or column_names([""] * self.shape[1])

    @property
    def beside(self) -> list[str]:
        """What `column` can give."""
        path, shard = next(iter(self.shards.items()))
        return [name for name in _per_vector(path, shard) if name not in self.features]

    def place(self, row: int) -> str:
        for path, shard in self.shards.items():
            if row < shard.shape[0]:
                return place(path, row)
            row -= shard.shape[0]
        raise IndexError(row)

    def blocks(self) -> Iterator[Array]:
        """All rows in order, a few at a time. A row that cannot be searched is refused."""
        dtype, size = self.dtype, max(1, BLOCK_CELLS // self.shape[1])
        for path, shard in self.shards.items():
            start = 0
            with explained(path):
                for block in shard.read(size):
                    rows = np.ascontiguousarray(block, dtype)
                    check_rows(rows, self.metric, path, start)
                    start += len(rows)
                    yield rows

    def column(self, name: str) -> pd.Series:
        """Another column or array of the same files, with one value a row."""
        parts: list[Array] = []
        for path, shard in self.shards.items():
            arrays = _per_vector(path, shard)
            if (key := first_match(name, arrays)) is None:
                others = f"choose from {listing(arrays)}" if arrays else "give `labels` apart"
                raise InputError(f"{path.name} has no {name!r} with one value a vector; {others}")
            with explained(path):
                parts += arrays[key].read(BLOCK_CELLS)
        return pd.Series(np.concatenate(parts), name=name).infer_objects()


def is_never_a_table(path: Path) -> bool:
    return path.is_dir() or (is_of_vectors(path) and vector_suffix(path) not in ALSO_TABLES)


def holds_vectors(path: Path, options: ReadOptions, searched: bool = False) -> bool:
    """Whether to stream this source. `searched` says that it comes with queries.

    A `.npy` or Parquet file may be a table instead, whose rows and columns can be left out.
    """
    suffix = path.suffix.lower()
    if path.is_dir() or suffix not in ALSO_TABLES:
        return is_never_a_table(path)
    if options.vectors:
        return True
    by_column = options.drop or options.keep or options.transpose
    if by_column or options.missing_values or options.missing != "auto":
        return False
    matrices = {key: array for key, array in open_arrays(path).items() if array.is_matrix}
    if suffix == ".parquet":
        matrices.pop("", None)  # plain columns
    large = any(array.shape[0] * array.shape[1] > limits.CELLS for array in matrices.values())
    return bool(matrices) and (large or searched or options.metric != "euclidean")


def open_vectors(path: Path, options: ReadOptions, leave_out: Iterable[Path] = ()) -> Vectors:
    """Check the shapes of a file or a folder of shards, reading no more than their headers.

    Parameters
    ----------
    path : Path
        A file in a format of vectors, or a folder of such.
    options : ReadOptions
        `vectors` names the array or column where a file has several.
    leave_out : iterable of Path
        Files in the folder that are no shards.

    Returns
    -------
    Vectors

    Examples
    --------
    >>> vectors = open_vectors(Path("shards"), ReadOptions(metric="cosine"))  # doctest: +SKIP
    >>> sum(len(block) for block in vectors.blocks()) == vectors.shape[0]  # doctest: +SKIP
    True
    """
    files = shard_files(path, leave_out)
    opened = {file: _vectors_in(file, options) for file in files}
    shards = {file: shard for file, (_, shard) in opened.items() if shard.shape[0]}
    if not shards or not next(iter(shards.values())).shape[1]:
        raise InputError(f"{path.name} holds no vectors; give at least one")
    _check_alike(shards)
    notes = []
    if path.is_dir():
        names = [file.name for file in files]
        notes.append(f"Read {len(files):,} shards, in this order: {listing(names)}.")
    vectors = Vectors(shards, options.metric, notes, name=opened[files[0]][0])
    limits.check_vectors(*vectors.shape)
    return vectors


def identifiers_in(path: Path) -> pd.DataFrame:
    """A file's columns that judgments may refer to."""
    named = {name: array for name, array in open_arrays(path).items() if is_key_name(name)}
    with explained(path):
        return pd.DataFrame({n: np.concatenate([*a.read(BLOCK_CELLS)]) for n, a in named.items()})


def mapped_copy(vectors: Vectors, scratch: Path) -> Array:
    """Stream the vectors into `scratch / "X.npy"`, and map that file."""
    (rows, width), path = vectors.shape, scratch / "X.npy"
    limits.check_disk(rows * width * vectors.dtype.itemsize, scratch)
    header = {"descr": vectors.dtype.str, "fortran_order": False, "shape": vectors.shape}
    with path.open("wb") as file:
        npy.write_array_header_1_0(file, header)
        for block in _reporting(vectors):
            file.write(block.data)
    return npy.open_memmap(path, mode="r")


def check_rows(rows: Array, metric: str, path: Path, first_row: int = 0) -> None:
    """Refuse NaN, infinity and values out of range and, under cosine, a vector of zeros."""
    # Without its sign a float's bits order as its size does, and NaN comes last. Unlike floats,
    # they are as quick to compare in half precision.
    sizes = np.abs(rows).view(f"u{rows.itemsize}").max(axis=1).view(rows.dtype).astype(float)
    if (unusable := np.flatnonzero(~(sizes <= limits.MAGNITUDE))).size:
        row = rows[unusable[0]].astype(float)
        column = np.argmin(np.abs(row) <= limits.MAGNITUDE)
        value = spelt_value(row[column])
        raise InputError(
            f"{place(path, first_row + unusable[0])} holds {value} in column {column}; "
            "correct or remove that vector"
        )
    if metric == "cosine" and (zero := np.flatnonzero(sizes < 1 / limits.MAGNITUDE)).size:
        raise no_cosine(place(path, first_row + zero[0]))


def _vectors_in(path: Path, options: ReadOptions) -> tuple[str, Stored]:
    arrays = open_arrays(path)
    matrices = without_queries([name for name in arrays if arrays[name].is_matrix], options)
    if options.vectors and list(arrays) != [""]:
        if (name := first_match(options.vectors, arrays)) is None:
            raise InputError(
                f"`vectors` names nothing in {path.name}: {options.vectors!r}; "
                f"it holds {listing(filter(None, arrays))}"
            )
    elif len(matrices) == 1 or len(arrays) == 1:
        name = (matrices or list(arrays))[0]
    elif "train" in matrices and "test" in matrices:  # as ann-benchmarks names them
        name = "train"
    elif matrices:
        raise InputError(f"{path.name} holds {listing(matrices)}; set `vectors` to one of them")
    else:
        raise InputError(
            f"{path.name} holds no matrix of numbers; save one, with a vector a row, or save a "
            "table as CSV"
        )
    array = arrays[name]
    if not array.is_matrix:
        where = f"{name!r} in {path.name}" if name else path.name
        raise InputError(
            f"{where} has shape {array.shape} and type {array.dtype}; "
            "give real numbers in two dimensions, one row a vector"
        )
    if options.transpose or options.drop:
        raise InputError(f"{path.name} is read as vectors; remove `transpose` and `drop`")
    return name, array


def _per_vector(path: Path, shard: Stored) -> dict[str, Stored]:
    """The file's arrays or columns that have one value for each vector."""
    arrays = open_arrays(path)
    return {name: array for name, array in arrays.items() if array.shape == shard.shape[:1]}


def _check_alike(shards: dict[Path, Stored]) -> None:
    (first_path, first), *others = shards.items()
    for path, shard in others:
        if shard.shape[1] != first.shape[1]:
            raise InputError(
                f"{path.name} has vectors of {shard.shape[1]:,} dimensions, and {first_path.name} "
                f"of {first.shape[1]:,}; keep only shards of one width in the folder"
            )
        if shard.columns != first.columns:
            raise InputError(
                f"{path.name} and {first_path.name} name or order their columns differently; "
                "save them alike"
            )


def _reporting(vectors: Vectors) -> Iterator[Array]:
    """The blocks, with progress by the hundredth of the rows."""
    steps = with_progress(range(100), [1] * 100, "reading")
    done = reported = 0
    for block in vectors.blocks():
        yield block
        done += len(block)
        while reported < 100 * done // vectors.shape[0]:
            reported = next(steps) + 1

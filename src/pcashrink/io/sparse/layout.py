"""Which paths hold a sparse matrix or cells. Importing this loads no numeric library."""

import bz2
import gzip
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pcashrink.errors import InputError, listing
from pcashrink.io.vectors.benchmark_layouts import ann_benchmark_keys
from pcashrink.io.vectors.shards import JSON_LINES, SUFFIXES

Format = Literal["h5ad", "10x h5", "10x folder", "mtx", "npz", "libsvm"]
BY_SUFFIX: dict[str, Format] = {
    ".h5ad": "h5ad",
    ".h5": "10x h5",
    **dict.fromkeys((".svm", ".libsvm", ".svmlight"), "libsvm"),
}
NEVER_LIBSVM = (".csv", ".tsv", ".xlsx", ".arff", *SUFFIXES)
SHARD_SUFFIXES = tuple(suffix for suffix in SUFFIXES if suffix not in JSON_LINES)
# An index with a leading zero would be a time of day.
LIBSVM_LINE = re.compile(rb"[-+\d.,eE]+(\s+qid:\d+)?(\s+(0|[1-9]\d*):[-+\d.eE]+)*")
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}
ALL_THREE = "put all three of Cell Ranger's files in one folder, packed or not"


class TenXFiles(NamedTuple):
    matrix: Path
    features: Path
    barcodes: Path


def sparse_format(path: Path) -> Format | None:
    if path.is_dir():
        names = [_plain_name(file) for file in path.iterdir()]
        has_barcodes = any(name.endswith("barcodes.tsv") for name in names)
        has_shards = any(name.endswith(SHARD_SUFFIXES) for name in names)
        if has_shards:  # which it holds, unless both of these are here
            is_cells = has_barcodes and any(name.endswith(".mtx") for name in names)
        else:
            is_cells = has_barcodes or bool(_matrices_in(path))
        return "10x folder" if is_cells else None
    suffix = Path(_plain_name(path)).suffix
    if suffix == ".mtx":
        has_names = _beside(path, "barcodes") or _beside(path, "features", "genes")
        return "10x folder" if has_names else "mtx"
    with suppress(OSError, EOFError, zipfile.BadZipFile):  # which the reader will explain
        if suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                return "npz" if {"format.npy", "data.npy"} <= {*archive.namelist()} else None
        if suffix not in (*BY_SUFFIX, *NEVER_LIBSVM) and _begins_as_libsvm(path):
            return "libsvm"
    return None if ann_benchmark_keys(path) else BY_SUFFIX.get(suffix)


def tenx_files(path: Path) -> TenXFiles:
    """Of Cell Ranger's folder, old or new, or of the matrix in one. GEO's prefixes are allowed."""
    if not (matrices := _matrices_in(path) if path.is_dir() else [path]):
        raise InputError(
            f"there is no matrix.mtx beside the barcodes in {path.name!r}; {ALL_THREE}"
        )
    matrix, *others = matrices
    if others:
        names = (each.relative_to(path) for each in (matrix, *others))
        raise InputError(f"the folder {path.name!r} holds {listing(names)}; name one of them")
    features, barcodes = _beside(matrix, "features", "genes"), _beside(matrix, "barcodes")
    if features is None or barcodes is None:
        lacking = "features.tsv (or genes.tsv)" if barcodes else "barcodes.tsv"
        raise InputError(
            f"there is no {_prefix(matrix)}{lacking} beside {matrix.name}; {ALL_THREE}"
        )
    return TenXFiles(matrix, features, barcodes)


def _plain_name(file: Path) -> str:
    return re.sub(r"\.(gz|bz2)$", "", file.name.lower())


def _matrices_in(folder: Path) -> list[Path]:
    """Or, if it has none, in its subfolders: old versions wrote one for each genome."""
    for pattern in "[!.]*", "[!.]*/[!.]*":
        files = (f for f in sorted(folder.glob(pattern)) if _plain_name(f).endswith(".mtx"))
        # Of a file that was unpacked in place, either copy will do.
        if distinct := {file.with_name(_plain_name(file)): file for file in files}:
            return list(distinct.values())
    return []


def _prefix(matrix: Path) -> str:
    return re.sub(r"(?i)(matrix)?\.mtx(\.gz|\.bz2)?$", "", matrix.name)


def _beside(matrix: Path, *stems: str) -> Path | None:
    wanted = [f"{_prefix(matrix).lower()}{stem}.tsv" for stem in stems]
    return next((f for f in sorted(matrix.parent.iterdir()) if _plain_name(f) in wanted), None)


def _begins_as_libsvm(path: Path) -> bool:
    """Such files often have no extension."""
    with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        start = file.read(2**16)
    whole_words = start.rpartition(b" ")[0] if len(start) == 2**16 else start
    lines = [text for line in whole_words.splitlines() if (text := line.partition(b"#")[0].strip())]
    return any(b":" in line for line in lines) and all(map(LIBSVM_LINE.fullmatch, lines))

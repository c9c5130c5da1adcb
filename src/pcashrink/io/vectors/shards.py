"""Which files of a folder are its shards. Importing this loads no numeric library."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from natsort import natsorted

from pcashrink.errors import InputError, listing
from pcashrink.io.vectors.benchmark_layouts import ann_benchmark_keys, beir_folder

BIN_TYPES = {".fbin": "<f4", ".f16bin": "<f2", ".i8bin": "i1", ".u8bin": "u1"}
JSON_LINES = (".jsonl", ".ndjson")
SUFFIXES = (".npy", ".npz", ".parquet", ".safetensors", ".fvecs", ".hdf5", *BIN_TYPES, *JSON_LINES)


def vector_suffix(path: Path) -> str:
    """Of these formats only JSON Lines may be packed."""
    inner = Path(path.name.lower().removesuffix(".gz")).suffix
    return inner if inner in JSON_LINES else path.suffix.lower()


def is_of_vectors(file: Path) -> bool:
    return vector_suffix(file) in SUFFIXES or bool(ann_benchmark_keys(file))


def beir_queries(folder: Path) -> Path | None:
    """The file of the queries' vectors in one of BEIR's folders. It may be that of their texts."""
    files = [file for file in _candidates(folder, []) if _is_named_for_queries(file)]
    if len(files) > 1:
        raise InputError(f"{folder.name} holds {listing(f.name for f in files)}; set `queries`")
    return files[0] if files else None


def shard_files(path: Path, leave_out: Iterable[Path] = ()) -> list[Path]:
    """The files that hold the vectors, in the order of their rows: shard_10 follows shard_9.

    `leave_out` names files that have another use, such as queries kept beside the shards.
    """
    if not path.is_dir():
        return [path]
    shards = _candidates(path, leave_out)
    if beir_folder(path):
        shards = [file for file in shards if not _is_named_for_queries(file)]
    if not shards:
        raise InputError(
            f"the folder {path.name!r} holds no file of vectors ({', '.join(SUFFIXES)}); "
            "name the folder that holds the shards themselves, or Cell Ranger's matrix.mtx"
        )
    shards = natsorted(sorted(shards), key=lambda file: file.name)
    if len(formats := sorted(set(map(vector_suffix, shards)))) > 1:
        raise InputError(
            f"the folder {path.name!r} mixes {' and '.join(formats)} files; "
            "keep only the shards in it"
        )
    if strays := _outside_the_series(shards):
        raise InputError(
            f"the folder {path.name!r} holds {listing(strays)} beside its numbered shards; "
            "move that out, or number it if it is a shard"
        )
    return shards


def _candidates(folder: Path, leave_out: Iterable[Path]) -> list[Path]:
    """Beside another format, JSON Lines hold the texts, and HDF5 is something else too."""
    taken = {other.resolve() for other in leave_out}
    files = [file for file in folder.iterdir() if _is_shard(file) and file.resolve() not in taken]
    return [file for file in files if vector_suffix(file) not in (*JSON_LINES, ".hdf5")] or files


def _is_shard(file: Path) -> bool:
    hidden = file.name.startswith((".", "_"))  # as macOS and Spark name their own files
    return vector_suffix(file) in SUFFIXES and not hidden and not file.is_dir()


def _is_named_for_queries(file: Path) -> bool:
    return "quer" in file.name.lower()


def _outside_the_series(shards: list[Path]) -> list[str]:
    """Files without a number, where others count up. They may be queries, of the same width."""
    series = Counter(re.sub(r"\d+", "0", file.stem) for file in shards)
    if max(series.values()) == 1:
        return []
    return [file.name for file in shards if not re.search(r"\d", file.stem)]

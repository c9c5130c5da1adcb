"""Which files of a folder are its shards. Importing this loads no numeric library."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from natsort import natsorted

from pcashrink.errors import InputError, listing

SUFFIXES = (".npy", ".npz", ".parquet", ".safetensors", ".fvecs")


def shard_files(path: Path, leave_out: Iterable[Path] = ()) -> list[Path]:
    """The files that hold the vectors, in the order of their rows: shard_10 follows shard_9.

    `leave_out` names files that have another use, such as queries kept beside the shards.
    """
    if not path.is_dir():
        return [path]
    taken = {other.resolve() for other in leave_out}
    shards = [file for file in path.iterdir() if _is_shard(file) and file.resolve() not in taken]
    if not shards:
        raise InputError(
            f"the folder {path.name!r} holds no file of vectors ({', '.join(SUFFIXES)}); "
            "name the folder that holds the shards themselves, or Cell Ranger's matrix.mtx"
        )
    shards = natsorted(sorted(shards), key=lambda file: file.name)
    if len(formats := sorted({file.suffix.lower() for file in shards})) > 1:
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


def _is_shard(file: Path) -> bool:
    hidden = file.name.startswith((".", "_"))  # as macOS and Spark name their own files
    return file.suffix.lower() in SUFFIXES and not hidden and not file.is_dir()


def _outside_the_series(shards: list[Path]) -> list[str]:
    """Files without a number, where others count up. They may be queries, of the same width."""
    series = Counter(re.sub(r"\d+", "0", file.stem) for file in shards)
    if max(series.values()) == 1:
        return []
    return [file.name for file in shards if not re.search(r"\d", file.stem)]

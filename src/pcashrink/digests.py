"""Digests of settings and of files. A file counts by its content, and not by its time stamp."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from pcashrink.parallel import ordered_map

SMALLEST_REMEMBERED = 2**23  # bytes
SETTLED_SECONDS = 2.0  # a file system's clock may be this coarse
THREADS = 4


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def shards_digest(shards: Sequence[Path]) -> str:
    """Of the files' names and contents, in order."""
    digests = ordered_map(file_digest, shards, THREADS)
    lines = (f"{each}  {shard.name}\n" for each, shard in zip(digests, shards, strict=True))
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def file_digest(file: Path) -> str:
    """Its sha256. A large file is read again only once the system has seen it change."""
    status = file.stat()
    if status.st_size < SMALLEST_REMEMBERED:
        return sha256(file)
    # Any write moves the time of the last change, which no program can set back.
    state = digest([status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    note = user_cache_path("pcashrink") / "digests" / digest(str(file.resolve()))
    with suppress(OSError, ValueError):
        noted_state, noted_digest, _ = note.read_text(encoding="ascii").split("\n")
        if noted_state == state:
            return noted_digest
    is_settled = time.time() - status.st_ctime > SETTLED_SECONDS
    content = sha256(file)
    if is_settled:
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(f"{state}\n{content}\n", encoding="ascii")
    return content

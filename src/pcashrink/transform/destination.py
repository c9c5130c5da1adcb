"""Which files `pcashrink transform` may replace.

CSV and .npy have no room for a mark of ours, so the sha256 of each output is noted in the user's
cache. Where that note is lost, the file counts as the user's.
"""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from pcashrink.digests import digest, sha256
from pcashrink.errors import InputError
from pcashrink.io.sparse.layout import sparse_format


def check_destination(out: Path, projection: Path, file: Path, force: bool) -> None:
    shards = filter(Path.is_file, file.iterdir()) if file.is_dir() else []
    if out.exists() and any(map(out.samefile, [projection, file, *shards])):
        raise InputError(f"--out would overwrite its input, {out.name}; give another name")
    if out.resolve().is_relative_to(file.resolve()) and not sparse_format(file):
        raise InputError(f"--out lies among the shards of {file.name}; give another folder")
    if os.path.lexists(out) and not force and not _is_ours(out):
        raise InputError(
            f"{str(out)!r} exists, and is not known as an unchanged output of this command; give "
            "another name, or replace it with --force"
        )


def remember(out: Path) -> None:
    with suppress(OSError):  # the home may be read-only
        note = _note_on(out)
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(sha256(out), encoding="ascii")


def _is_ours(out: Path) -> bool:
    with suppress(OSError, ValueError):
        return _note_on(out).read_text(encoding="ascii") == sha256(out)
    return False


def _note_on(out: Path) -> Path:
    return user_cache_path("pcashrink") / "outputs" / digest(str(out.resolve()))

"""The record of each file that we wrote, and of what it was made from. It lies beside the results.

Paths are relative to the study's folder, so a study can be copied or moved.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pcashrink.errors import InputError
from pcashrink.pipeline.layout import DATASETS, PARTIAL, RECORD, RESULTS, WORK

SUFFIX = ".made"
LARGEST_HASHED = 2**25  # bytes; a larger file is known by its size and by what it was made from


@dataclass(frozen=True)
class Entry:
    """One file, or one folder of figures. With no `rule`, what it was made from is unknown."""

    rule: str = ""
    wildcards: Mapping[str, str] = field(default_factory=dict)
    settings: str = ""  # a digest, which covers the code and the user's files too
    inputs: Mapping[str, str] = field(default_factory=dict)  # each one's `content`
    size: int = 0
    content: str = ""
    shown: tuple[str, ...] = ()  # of a folder: the copies of its files that users see

    def of_file(self, file: Path) -> "Entry":
        size = file.stat().st_size
        content = sha256(file) if size <= LARGEST_HASHED else digest([self.settings, self.inputs])
        return replace(self, size=size, content=content)


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries: dict[str, Entry | None] = {}

    def get(self, path: Path | str) -> Entry | None:
        key = str(path)
        if key not in self.entries:
            try:
                self.entries[key] = Entry(**json.loads(self.place(key).read_bytes()))
            except (OSError, ValueError, TypeError):
                self.entries[key] = None
        return self.entries[key]

    def put(self, path: Path, entry: Entry, scratch: Path) -> None:
        draft, place = scratch / f"entry{SUFFIX}", self.place(path)
        draft.write_text(json.dumps(vars(entry)), encoding="utf-8")
        place.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(place)
        self.entries[str(path)] = entry

    def drop(self, path: Path) -> None:
        self.place(path).unlink(missing_ok=True)
        self.entries[str(path)] = None

    def paths(self) -> Iterator[Path]:
        root = self.folder / RECORD
        for parent, _, names in os.walk(root):
            folder = RESULTS / os.path.relpath(parent, root)
            yield from (folder / n.removesuffix(SUFFIX) for n in names if n.endswith(SUFFIX))

    def place(self, path: Path | str) -> Path:
        return Path(self.folder, RECORD, str(path).partition(os.sep)[2] + SUFFIX)

    def holds(self, path: Path, thorough: bool = True) -> bool:
        """Whether what lies there is what we wrote. Unless `thorough`, the size decides."""
        entry, file = self.get(path), self.folder / path
        if entry is None or not file.exists():
            return False
        if file.is_dir():
            names = {Path(each).name for each in entry.shown} | {".snakemake_timestamp"}
            return is_work(path) and all(each.name in names for each in file.iterdir())
        if file.stat().st_size != entry.size:
            return False
        return not thorough or entry.size > LARGEST_HASHED or sha256(file) == entry.content

    def claim(self, path: Path, thorough: bool = True) -> None:
        """Refuse a name that we need, if writing there would cost a file that is not ours."""
        file = self.folder / path
        if not os.path.lexists(file) or self.holds(path, thorough):
            return
        if self.get(path) is None or file.is_dir():
            raise in_the_way(file)
        if not is_work(path):  # a damaged work file is simply made again
            raise InputError(
                f"{str(file)!r} was changed after pcashrink wrote it, and would be overwritten; "
                "rename or delete it, and run again"
            )

    def is_whole(self, path: Path | str, seen: set[str]) -> bool:
        """Whether a result exists, with all that it was made from. A failed job loses its own."""
        if str(path) in seen:
            return True
        seen.add(str(path))
        entry = self.get(path)
        exists = entry is not None and (self.folder / path).exists()
        return exists and all(self.is_whole(each, seen) for each in entry.inputs)  # type: ignore[union-attr]


def in_the_way(file: Path) -> InputError:
    return InputError(
        f"{str(file)!r} is in the way, and pcashrink did not write it; move it, or work in "
        "another folder"
    )


def home(path: Path) -> Path:
    """The folder of the dataset or the study that a result belongs to."""
    if path.is_relative_to(DATASETS):
        return Path(*path.parts[: len(DATASETS.parts) + 1])
    return PARTIAL if path.is_relative_to(PARTIAL) else RESULTS


def is_work(path: Path) -> bool:
    return path.is_relative_to(home(path) / WORK)


def shown_at(folder: Path) -> Path:
    """Where users see the files of a rule's output folder: work/figures is shown as figures.

    Snakemake empties an output folder before its job, with whatever a user has put there.
    """
    return home(folder) / folder.name


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

"""A manifest: the files that we wrote for one dataset or for the study, and from what.

Paths are relative to the study's folder, so a study can be copied or moved.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pcashrink.errors import InputError, listing
from pcashrink.folder.layout import RECORD, RESULTS

FORMAT_VERSION = 3  # version 0.1 kept no record, and version 0.2 a file for each result
Digests = Mapping[str, str]  # each file's sha256, by its path


@dataclass(frozen=True)
class Entry:
    """What one job wrote. With no `settings`, what that was made from is unknown."""

    outputs: Digests
    inputs: Digests = field(default_factory=dict)
    settings: str = ""  # a digest, which covers the code and the user's files too


class Manifest:
    def __init__(self, entries: Collection[Entry] = ()) -> None:
        self.entry_of = {path: entry for entry in entries for path in entry.outputs}

    @property
    def entries(self) -> list[Entry]:
        """In the order of their paths, so that the order of the jobs leaves no trace."""
        by_identity = {id(entry): entry for _, entry in sorted(self.entry_of.items())}
        return list(by_identity.values())

    def add(self, entry: Entry) -> None:
        self.drop(entry.outputs)
        self.entry_of |= dict.fromkeys(entry.outputs, entry)

    def drop(self, paths: Collection[str]) -> None:
        """The other outputs of their jobs are still ours, but no longer any job's whole result."""
        for path in paths:
            if entry := self.entry_of.pop(path, None):
                others = {p: content for p, content in entry.outputs.items() if p not in paths}
                self.entry_of |= dict.fromkeys(others, Entry(others))

    @classmethod
    def read(cls, file: Path) -> "Manifest":
        stored = read_record_file(file)
        if isinstance(version := stored.get("format_version"), int) and version > FORMAT_VERSION:
            raise InputError(f"{str(file)!r} has a later format, {version}; update pcashrink")
        check_fields(stored, {"format_version": int, "entries": list}, file)
        for each in stored["entries"]:
            check_fields(each, {"outputs": dict, "inputs": dict, "settings": str}, file)
            if not all(map(_is_result, each["outputs"])):
                raise damaged(file)
        return cls([Entry(**each) for each in stored["entries"]])

    def write(self, file: Path, scratch: Path) -> None:
        """By way of a draft in `scratch`, so that it appears whole or not at all."""
        if not self.entry_of:
            file.unlink(missing_ok=True)
            return
        stored = {"format_version": FORMAT_VERSION, "entries": list(map(vars, self.entries))}
        draft = scratch / "manifest.draft"
        draft.write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(file)


def manifest_path(owner: str | None) -> Path:
    return RECORD / ("study.json" if owner is None else f"datasets/{owner}.json")


def read_record_file(file: Path) -> dict[str, Any]:
    try:
        stored = json.loads(file.read_bytes())
    except ValueError:
        raise damaged(file) from None
    if not isinstance(stored, dict):
        raise damaged(file)
    return stored


def check_fields(stored: object, kinds: Mapping[str, type], file: Path) -> None:
    """A field that we passed over might say that a file must be kept."""
    if not isinstance(stored, dict):
        raise damaged(file)
    if unknown := sorted(stored.keys() - kinds.keys()):
        raise InputError(
            f"the record {str(file)!r} has the unknown field {listing(unknown)}; if a later "
            "pcashrink wrote it, update pcashrink, and otherwise undo the edit"
        )
    if not all(isinstance(stored.get(name), kind) for name, kind in kinds.items()):
        raise damaged(file)


def damaged(file: Path) -> InputError:
    return InputError(
        f"the record {str(file)!r} is damaged; restore it from a copy, or move {RESULTS}/ away "
        "to compute everything anew"
    )


def _is_result(path: str) -> bool:
    return path.startswith(f"{RESULTS}/") and ".." not in path.split("/")

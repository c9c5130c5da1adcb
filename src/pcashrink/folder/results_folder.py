"""A study's results/, seen through its manifests: which files are ours, and which are current."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Self

from filelock import SoftFileLock

from pcashrink.digests import file_digest, sha256
from pcashrink.errors import InputError
from pcashrink.folder import migrations
from pcashrink.folder.layout import (
    FIGURE_FORMATS,
    RECORD,
    SCRATCH_PREFIX,
    STAGING,
    STAMP,
    is_work,
    owner_of,
    shown_at,
)
from pcashrink.folder.manifest import Digests, Entry, Manifest, manifest_path

LONGEST_WAIT = 300  # seconds, for a manifest. A new run removes the locks of jobs that were killed


class ResultsFolder:
    """`root` holds results/. Paths are relative to it, and spelt as in the manifests."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._manifests: dict[str | None, Manifest] = {}
        self._claimed_folders: set[Path] = set()
        self._migrated: list[Entry] | None = None  # one for each file, until they are saved

    def migrate(self) -> Self:
        """Take over the results of an earlier version, in memory: a dry run changes nothing."""
        self._migrated = migrations.earlier_entries(self.root)
        for entry in self._migrated or ():
            self.manifest(owner_of(*entry.outputs)).add(entry)
        return self

    def save_migration(self) -> None:
        if self._migrated is None:
            return
        with self.scratch() as scratch:
            for owner in {owner_of(*entry.outputs) for entry in self._migrated}:
                self.manifest(owner).write(self.root / manifest_path(owner), scratch)
        migrations.mark_migrated(self.root)
        self._migrated = None

    def manifest(self, owner: str | None) -> Manifest:
        if owner not in self._manifests:
            file = self.root / manifest_path(owner)
            self._manifests[owner] = Manifest.read(file) if file.exists() else Manifest()
        return self._manifests[owner]

    @contextmanager
    def updating(self, owner: str | None, scratch: Path) -> Iterator[Manifest]:
        """A manifest to change, while the dataset's other jobs wait."""
        file = self.root / manifest_path(owner)
        # A lock that is a file holds across a cluster's nodes, where the system's may not.
        with SoftFileLock(f"{file}.lock", timeout=LONGEST_WAIT):
            self._manifests.pop(owner, None)
            yield (manifest := self.manifest(owner))
            manifest.write(file, scratch)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder. A new run removes it, so an orphaned job can publish nothing."""
        (staging := self.root / STAGING).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=SCRATCH_PREFIX, dir=staging, ignore_cleanup_errors=True
        ) as name:
            yield Path(name)

    def relative(self, path: str) -> str:
        """A rule's path as the manifests spell it."""
        return os.path.normpath(path).removeprefix(f"{os.path.normpath(self.root)}/")

    def datasets(self) -> list[str]:
        return sorted(file.stem for file in (self.root / RECORD).glob("datasets/*.json"))

    def entry(self, path: str) -> Entry | None:
        return self.manifest(owner_of(path)).entry_of.get(path)

    def recorded(self, path: str) -> str | None:
        """The sha256 that the file had when we wrote it."""
        entry = self.entry(path)
        return entry.outputs[path] if entry else None

    def recorded_under(self, paths: Iterable[str]) -> Digests:
        """The same for several paths, in which a folder stands for our files in it."""
        files = (file for path in paths for file in self._files_of(path))
        return {file: content for file in files if (content := self.recorded(file))}

    def holds(self, path: str) -> bool:
        """Whether the file there is the one that we wrote."""
        file, content = self.root / path, self.recorded(path)
        return content is not None and file.is_file() and file_digest(file) == content

    def has_its_inputs(self, entry: Entry) -> bool:
        """Whether what it was made from has not been made anew, with another content, since."""
        unchanged = (self.recorded(path) == content for path, content in entry.inputs.items())
        return bool(entry.settings) and all(unchanged)

    def is_stale(self, outputs: Collection[str], settings: str) -> bool:
        """Whether a job's recorded outputs are out of date or damaged.

        Snakemake sees by itself which are missing, but knows nothing of the figures' copies.
        """
        files = (file for output in outputs for file in self._files_of(output))
        entries = {id(entry): entry for file in files if (entry := self.entry(file))}
        for entry in entries.values():
            if entry.settings != settings or not self.has_its_inputs(entry):
                return True
            lost = (path for path in entry.outputs if not self.holds(path))
            if any(path not in outputs or (self.root / path).exists() for path in lost):
                return True
        return False

    def has_all(self, outputs: Collection[str]) -> bool:
        """Whether all of a job's outputs are there, and are ours."""
        return all(self.recorded_under([path]) and (self.root / path).exists() for path in outputs)

    def is_whole(self, path: str, seen: set[str]) -> bool:
        """Whether a result exists, with all that it was made from. A failed job loses its own."""
        if path in seen:
            return True
        seen.add(path)
        if (entry := self.entry(path)) is None or not (self.root / path).exists():
            return False
        return all(self.is_whole(each, seen) for each in entry.inputs)

    def claim(self, path: str) -> None:
        """Refuse a name that we need, if writing there would cost a file that is not ours."""
        self.claim_folder((file := self.root / path).parent)
        if not os.path.lexists(file) or file.name == STAMP:
            return
        if file.is_dir() and is_work(path):  # Snakemake would empty it
            for each in file.iterdir():
                self.claim(f"{path}/{each.name}")
        elif self.entry(path) is None:
            raise self._unknown(path)
        elif not (is_work(path) or self.holds(path)):  # a damaged work file is simply made again
            raise InputError(
                f"{str(file)!r} was changed after pcashrink wrote it, and would be overwritten; "
                "rename or delete it, and run again"
            )

    def claim_folder(self, folder: Path) -> None:
        """Refuse it if a file stands in its place, or in that of a folder above it."""
        if folder not in self._claimed_folders:
            if os.path.lexists(folder) and not folder.is_dir():
                raise in_the_way(folder)
            self._claimed_folders.add(folder)
            self.claim_folder(folder.parent)

    def claim_figures(self, folder: str, names: Iterable[str]) -> None:
        """The copies that users see of the figures in a job's output folder."""
        for name, suffix in product(names, FIGURE_FORMATS):
            self.claim(f"{shown_at(folder)}/{name}.{suffix}")

    def publish(
        self, staged: Mapping[str, Path], inputs: Digests, settings: str, scratch: Path
    ) -> None:
        """Rename a job's outputs into place. The files of a folder also get copies that users see.

        The manifest changes while none of them is there, so that no interruption leaves a file of
        ours that it does not know.
        """
        moves, files = dict(staged), {}
        for path, source in staged.items():
            if not source.is_dir():
                files[path] = source
                continue
            copies = shutil.copytree(source, scratch / f"{source.name}.copy")
            for name in sorted(file.name for file in source.iterdir()):
                shown = f"{shown_at(path)}/{name}"
                files[f"{path}/{name}"] = source / name
                files[shown] = moves[shown] = copies / name
        entry = Entry({path: sha256(file) for path, file in files.items()}, inputs, settings)
        with self.updating(owner_of(next(iter(staged))), scratch) as manifest:
            for path in moves:
                self.claim(path)
            for path in files:
                (self.root / path).unlink(missing_ok=True)
            for path in (path for path, source in staged.items() if source.is_dir()):
                shutil.rmtree(self.root / path, ignore_errors=True)  # all of it has been claimed
                manifest.drop(self._files_of(path))
            manifest.add(entry)
        for path, source in moves.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            source.replace(self.root / path)

    def _files_of(self, path: str) -> list[str]:
        entry_of = self.manifest(owner_of(path)).entry_of
        return [path] if path in entry_of else [p for p in entry_of if p.startswith(f"{path}/")]

    def _unknown(self, path: str) -> InputError:
        owner = owner_of(path)
        manifest = self.root / manifest_path(owner)
        if manifest.exists() or not migrations.looks_like_ours(self.root, owner):
            return in_the_way(self.root / path)
        lost = manifest if manifest.parent.exists() else self.root / RECORD
        return InputError(
            f"the record {str(lost)!r} is missing, so pcashrink cannot tell its results, such as "
            f"{str(self.root / path)!r}, from your files; copy the record back, or move those "
            "results away to compute them anew"
        )


def in_the_way(file: Path) -> InputError:
    return InputError(
        f"{str(file)!r} is in the way, and pcashrink has no record of writing it; move it, or "
        "work in another folder"
    )

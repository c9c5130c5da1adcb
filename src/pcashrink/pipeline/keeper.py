"""Keeps a results folder honest: knows what is current, and sets aside what is not."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pcashrink.pipeline import adoption
from pcashrink.pipeline.job import SCRATCH_PREFIX
from pcashrink.pipeline.layout import (
    DATASETS,
    OUTDATED,
    PARTIAL,
    RECORD,
    RESULTS,
    STAGING,
    free_name,
)
from pcashrink.pipeline.ledger import Entry, Ledger, home, is_work

# The digest of the settings that a rule would now have for these wildcards, or NO_SUCH_JOB.
# It is None where that cannot be told, as when a user's file is missing.
Expected = Callable[[str, Mapping[str, str]], str | None]
NO_SUCH_JOB = "no such job"
ADOPTED = RECORD / "README"
EXPLANATION = "What pcashrink wrote in results/, and from what. Keep this with the results.\n"


class Keeper:
    def __init__(self, ledger: Ledger, expected: Expected, datasets: Iterable[str]) -> None:
        self.ledger, self.folder, self.expected = ledger, ledger.folder, expected
        self.homes = {DATASETS / name for name in datasets}
        self.verdicts: dict[str, bool] = {}
        self.adopted: dict[Path, Entry] = {}
        if not (self.folder / ADOPTED).exists():
            unknown = (p for p in adoption.earlier_results(self.folder) if not ledger.get(p))
            self.adopted = {path: Entry().of_file(self.folder / path) for path in unknown}
            ledger.entries |= {str(path): entry for path, entry in self.adopted.items()}

    def save_adopted(self) -> None:
        """Write down what an earlier version left, while it can still be told apart."""
        if (self.folder / ADOPTED).exists():
            return
        with self._scratch() as scratch:
            for path, entry in self.adopted.items():
                self.ledger.put(path, entry, Path(scratch))
        (self.folder / RECORD).mkdir(exist_ok=True)
        (self.folder / ADOPTED).write_text(EXPLANATION, encoding="utf-8")

    def is_current(self, path: Path | str) -> bool:
        """Whether it was made with today's settings, from inputs that are current themselves."""
        key = str(path)
        if key not in self.verdicts:
            self.verdicts[key] = False  # until shown otherwise
            entry = self.ledger.get(key)
            self.verdicts[key] = (
                entry is not None
                and self.expected(entry.rule, entry.wildcards) in (entry.settings, None)
                and all(self._is_unchanged(*each) for each in entry.inputs.items())
            )
        return self.verdicts[key]

    def needs_making(self, path: Path) -> bool:
        """Whether it is out of date or damaged. Snakemake sees by itself what is missing."""
        if (entry := self.ledger.get(path)) is None:
            return False
        is_damaged = (self.folder / path).exists() and not self.ledger.holds(path, thorough=False)
        lacks_copies = not all((self.folder / each).exists() for each in entry.shown)
        return is_damaged or lacks_copies or not self.is_current(path)

    def clear_staging(self) -> None:
        for prefix in SCRATCH_PREFIX, "tmp????????":  # the second is version 0.1's
            for scratch in (self.folder / STAGING).glob(f"{prefix}*/"):
                shutil.rmtree(scratch, ignore_errors=True)

    def retire_summary(self) -> None:
        """Set an out-of-date summary aside before its inputs change, in case the run fails."""
        self._set_aside([path for path in self._stale() if home(path).parent != DATASETS])

    def tidy(self) -> list[Path]:
        """After a run, leave only current results in place. Gives the datasets' new folders."""
        self.ledger.entries.clear()
        self.verdicts.clear()
        folders = self._set_aside(self._stale())
        page = RESULTS / "report.html"
        if self.is_current(page) and self.ledger.holds(page, thorough=False):
            for path in [path for path in self.ledger.paths() if path.is_relative_to(OUTDATED)]:
                self._remove(path)
        return folders

    def _is_unchanged(self, path: str, content: str) -> bool:
        entry = self.ledger.get(path)
        return entry is not None and entry.content == content and self.is_current(path)

    def _stale(self) -> list[Path]:
        in_place = (path for path in self.ledger.paths() if not path.is_relative_to(OUTDATED))
        return sorted(path for path in in_place if not self.is_current(path))

    def _set_aside(self, paths: list[Path]) -> list[Path]:
        """A dataset's results go to a new folder each time, and are never touched again."""
        folders: dict[Path, Path] = {}
        for path in paths:
            owner = home(path)
            has_left = owner.parent == DATASETS and owner not in self.homes
            is_spent = (is_work(path) and not has_left) or path.name == adoption.STAMP
            if is_spent or owner == PARTIAL or not self.ledger.holds(path):
                self._remove(path)
            elif owner == RESULTS:
                self._replace_outdated(path)
            else:
                if owner not in folders:
                    folders[owner] = free_name(self.folder / OUTDATED / owner.relative_to(RESULTS))
                self._move(path, folders[owner] / path.relative_to(owner))
        return list(folders.values())

    def _replace_outdated(self, path: Path) -> None:
        """Of the study's own files, only the last version is kept, until a new one is whole."""
        aside = OUTDATED / path.relative_to(RESULTS)
        self._remove(aside)
        target, entry = free_name(self.folder / aside), self.ledger.get(path)
        assert entry is not None
        with self._scratch() as scratch:
            self.ledger.put(target.relative_to(self.folder), entry, Path(scratch))
        self._move(path, target)

    def _move(self, path: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.folder / path, target)
        self._forget(path)

    def _remove(self, path: Path) -> None:
        """Delete it if it is ours, and otherwise only forget it."""
        file = self.folder / path
        if self.ledger.holds(path):
            remove = shutil.rmtree if file.is_dir() and not file.is_symlink() else os.remove
            remove(file)
        self._forget(path)

    def _forget(self, path: Path) -> None:
        self.ledger.drop(path)
        for emptied in self.ledger.place(path).parent, (self.folder / path).parent:
            with suppress(OSError):  # it still holds something
                os.removedirs(emptied)

    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        (self.folder / STAGING).mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=self.folder / STAGING)

"""An `analyze` that fails leaves its folder as it found it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pcashrink.folder.layout import (
    ANALYZE_CONFIG,
    DATASETS,
    OUTDATED,
    PRIVATE,
    RECORD,
    RESULTS,
    STAGING,
    STAMP,
    is_work,
    remove_empty_folders,
)
from pcashrink.folder.manifest import manifest_path
from pcashrink.folder.migrations import MARK
from pcashrink.folder.results_folder import ResultsFolder
from pcashrink.folder.stale_results import clear_staging
from pcashrink.pipeline import processes

BACKUPS = PRIVATE / "backups"  # a folder for the dataset that a run is working on


@contextmanager
def undone_on_failure(folder: Path, dataset: str) -> Iterator[None]:
    """Jobs replace files and never write into them, so a link to each is a whole backup."""
    folder = folder.absolute()
    processes.take(lock := processes.run_lock(folder))
    try:
        for backup in (folder / BACKUPS).glob("*/"):  # of a run that was killed
            _restore(folder, backup)
        if (folder / RESULTS).exists():
            ResultsFolder(folder).migrate().save_migration()
        backup = _back_up(folder, dataset)
        try:
            yield
        except BaseException as end:
            if not isinstance(end, SystemExit) or end.code:
                _restore(folder, backup)
            raise
        finally:
            _discard(backup)
    finally:
        lock.release()


def _our_files(folder: Path, dataset: str) -> list[Path]:
    """All that a run on this dataset may change, and none that the user has edited."""
    results, owners = ResultsFolder(folder), (dataset, None)
    recorded = [path for owner in owners for path in results.manifest(owner).entry_of]
    files = {Path(path) for path in recorded if is_work(path) or results.holds(path)}
    stamps = {file.with_name(STAMP) for file in files}
    others = [*map(manifest_path, owners), MARK, ANALYZE_CONFIG]
    return [file for file in (*files | stamps, *others) if (folder / file).is_file()]


def _back_up(folder: Path, dataset: str) -> Path:
    draft, backup = folder / PRIVATE / "backup.draft", folder / BACKUPS / dataset
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    for file in _our_files(folder, dataset):
        _link(folder / file, draft / file)
    backup.parent.mkdir(exist_ok=True)
    return draft.rename(backup)


def _restore(folder: Path, backup: Path) -> None:
    clear_staging(folder)
    for file in _our_files(folder, backup.name):
        (folder / file).unlink()
    for file in filter(Path.is_file, backup.rglob("*")):
        if not os.path.lexists(place := folder / file.relative_to(backup)):
            _link(file, place)
    for made in DATASETS / backup.name, OUTDATED, RECORD, STAGING:
        remove_empty_folders(folder / made)
    _discard(backup)


def _discard(backup: Path) -> None:
    """By a rename first: half of a backup must never be restored."""
    if backup.exists():
        shutil.rmtree(backup.rename(backup.parents[1] / "backup.draft"))


def _link(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        place.hardlink_to(file)
    except OSError:  # FAT and some network drives have no links
        shutil.copy2(file, place)

"""Setting aside the results that a run leaves behind.

What counts is a result's recorded inputs, and never the run's config: another `--config` for one
target says nothing about the results that the run was not asked for.
"""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from pcashrink.folder.layout import (
    DATASETS,
    OUTDATED,
    PARTIAL,
    RECORD,
    RESULTS,
    SCRATCH_PREFIX,
    STAGING,
    STAMP,
    free_name,
    home,
    is_work,
    owner_of,
)
from pcashrink.folder.manifest import Entry
from pcashrink.folder.results_folder import ResultsFolder

STUDY_PAGE = (RESULTS / "report.html").as_posix()


def clear_staging(root: Path) -> None:
    """Remove what the jobs of an earlier run have left half done."""
    for lock in (root / RECORD).rglob("*.json.lock"):
        lock.unlink(missing_ok=True)
    for prefix in SCRATCH_PREFIX, "tmp????????":  # the second is version 0.1's
        for scratch in (root / STAGING).glob(f"{prefix}*/"):
            shutil.rmtree(scratch, ignore_errors=True)


def retire_summary(results: ResultsFolder, stale: Collection[str]) -> None:
    """Before `stale` outputs are made anew: a summary of them must not outlive a failed run."""
    _set_aside_study(results, _outdated(results, None, dict.fromkeys(stale, True)))


def tidy(results: ResultsFolder, asked: Collection[str], datasets: Collection[str]) -> list[Path]:
    """After a run, set aside what was made from files that it replaced.

    `asked` has the outputs that its targets need, and `datasets` the config's names. It gives
    the folders that datasets' results were moved to.
    """
    is_whole_study, folders = STUDY_PAGE in asked, []
    for name in sorted(filter(None, set(map(owner_of, asked)))):
        outdated = _outdated(results, name, {})
        # A work file that follows from nothing that is left serves no one.
        _remove(results, name, list(filter(is_work, outdated)))
        folders += _set_aside_dataset(results, name, [p for p in outdated if not is_work(p)])
    for name in results.datasets():
        if is_whole_study and name not in datasets:
            folders += _set_aside_dataset(results, name, list(results.manifest(name).entry_of))
    _set_aside_study(results, _outdated(results, None, {}))
    if is_whole_study:
        superseded = {OUTDATED, PARTIAL} - set(map(home, asked))
        paths = results.manifest(None).entry_of
        _remove(results, None, [path for path in paths if home(path) in superseded])
    with suppress(OSError):  # a user's files may lie there
        (results.root / STAGING).rmdir()
    return folders


def notice(folders: Iterable[str]) -> str:
    first, *others = folders
    more = f" and {len(others):,} more folders" if others else ""
    return f"Results that are no longer current were moved to {first!r}{more}."


def _outdated(results: ResultsFolder, owner: str | None, verdicts: dict[str, bool]) -> list[str]:
    """The owner's files that follow from one that has changed, or that `verdicts` condemns."""

    def is_outdated(entry: Entry) -> bool:
        if not results.has_its_inputs(entry) or any(map(verdicts.get, entry.outputs)):
            return True
        return any(map(has_outdated_entry, entry.inputs))

    def has_outdated_entry(path: str) -> bool:
        if path not in verdicts:
            entry = results.entry(path)
            assert entry is not None
            verdicts.update(dict.fromkeys(entry.outputs, is_outdated(entry)))
        return verdicts[path]

    entries = filter(is_outdated, results.manifest(owner).entries)
    return [path for entry in entries for path in entry.outputs if home(path) != OUTDATED]


def _set_aside_dataset(results: ResultsFolder, name: str, paths: list[str]) -> list[Path]:
    """They go to a new folder each time, and are never touched again."""
    folder = free_name(results.root / OUTDATED / DATASETS.name / name)
    for path in filter(results.holds, paths):
        if Path(path).name != STAMP and not path.startswith(f"{DATASETS}/{name}/work/figures/"):
            _move(results.root / path, folder / Path(path).relative_to(DATASETS / name))
    _remove(results, name, paths)
    return [folder] if folder.exists() else []


def _set_aside_study(results: ResultsFolder, paths: list[str]) -> None:
    """Of the study's own files, only the last version is kept, until a new one is whole."""
    shown = (p for p in paths if home(p) == RESULTS and not is_work(p) and Path(p).name != STAMP)
    places = {p: OUTDATED / Path(p).relative_to(RESULTS) for p in filter(results.holds, shown)}
    if places:
        _remove(results, None, [place.as_posix() for place in places.values()])
        targets = {path: free_name(results.root / place) for path, place in places.items()}
        moved = {
            target.relative_to(results.root).as_posix(): str(results.recorded(path))
            for path, target in targets.items()
        }
        with results.scratch() as scratch, results.updating(None, scratch) as manifest:
            manifest.add(Entry(moved))
        for path, target in targets.items():
            _move(results.root / path, target)
    _remove(results, None, paths)


def _move(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(file, target)


def _remove(results: ResultsFolder, owner: str | None, paths: Iterable[str]) -> None:
    """Delete those that are ours, and forget them all."""
    if not (paths := set(paths)):
        return
    for path in paths:
        if is_work(path) or results.holds(path):
            (results.root / path).unlink(missing_ok=True)
    with results.scratch() as scratch, results.updating(owner, scratch) as manifest:
        manifest.drop(paths)
    for path in paths:
        if is_work(path):
            (results.root / path).with_name(STAMP).unlink(missing_ok=True)
        with suppress(OSError):  # its folder still holds something
            os.removedirs((results.root / path).parent)

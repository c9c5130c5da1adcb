"""Where a run keeps things, relative to its working folder."""

import os
from contextlib import suppress
from pathlib import Path

RESULTS = Path("results")
DATASETS = RESULTS / "datasets"
PARTIAL = RESULTS / "partial"
OUTDATED = RESULTS / "outdated"
RECORD = RESULTS / "record"
STAGING = RESULTS / ".staging"
DOWNLOADS = Path("downloads")
LOGS = Path("logs")
ANALYZE_CONFIG = Path("analyze.yaml")  # in a folder that `pcashrink analyze` made
FIGURE_FORMATS = ("png", "pdf")
LOCK = Path(".snakemake/pcashrink.lock")
PRIVATE = Path(".snakemake/pcashrink")  # what only saves time
TEMPORARY = PRIVATE / "temporary"
WORK = "work"  # beside the results of a dataset or a study: what steps pass to each other
SCRATCH_PREFIX = "job-"  # of a private folder in STAGING
STAMP = ".snakemake_timestamp"  # marks a folder that is a rule's output


def workflow_root() -> Path:
    """The folder with the Snakefile: inside an installed package, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundle" if (package / "bundle").is_dir() else package.parents[1]


def free_name(path: Path) -> Path:
    """The path itself or, if it is taken, the first of NAME-2, NAME-3 and so on that is not."""
    free, number = path, 1
    while free.exists() or free.is_symlink():
        number += 1
        stem, suffix = (path.name, "") if path.is_dir() else (path.stem, path.suffix)
        free = path.with_name(f"{stem}-{number}{suffix}")
    return free


def remove_empty_folders(folder: Path) -> None:
    """Those within it, itself, and those above it that this leaves empty."""
    for each, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):  # it still holds something
            os.removedirs(each)


def owner_of(path: str) -> str | None:
    """The dataset that a result belongs to. None stands for the study."""
    prefix = f"{DATASETS.as_posix()}/"
    return path.removeprefix(prefix).partition("/")[0] if path.startswith(prefix) else None


def home(path: str) -> Path:
    """The folder of the dataset or the study that a result belongs to."""
    if dataset := owner_of(path):
        return DATASETS / dataset
    return next(each for each in (PARTIAL, OUTDATED, RESULTS) if Path(path).is_relative_to(each))


def is_work(path: str) -> bool:
    return Path(path).is_relative_to(home(path) / WORK)


def shown_at(folder: str) -> str:
    """Where users see the files of a rule's output folder: work/figures is shown as figures.

    Snakemake empties an output folder before its job, with whatever a user has put there.
    """
    return (home(folder) / Path(folder).name).as_posix()

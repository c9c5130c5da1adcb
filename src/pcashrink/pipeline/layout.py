"""Where a run keeps things, relative to its working folder."""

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
LOCK = Path(".snakemake/pcashrink.lock")
PRIVATE = Path(".snakemake/pcashrink")  # what only saves time
WORK = "work"  # beside the results of a dataset or a study: what steps pass to each other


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

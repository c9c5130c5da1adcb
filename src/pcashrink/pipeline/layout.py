"""Where a run keeps things, relative to its working folder."""

from pathlib import Path

RESULTS = Path("results")
DATASETS = RESULTS / "datasets"
PARTIAL = RESULTS / "partial"
OUTDATED = RESULTS / "outdated"
STAGING = RESULTS / ".staging"
DOWNLOADS = Path("downloads")
LOGS = Path("logs")
ANALYZE_CONFIG = Path("analyze.yaml")  # in a folder that `pcashrink analyze` made
LOCK = Path(".snakemake/pcashrink.lock")

# A log's last line tells how its job ended.
DONE = "done"
FAILED = "error: "


def workflow_root() -> Path:
    """The folder with the Snakefile: inside an installed package, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundle" if (package / "bundle").is_dir() else package.parents[1]


def failure_in(log: Path) -> str | None:
    """Why the job with this log failed; None if it succeeded or never began."""
    if not log.is_file():
        return None
    last = log.read_text(encoding="utf-8").rstrip().rpartition("\n")[2]
    if last.startswith(FAILED):
        return last.removeprefix(FAILED)
    stopped = f"{log.stem} stopped early: cancelled, out of memory or out of disk space"
    return None if last == DONE else stopped

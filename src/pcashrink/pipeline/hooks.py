"""What happens when a run starts, succeeds or fails."""

import logging
import shutil
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pcashrink.pipeline import layout
from pcashrink.pipeline.console import Console, say
from pcashrink.pipeline.documents import read_json

# No summary depends on these rules.
AFTER_SUMMARY = {"all", "partial", "export", "figures", "report", "study_figures", "study_report"}


class Hooks:
    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        self.console = Console()
        self.lock = FileLock(layout.LOCK, thread_local=False)
        self.jobs: list[Any] = []
        if not (workflow.output_settings.verbose or workflow.output_settings.printshellcmds):
            for handler in logging.getLogger("snakemake.logging").handlers:
                if not isinstance(handler, logging.FileHandler):
                    handler.filters.insert(0, self.console)  # ahead of --quiet, for progress

    def start(self) -> None:
        # Snakemake's own lock outlives a killed run. The operating system's does not.
        try:
            self.lock.acquire(blocking=False)
        except Timeout:
            sys.exit("error: another run is working in this folder; wait for it, or stop it")
        shutil.rmtree(layout.STAGING, ignore_errors=True)
        self.jobs = list(self.workflow.dag.needrun_jobs())
        for job in self.jobs:
            for log in job.log:
                Path(log).unlink(missing_ok=True)  # or an old cause could pass for a new one
        changing = [job for job in self.jobs if job.name not in AFTER_SUMMARY]
        if changing:
            shutil.rmtree(layout.PARTIAL, ignore_errors=True)
        if any(not job.wildcards.get("scope") for job in changing):
            _retire_summary()
        self.console.running = True

    def succeed(self) -> None:
        built = [Path(path) for job in self.jobs for path in job.output]
        reports = [path for path in built if path.name == "report.html"]
        study = [path for path in reports if layout.DATASETS not in path.parents]
        for report in study:
            if report.parent == layout.RESULTS:
                shutil.rmtree(layout.OUTDATED, ignore_errors=True)
            claims = read_json(report.with_name("claims.json"))
            parts = (part for part in claims.values() if isinstance(part, dict))
            say("\n" + "\n".join(part["headline"] for part in parts if "headline" in part))
        if not any(str(each) == "all" for each in self.workflow.output_settings.quiet or ()):
            for report in study or reports:
                say(f"Report: {report}")

    def fail(self, logs: list[str]) -> None:
        self.console.closed = True
        causes = {
            (job.wildcards.get("dataset"), cause): None
            for job in self.jobs
            for log in job.log
            if (cause := layout.failure_in(Path(log)))
        }
        say(f"\nThe run did not finish. Its full record is in {', '.join(map(str, logs))}.")
        if any(job.name == "summarize" for job in self.jobs):
            say("For a report of the other datasets, run again with the target `partial` first.")
        for dataset, cause in causes:
            say(f"error: dataset {dataset!r}: {cause}" if dataset else f"error: {cause}")


def _retire_summary() -> None:
    """Set the summary aside before its inputs change, so that it never passes for current."""
    names = ("summary.csv", "claims.json", "provenance.json", "correlations.csv", "losses.csv")
    paths = [layout.RESULTS / name for name in (*names, "rules.csv", "figures", "report.html")]
    if current := [path for path in paths if path.exists()]:
        shutil.rmtree(layout.OUTDATED, ignore_errors=True)
        layout.OUTDATED.mkdir()
        for path in current:
            path.rename(layout.OUTDATED / path.name)

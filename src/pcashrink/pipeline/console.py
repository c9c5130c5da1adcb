"""The last lines of a run: the answer, or the cause of a failure."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from snakemake.jobs import Job
from snakemake.rules import Rule
from snakemake.settings.enums import Quietness
from snakemake.workflow import Workflow

from pcashrink.folder import layout, stale_results
from pcashrink.folder.documents import read_json
from pcashrink.folder.terminal import last_lines, shown
from pcashrink.pipeline import logs
from snakemake_logger_plugin_pcashrink import LogHandler

REFUSAL = re.compile(r"sbatch failed.*?The error message was '(.*?)'\.\n", re.DOTALL)
LIMIT = re.compile("OUT_OF_MEMORY|TIMEOUT|FAILED")
ADVICE = "For further error details"  # which Snakemake adds to whatever a scheduler says


class Console:
    def __init__(self, workflow: Workflow, folder: Path, rules: Sequence[Rule]) -> None:
        self.workflow, self.folder, self.rules = workflow, folder, rules
        handlers = workflow.logger_manager.get_log_handlers()
        self.handler = next((each for each in handlers if isinstance(each, LogHandler)), None)
        self.launched_in = self.handler.launched_in if self.handler else Path.cwd()

    def tell_success(self, set_aside: Sequence[Path]) -> None:
        if set_aside:
            print(stale_results.notice(map(self._shown, set_aside)), file=sys.stderr)
        if Quietness.ALL not in (self.workflow.output_settings.quiet or ()):
            for line in self._results():
                print(line)

    def tell_failure(self) -> None:
        dag = self.workflow.dag
        left = [job for job in dag.needrun_jobs() if job.rule in self.rules]
        if self.handler and self.handler.was_interrupted:
            print("\nerror: interrupted; run the same command again to go on", file=sys.stderr)
            return
        unfinished = set(left)
        tried = [job for job in left if unfinished.isdisjoint(dag.job_dependencies(job))]
        # In a group that failed, the job that says why need not be the first.
        causes = {(_dataset(job), logs.error_in(Path(job.log[0]))) for job in left}
        explained = {dataset for dataset, cause in causes if cause}
        causes |= {(_dataset(j), self._cause(j)) for j in tried if _dataset(j) not in explained}
        records = ", ".join(
            self._shown(Path(p)) for p in self.workflow.logger_manager.get_logfile()
        )
        lines = [f"\nThe run did not finish. Its full record is in {records}."]
        failed = {dataset for dataset, cause in causes if cause}
        datasets = set(map(_dataset, dag.jobs)) - {None}
        if datasets - failed and any(job.output.get("summary") for job in left):
            lines += [
                "For a report of the other datasets, run again with the target `partial` first."
            ]
        for dataset, cause in sorted(causes, key=str):
            if cause:
                lines += [f"error: dataset {dataset!r}: {cause}" if dataset else f"error: {cause}"]
        print(*lines, sep="\n", file=sys.stderr)

    def _cause(self, job: Job) -> str | None:
        """Of a job that gave none itself."""
        log = Path(job.log[0])
        said = self.handler.failures.get(job.jobid) if self.handler else None
        if refusal := REFUSAL.search(said or ""):
            words = " ".join(refusal[1].split())
            return f"the scheduler refused the job: {words}; correct your profile, and run again"
        if words := " ".join((said or "").partition(ADVICE)[0].split()):
            remedy = "See `set-resources` in your profile." if LIMIT.search(words) else "Run again."
            return f"{job.name} did not finish: {words} {remedy}"
        could_not_start = f"{job.name} could not start; the lines above say why"
        return logs.failure_in(log) or (None if said is None else could_not_start)

    def _results(self) -> Iterator[str]:
        outputs = sorted(Path(path) for job in self.workflow.dag.jobs for path in job.output)
        pages = [path for path in outputs if path.name == "report.html"]
        of_datasets = [p for p in pages if p.parent.parent == self.folder / layout.DATASETS]
        of_studies = [p for p in pages if p.with_name("claims.json") in outputs]
        for page in of_studies:
            claims = read_json(page.with_name("claims.json"))
            yield ""
            yield from (each["headline"] for each in claims.values() if _has_headline(each))
            if command := claims["overview"]["next_command"]:
                yield f"To judge the paper's claims on 37 UCI datasets: {command}"
            yield f"Report: {self._shown(page)}"
        for path in outputs:
            if path.suffix == ".npz" and path.parent.parent.name == "projections":
                yield f"Projection: {self._shown(path)}"
        if len(of_datasets) == 1 or not of_studies:
            for page in of_datasets:
                yield from last_lines(page.parent, self.launched_in)

    def _shown(self, path: Path) -> str:
        return shown(path, self.launched_in)


def _dataset(job: Job) -> str | None:
    name: str | None = job.wildcards.get("dataset")
    return name


def _has_headline(part: object) -> bool:
    return isinstance(part, dict) and "headline" in part

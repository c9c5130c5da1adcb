"""What happens when a run starts and ends."""

import atexit
import sys
from contextlib import ExitStack, chdir
from pathlib import Path

from filelock import FileLock, Timeout
from snakemake.rules import Rule
from snakemake.workflow import Workflow

from pcashrink.pipeline import layout, slurm
from pcashrink.pipeline.ending import Ending
from pcashrink.pipeline.guard import Guard, stopping_cleanly
from pcashrink.pipeline.study import Study
from pcashrink.pipeline.warm import FEWEST_WARM_JOBS, warm_jobs


class Hooks:
    """Made before our rules are read, and told to `watch` once they have been."""

    def __init__(self, workflow: Workflow, study: Study) -> None:
        self.workflow, self.guard = workflow, Guard(workflow, study)
        self.others = list(workflow.rules)  # of a Snakefile that uses ours as a module
        self.rules: list[Rule] = []
        self.working_folder = Path.cwd()
        self.lock = FileLock(layout.LOCK.absolute(), thread_local=False)
        self.was_refused = self.is_tidy = False
        self.services = ExitStack()
        self.set_aside: list[Path] = []

    def watch(self) -> None:
        added = (r for r in self.workflow.rules if all(r is not other for other in self.others))
        self.rules = [rule for rule in added if rule.is_script]
        self.guard.watch(self.rules)
        # Snakemake calls no hook for a module, nor when there is nothing to be done.
        atexit.register(self._end)

    def start(self) -> None:
        if not self.guard.is_real_run:
            return
        self.was_refused = True
        with stopping_cleanly():
            if not self._take_lock():
                sys.exit("error: another run is working in this folder; wait for it, or stop it")
            executor = self.workflow.executor_settings
            if getattr(executor, "status_command", None) == "squeue":
                executor.status_command = slurm.safe_status_command(slurm.cluster_configuration())
            jobs = [job for job in self.workflow.dag.needrun_jobs() if job.rule in self.rules]
            jobs.sort(key=lambda job: self.rules.index(job.rule))
            for job in jobs:
                self.guard.claim(job.rule, job.wildcards_dict, thorough=True)
            for log in (log for job in jobs for log in job.log):
                Path(log).unlink(missing_ok=True)  # or an old cause could pass for a new one
            self.guard.keeper.clear_staging()
            self.guard.keeper.retire_summary()
        self.was_refused = False
        here = self.workflow.local_exec and not self.workflow.deployment_settings.deployment_method
        if here and len(jobs) >= FEWEST_WARM_JOBS:
            scripts = (Path(str(job.rule.basedir), job.rule.script) for job in jobs)
            self.services.enter_context(warm_jobs(list(dict.fromkeys(scripts))))

    def succeed(self) -> None:
        if self.guard.is_real_run and not self.is_tidy:
            self.is_tidy = True
            with stopping_cleanly():
                if self._take_lock():
                    self.set_aside = self.guard.keeper.tidy()

    def _take_lock(self) -> bool:
        """Snakemake's own lock outlives a killed run. The operating system's does not."""
        try:
            self.lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def _end(self) -> None:
        self.services.close()
        is_planned = self.guard.is_real_run and self.workflow.scheduler is not None
        if not is_planned or self.was_refused:
            return
        with chdir(self.working_folder):
            ending = Ending(self.workflow, self.guard.folder, self.rules)
            if any(self.workflow.dag.needrun_jobs()):
                ending.tell_failure()
            else:
                self.succeed()
                ending.tell_success(self.set_aside)

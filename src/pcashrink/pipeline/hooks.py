"""What happens when a run starts and ends."""

import atexit
from contextlib import ExitStack, chdir, suppress
from functools import partial
from pathlib import Path

from filelock import Timeout
from snakemake.iocontainers import Wildcards
from snakemake.rules import Rule
from snakemake.workflow import Workflow

from pcashrink.folder import stale_results
from pcashrink.folder.lock import run_lock, take
from pcashrink.folder.results_folder import ResultsFolder
from pcashrink.pipeline import processes
from pcashrink.pipeline.console import Console
from pcashrink.pipeline.environment import stopping_cleanly
from pcashrink.pipeline.guard import Guard
from pcashrink.pipeline.study import Study
from pcashrink.pipeline.warm import FEWEST_WARM_JOBS, warm_jobs
from snakemake_executor_plugin_pcashrink_slurm import Executor


class Hooks:
    """Made before our rules are read, and told to `watch` once they have been."""

    def __init__(self, workflow: Workflow, study: Study) -> None:
        self.workflow, self.study, self.guard = workflow, study, Guard(workflow, study)
        # Of a host: a Snakefile that uses ours as a module.
        self.host_rules, self.host_target = list(workflow.rules), workflow.default_target
        self.rules: list[Rule] = []
        self.working_folder = Path.cwd()
        self.lock = run_lock(self.working_folder)
        self.has_begun = self.was_refused = self.is_tidy = False
        self.services = ExitStack()
        self.set_aside: list[Path] = []

    @property
    def is_real_run(self) -> bool:
        """Not a dry run, nor `--touch`, nor a command such as `--report` that runs no job."""
        workflow = self.workflow
        executes = workflow.is_main_process and workflow.executor_plugin is not None
        return executes and not (workflow.dryrun or workflow.touch)

    def watch(self) -> None:
        workflow = self.workflow
        added = (r for r in workflow.rules if all(r is not other for other in self.host_rules))
        self.rules = [rule for rule in added if rule.is_script]
        for rule in self.rules:
            rule.set_params(folder=str(self.study.folder))
            if workflow.is_main_process:
                rule.set_input(partial(self._plan, rule))
        if workflow.modifier.is_module and workflow.default_target:
            workflow.default_target = self.host_target or _Provisional(workflow.default_target)
        # Snakemake calls no hook for a module, nor when there is nothing to be done.
        atexit.register(self._end)

    def start(self) -> None:
        if not self.is_real_run:
            return
        self.was_refused = True
        with stopping_cleanly():
            take(self.lock)
            jobs = [job for job in self.workflow.dag.needrun_jobs() if job.rule in self.rules]
            jobs.sort(key=lambda job: self.rules.index(job.rule))
            for job in jobs:
                self.guard.claim(job.rule, job.wildcards_dict)
            for log in (log for job in jobs for log in job.log):
                Path(log).unlink(missing_ok=True)  # or an old cause could pass for a new one
            stale_results.clear_staging(self.study.folder)
            stale_results.retire_summary(self.study.results, self.guard.stale)
        self.was_refused = False
        processes.stop_jobs_on_signals()
        here = self.workflow.local_exec and not self.workflow.deployment_settings.deployment_method
        if here and len(jobs) >= FEWEST_WARM_JOBS:
            scripts = (Path(str(job.rule.basedir), job.rule.script) for job in jobs)
            self.services.enter_context(warm_jobs(list(dict.fromkeys(scripts))))

    def succeed(self) -> None:
        if not self.is_real_run or self.is_tidy:
            return
        self.is_tidy = True
        jobs = (job for job in self.workflow.dag.jobs if job.rule in self.rules)
        asked = {self.study.results.relative(path) for job in jobs for path in job.output}
        if asked:  # a host's run may need none of our rules
            with stopping_cleanly(), suppress(Timeout), self.lock.acquire(blocking=False):
                results = ResultsFolder(self.study.folder)  # as the jobs have left it
                self.set_aside = stale_results.tidy(results, asked, self.study.datasets)

    def _plan(self, rule: Rule, wildcards: Wildcards) -> list[str]:
        """An input function that adds no input. Snakemake calls it before deciding what to run."""
        if self.workflow.dryrun:  # it submits nothing, and to form groups would double its time
            rule.group = None
        with stopping_cleanly():
            if not self.has_begun and self.is_real_run:
                self.has_begun = True
                self._begin()
            self.guard.inspect(rule, wildcards)
        return []

    def _begin(self) -> None:
        """The first moment at which the executor is known, in a module too."""
        self.study.results.save_migration()
        if self.workflow.local_exec:
            processes.announce_run()
        elif self.workflow.executor_plugin.name == "slurm":
            self.workflow.executor_plugin.executor = Executor

    def _end(self) -> None:
        self.services.close()
        is_planned = self.is_real_run and self.workflow.scheduler is not None
        if not is_planned or self.was_refused:
            return
        with chdir(self.working_folder):
            console = Console(self.workflow, self.study.folder, self.rules)
            if any(self.workflow.dag.needrun_jobs()):
                console.tell_failure()
            else:
                self.succeed()
                console.tell_success(self.set_aside)


class _Provisional(str):
    """A default target that the host's first rule replaces: Snakemake takes it for none yet."""

    def __bool__(self) -> bool:
        return False

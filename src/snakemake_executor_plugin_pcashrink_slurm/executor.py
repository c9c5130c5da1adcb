"""Slurm's executor, changed so that every job is seen to end and none outlives the run.

The plugin waits forever for a job that Slurm has forgotten, that someone else cancelled or that
was preempted for good, after one poll that fails, and wherever it takes `sacct` without accounting.
"""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path

import snakemake_executor_plugin_slurm as plugin
from snakemake_executor_plugin_slurm.job_status_query import (
    query_job_status_sacct,
    query_job_status_squeue,
)
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.jobs import JobExecutorInterface

QUERIES = {"squeue": query_job_status_squeue, "sacct": query_job_status_sacct}
FAILED = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "OUT_OF_MEMORY", "REVOKED", "TIMEOUT"}
FORGOTTEN, UNANSWERED = "FORGOTTEN", "UNANSWERED"  # not Slurm's own states
# For how many polls in a row a job may be in each doubtful state, and what is then said of it.
DOUBTFUL = {
    "PREEMPTED": (3, "was PREEMPTED, and not requeued"),
    "NODE_FAIL": (3, "lost its node (NODE_FAIL), and was not requeued"),
    FORGOTTEN: (3, "is no longer known to squeue or sacct, and left no result"),
    UNANSWERED: (8, "is out of sight, because Slurm does not answer"),
}
LONGEST_PAUSE = 180  # seconds between two polls
COMMAND_SECONDS = 60
# Reads one line at the run's normal end. Any other end closes its input.
WATCHDOG = 'trap "" HUP INT TERM; read -r line || exec scancel --name "$0"'


class Executor(plugin.Executor):  # type: ignore[misc]
    def __post_init__(self) -> None:
        self.doubts: Counter[tuple[str, str]] = Counter()  # polls in a row, by job and state
        self.earlier_outputs: dict[str, int | None] = {}  # their times when the job was submitted
        self.quiet_polls = 0
        super().__post_init__()
        self.watchdog = subprocess.Popen(
            ["/bin/sh", "-c", WATCHDOG, self.run_uuid],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def run_jobs(self, jobs: list[JobExecutorInterface]) -> None:
        self.earlier_outputs |= {path: _modified(path) for job in jobs for path in job.output}
        super().run_jobs(jobs)

    async def check_active_jobs(
        self, active_jobs: Sequence[SubmittedJobInfo]
    ) -> AsyncIterator[SubmittedJobInfo]:
        states, complaint = self._states([str(job.external_jobid) for job in active_jobs])
        self.doubts = Counter({each: self.doubts[each] + 1 for each in states.items()})
        waiting = [
            job
            for job in active_jobs
            if not self._has_ended(job, states[str(job.external_jobid)], complaint)
        ]
        self.quiet_polls = self.quiet_polls + 1 if 0 < len(waiting) == len(active_jobs) else 0
        shortest = self.workflow.executor_settings.init_seconds_before_status_checks
        pause = shortest * (1 + self.quiet_polls / 4)
        self.next_seconds_between_status_checks = min(pause, LONGEST_PAUSE)
        for job in waiting:
            yield job

    def print_job_error(
        self, job_info: SubmittedJobInfo, msg: str | None = None, **details: object
    ) -> None:
        """Of a group's failure, Snakemake leaves out what the scheduler said."""
        super().print_job_error(job_info, msg, **details)
        for job in job_info.job.jobs if job_info.job.is_group() else ():
            job.log_error(msg)

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        self.watchdog.communicate()  # by name, it also finds the jobs that a poll has in hand
        super().cancel_jobs(active_jobs)

    def shutdown(self) -> None:
        if self.watchdog.poll() is None:
            self.watchdog.communicate(b"\n")
        super().shutdown()

    def _states(self, ids: list[str]) -> tuple[dict[str, str], str]:
        """Each job's state, from whichever command knows it, and what the failed ones said."""
        preferred = self.workflow.executor_settings.status_command
        known: dict[str, str] = {}
        complaints = []
        for name in sorted(QUERIES, key=lambda name: name != preferred):
            if known.keys() >= set(ids):
                break
            try:
                known = _parsed(_ask(shlex.split(QUERIES[name](self.run_uuid)))) | known
            except OSError as error:
                complaints.append(f"{name}: {error}")
        unknown = UNANSWERED if any(c.startswith("squeue") for c in complaints) else FORGOTTEN
        return {job: known.get(job, unknown) for job in ids}, "; ".join(complaints)

    def _has_ended(self, job: SubmittedJobInfo, state: str, complaint: str) -> bool:
        """If so, Snakemake is told how."""
        name, log = str(job.external_jobid), (job.aux or {}).get("slurm_logfile")
        unseen = state in (FORGOTTEN, UNANSWERED)
        is_given_up = state in DOUBTFUL and self.doubts[name, state] >= DOUBTFUL[state][0]
        if state == "COMPLETED" or (unseen and is_given_up and self._has_written(job.job)):
            self.report_job_success(job)
            if log and not self.workflow.executor_settings.keep_successful_logs:
                Path(log).unlink(missing_ok=True)
            return True
        if is_given_up:
            with suppress(OSError):
                _ask(["scancel", name])  # or it might yet run beside its retry
            cause = DOUBTFUL[state][1] + (f" ({complaint})" if state == UNANSWERED else "")
        elif state in FAILED:
            cause = f"ended as {state}"
        else:
            return False
        self.report_job_error(job, msg=f"Slurm job {name} {cause}. ", aux_logs=[str(log)])
        return True

    def _has_written(self, job: JobExecutorInterface) -> bool:
        return all(_modified(p) not in (None, self.earlier_outputs.get(p)) for p in job.output)


def _ask(command: list[str]) -> str:
    """Its output. Any failure is an OSError, in the command's own words."""
    one_line_a_task = os.environ | {"SQUEUE_ARRAY": "1"}
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, timeout=COMMAND_SECONDS, env=one_line_a_task
        )
    except subprocess.TimeoutExpired:
        raise OSError(f"no answer in {COMMAND_SECONDS} seconds") from None
    if result.returncode:
        raise OSError(" ".join(result.stderr.split()) or f"exit status {result.returncode}")
    return result.stdout


def _parsed(output: str) -> dict[str, str]:
    """From lines such as `12|CANCELLED by 1000`."""
    rows = (line.replace("|", " ").split() for line in output.splitlines() if "|" in line)
    return {row[0]: row[1].rstrip("+") for row in rows if len(row) > 1}


def _modified(path: str) -> int | None:
    return Path(path).stat().st_mtime_ns if Path(path).exists() else None

"""A run and its jobs: no job outlives its run."""

import os
import signal
import threading
import time
from contextlib import suppress

import psutil

RUN_VARIABLE = "PCASHRINK_RUN"  # the process id of the run that a local job belongs to
SECONDS_BETWEEN_CHECKS = 0.25


def announce_run() -> None:
    os.environ[RUN_VARIABLE] = str(os.getpid())


def end_with_the_run() -> None:
    """For a job: a run that is killed outright cannot tell it to stop."""
    if run := os.environ.get(RUN_VARIABLE):
        threading.Thread(target=_outlast, args=[int(run)], daemon=True).start()


def stop_jobs_on_signals() -> None:
    """For a run. Snakemake would wait for its jobs, which may take hours."""
    if threading.current_thread() is threading.main_thread():
        for number in signal.SIGINT, signal.SIGTERM:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _stop_jobs)


def _stop_jobs(*_: object) -> None:
    for job in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            job.terminate()
    raise KeyboardInterrupt


def _outlast(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        run = psutil.Process(pid)
        while run.is_running() and run.status() != psutil.STATUS_ZOMBIE:
            time.sleep(SECONDS_BETWEEN_CHECKS)
    os._exit(1)

"""A run and its jobs: one run in a folder at a time, and no job that outlives it."""

import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock, Timeout

from pcashrink.errors import InputError
from pcashrink.folder.layout import LOCK

RUN_VARIABLE = "PCASHRINK_RUN"  # the process id of the run that a local job belongs to
SECONDS_BETWEEN_CHECKS = 0.25


def run_lock(folder: Path) -> BaseFileLock:
    """Snakemake's own lock outlives a killed run. The operating system's does not."""
    return FileLock((folder / LOCK).resolve(), thread_local=False, is_singleton=True)


def take(lock: BaseFileLock) -> None:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError("another run is working in this folder; wait for it, or stop it") from None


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

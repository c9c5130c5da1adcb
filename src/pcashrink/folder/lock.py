"""One run in a folder at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from pcashrink.errors import InputError
from pcashrink.folder.layout import LOCK


def run_lock(folder: Path) -> BaseFileLock:
    """Snakemake's own lock outlives a killed run. The operating system's does not."""
    return FileLock((folder / LOCK).resolve(), thread_local=False, is_singleton=True)


def take(lock: BaseFileLock) -> None:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError("another run is working in this folder; wait for it, or stop it") from None


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Hold its lock. If the work fails, a folder that was made for it goes again."""
    is_new, lock = not folder.exists(), run_lock(folder)
    take(lock)
    try:
        yield
    except BaseException:
        if is_new:
            (folder / LOCK).unlink(missing_ok=True)
            for each, _, _ in os.walk(folder, topdown=False):
                with suppress(OSError):  # it holds something
                    Path(each).rmdir()
        raise
    finally:
        lock.release()

"""Runs a script as a job: its log, one line for its error, and outputs that appear whole or not."""

import errno
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pcashrink.errors import InputError
from pcashrink.pipeline.layout import STAGING
from pcashrink.pipeline.ledger import Entry, Ledger, digest, shown_at
from pcashrink.pipeline.logs import DONE, FAILED, logger, open_log

if TYPE_CHECKING:
    from snakemake.iocontainers import InputFiles, ResourceList, Snakemake

__all__ = ["Job", "logger", "run"]

SCRATCH_PREFIX = "job-"
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
REMEDIES = {
    errno.ENOSPC: "free some disk space",
    errno.EDQUOT: "free some disk space",
    errno.EACCES: "correct the permissions",
    errno.EROFS: "work in a folder that can be written",
}


@dataclass(frozen=True)
class Job:
    """What a script sees of its rule. It writes to `output`, which lies in a private folder."""

    input: "InputFiles"
    output: dict[str, Path]
    settings: dict[str, Any]
    wildcards: dict[str, str]
    threads: int
    resources: "ResourceList"
    scratch: Path


def run(main: Callable[[Job], None], snakemake: "Snakemake") -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C needs no traceback
    try:
        subject = snakemake.wildcards.get("dataset", "study")
        open_log(Path(snakemake.log[0]), f"{subject}, {snakemake.rule}")
        keep_blas_on_one_thread()
        _run_and_publish(main, snakemake)
    except Exception as error:
        logger.debug("%s%s", FAILED, " ".join(_cause(error, snakemake.rule).splitlines()))
        sys.exit(1)
    logger.debug(DONE)


def keep_blas_on_one_thread() -> None:
    """BLAS rounds differently on different thread counts, so all threading is our own."""
    if ONE_THREAD.items() <= os.environ.items():
        return
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)  # for the libraries that are loaded
    os.environ.update(ONE_THREAD)  # and for those that are not yet


def _run_and_publish(main: Callable[[Job], None], snakemake: "Snakemake") -> None:
    folder = Path(snakemake.params.folder)
    ledger, wildcards = Ledger(folder), dict(snakemake.wildcards.items())
    inputs = (os.path.relpath(path, folder) for path in snakemake.input)
    origin = Entry(
        rule=snakemake.rule,
        wildcards=wildcards,
        settings=digest(snakemake.params.settings),
        inputs={path: entry.content for path in inputs if (entry := ledger.get(path))},
    )
    # A new run empties STAGING, so a job orphaned by an earlier run can publish nothing.
    (folder / STAGING).mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=folder / STAGING))
    final = {key: Path(os.path.relpath(path, folder)) for key, path in snakemake.output.items()}
    job = Job(
        input=snakemake.input,
        output={key: scratch / path.name for key, path in final.items()},
        settings=snakemake.params.settings,
        wildcards=wildcards,
        threads=snakemake.threads,
        resources=snakemake.resources,
        scratch=scratch,
    )
    try:
        main(job)
        for key, staged in job.output.items():
            publish = _publish_folder if staged.is_dir() else _publish_file
            publish(staged, final[key], origin, ledger)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _publish_file(staged: Path, path: Path, origin: Entry, ledger: Ledger) -> str:
    """The entry comes first, so that no interruption leaves a file of ours without one."""
    entry, file = origin.of_file(staged), ledger.folder / path
    ledger.claim(path)
    file.unlink(missing_ok=True)
    ledger.put(path, entry, staged.parent)
    file.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(file)
    return entry.content


def _publish_folder(staged: Path, path: Path, origin: Entry, ledger: Ledger) -> str:
    contents = {}
    for file in sorted(staged.iterdir()):
        copy, shown = shutil.copyfile(file, staged.with_name("copy")), shown_at(path) / file.name
        contents[str(shown)] = _publish_file(copy, shown, origin, ledger)
    entry = replace(origin, content=digest(contents), shown=tuple(contents))
    ledger.put(path, entry, staged.parent)
    staged.replace(ledger.folder / path)
    return entry.content


def _cause(error: Exception, rule: str) -> str:
    if isinstance(error, InputError):
        return str(error)
    logger.debug("unexpected:", exc_info=error)
    if isinstance(error, MemoryError):
        return f"{rule} ran out of memory; give it more or use fewer cores, and run again"
    if isinstance(error, OSError) and error.errno in REMEDIES:
        return f"{rule} failed: {error}; {REMEDIES[error.errno]}, and run again"
    return f"{type(error).__name__} in {rule}: {error}; its log under logs/ has the details"

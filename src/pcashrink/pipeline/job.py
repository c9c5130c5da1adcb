"""Runs a script as a job: its log, one line for its error, and outputs that appear whole or not."""

import errno
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pcashrink.digests import digest
from pcashrink.errors import InputError
from pcashrink.folder.results_folder import ResultsFolder
from pcashrink.pipeline.environment import collect_garbage_rarely
from pcashrink.pipeline.logs import DONE, FAILED, logger, open_log
from pcashrink.pipeline.processes import end_with_the_run

if TYPE_CHECKING:
    from snakemake.iocontainers import InputFiles, ResourceList, Snakemake

__all__ = ["Job", "logger", "run"]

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

    @property
    def files(self) -> dict[str, Path]:
        """The inputs that are one file each, by name."""
        return {name: Path(path) for name, path in self.input.items() if isinstance(path, str)}

    def many(self, name: str) -> list[Path]:
        """An input that is a list of files, if the rule has it."""
        return [Path(path) for path in self.input.get(name, ())]


def run(main: Callable[[Job], None], snakemake: "Snakemake") -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C needs no traceback
    end_with_the_run()
    collect_garbage_rarely()
    try:
        subject = snakemake.wildcards.get("dataset", "study")
        open_log(Path(snakemake.log[0]), f"{subject}, {snakemake.rule}")
        _run_and_publish(main, snakemake)
    except Exception as error:
        logger.debug("%s%s", FAILED, " ".join(_cause(error, snakemake.rule).splitlines()))
        sys.exit(1)
    logger.debug(DONE)


def _run_and_publish(main: Callable[[Job], None], snakemake: "Snakemake") -> None:
    results = ResultsFolder(Path(snakemake.params.folder))
    inputs = results.recorded_under(map(results.relative, snakemake.input))
    with results.scratch() as scratch:
        job = Job(
            input=snakemake.input,
            output={key: scratch / Path(path).name for key, path in snakemake.output.items()},
            settings=snakemake.params.settings,
            wildcards=dict(snakemake.wildcards.items()),
            threads=snakemake.threads,
            resources=snakemake.resources,
            scratch=scratch,
        )
        main(job)
        staged = {results.relative(p): job.output[key] for key, p in snakemake.output.items()}
        results.publish(staged, inputs, digest(job.settings), scratch)


def _cause(error: Exception, rule: str) -> str:
    if isinstance(error, InputError):
        return str(error)
    logger.debug("unexpected:", exc_info=error)
    if isinstance(error, MemoryError):
        return f"{rule} ran out of memory; give it more or use fewer cores, and run again"
    if isinstance(error, OSError) and error.errno in REMEDIES:
        return f"{rule} failed: {error}; {REMEDIES[error.errno]}, and run again"
    return f"{type(error).__name__} in {rule}: {error}; its log under logs/ has the details"

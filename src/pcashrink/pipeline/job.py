"""Runs a script as a job: its log, one line for its error, and outputs that appear whole or not."""

import gc
import logging
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from pcashrink.errors import InputError
from pcashrink.pipeline.layout import DONE, FAILED, STAGING

logger = logging.getLogger("pcashrink")

# A job is short, and at the default threshold a third of it goes to searching for garbage among
# newly imported modules. So scripts import this module first.
gc.set_threshold(1_000_000)


@dataclass(frozen=True)
class Job:
    """What a script sees of its rule. It writes to `output`, which lies in a private folder."""

    input: Any
    output: dict[str, Path]
    settings: dict[str, Any]
    wildcards: dict[str, str]
    threads: int
    resources: Any
    scratch: Path


def run(main: Callable[[Job], None], snakemake: Any) -> None:
    wildcards = dict(snakemake.wildcards.items())
    _open_log(Path(snakemake.log[0]), f"{wildcards.get('dataset', 'study')}, {snakemake.rule}")
    try:
        with ExitStack() as stack:
            # BLAS rounds differently on different thread counts, so all threading is our own.
            stack.enter_context(threadpool_limits(1))
            # A new run empties STAGING, so a job orphaned by an earlier run can publish nothing.
            STAGING.mkdir(parents=True, exist_ok=True)
            scratch = Path(tempfile.mkdtemp(dir=STAGING))
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            final = {key: Path(path) for key, path in snakemake.output.items()}
            staged = {key: scratch / path.name for key, path in final.items()}
            settings, threads = snakemake.params.settings, snakemake.threads
            main(
                Job(
                    snakemake.input,
                    staged,
                    settings,
                    wildcards,
                    threads,
                    snakemake.resources,
                    scratch,
                )
            )
            for key, path in staged.items():
                path.replace(final[key])
    except Exception as error:
        cause = str(error)
        if not isinstance(error, InputError):
            logger.debug("unexpected:", exc_info=True)
            cause = f"{type(error).__name__} in {snakemake.rule}: {error}"
        logger.debug("%s%s", FAILED, " ".join(cause.splitlines()))
        sys.exit(1)
    logger.debug(DONE)
    gc.freeze()  # spares the interpreter a last search on its way out


def _open_log(path: Path, label: str) -> None:
    """Everything goes to the log. Progress and notes also go to the terminal."""
    logging.raiseExceptions = False  # on a full disk the job's own error is the one that matters
    log = logging.FileHandler(path, mode="w", encoding="utf-8", errors="backslashreplace")
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(logging.Formatter(f"  {label}: %(message)s"))
    logger.setLevel(logging.DEBUG)
    logger.addHandler(log)
    logger.addHandler(terminal)
    logging.captureWarnings(True)
    logging.getLogger("py.warnings").addHandler(log)

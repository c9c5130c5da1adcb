"""A job's log. Its first line says that it is ours, and its last line how the job ended."""

import logging
import re
from pathlib import Path

from pcashrink.folder.layout import LOGS

HEADING = "pcashrink: "
DONE = "done"
FAILED = "error: "
logger = logging.getLogger("pcashrink")


def open_log(path: Path, label: str) -> None:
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
    logger.debug("%s%s", HEADING, label)


def is_ours(log: Path) -> bool:
    """An empty file counts too: a job may be killed before its first line."""
    if not log.is_file():
        return False
    with log.open("rb") as file:
        return file.read(len(HEADING)) in (b"", HEADING.encode())


def is_of_version_0_1(log: Path, folder: Path) -> bool:
    """Such a log ends with how its job ended, or with its progress."""
    if not (log.is_file() and (folder / LOGS / "datasets").is_dir()):
        return False
    return bool(re.fullmatch(r"done|error: .+|.+% done, .+ left", last_line(log)))


def last_line(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace").rstrip().rpartition("\n")[2]


def error_in(log: Path) -> str | None:
    """The cause that a failed job gave."""
    last = last_line(log) if log.is_file() else ""
    return last.removeprefix(FAILED) if last.startswith(FAILED) else None


def failure_in(log: Path) -> str | None:
    """Why the job with this log failed; None if it succeeded or never began."""
    if not log.is_file() or last_line(log) == DONE:
        return None
    return error_in(log) or (
        f"{log.stem} was stopped from outside; if it ran out of memory, give it more or use fewer "
        "cores, and run again"
    )

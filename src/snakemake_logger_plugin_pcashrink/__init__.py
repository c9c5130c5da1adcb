"""The terminal during a run of pcashrink: progress, and not Snakemake's record of every job.

Snakemake finds a logger plugin by its package's name. Its log file still gets every record.
"""

import logging
import sys
import time
from pathlib import Path

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

SECONDS_BETWEEN_LINES = 3.0
# The run's last lines say these things better.
SUMMED_UP = ("RuleException", "Exiting because a job execution failed", "At least one job did not")


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self.shows_all = bool(settings.dryrun or settings.verbose or settings.printshellcmds)
        self.stream = sys.stdout if settings.stdout else sys.stderr
        self.launched_in = Path.cwd()
        self.started: float | None = None
        self.printed = float("-inf")
        self.failures: dict[int, str] = {}  # by job: what its scheduler said, if anything
        self.was_interrupted = False

    def filter(self, record: logging.LogRecord) -> bool:
        """Notes what the run's last lines need, even from records that `--quiet` hides."""
        fields, message = vars(record), record.getMessage()
        if fields.get("event") == LogEvent.JOB_ERROR:
            self.failures[fields["jobid"]] = fields.get("rule_msg") or ""
        elif fields.get("event") == LogEvent.WORKFLOW_STARTED:
            self.started = time.monotonic()
        self.was_interrupted |= message.startswith("Terminating processes on user request")
        is_error = record.levelno >= logging.ERROR
        return (is_error or bool(super().filter(record))) and self._is_worth_showing(record)

    def emit(self, record: logging.LogRecord) -> None:
        if self.shows_all or getattr(record, "event", None) != LogEvent.PROGRESS:
            text = self.format(record)
        else:
            text = self._progress(vars(record)["done"], vars(record)["total"])
        if text and text != "None":
            print(text, file=self.stream, flush=True)

    def _is_worth_showing(self, record: logging.LogRecord) -> bool:
        event, message = getattr(record, "event", None), record.getMessage()
        if self.shows_all:
            return True
        if self.started is None:  # such as --report or --lint
            return not message.startswith("Assuming unrestricted")
        if event == LogEvent.PROGRESS or message.startswith("Nothing to be done"):
            return True
        of_a_job = event in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR)
        is_summed_up = of_a_job or self.was_interrupted or any(s in message for s in SUMMED_UP)
        return record.levelno >= logging.WARNING and not is_summed_up

    def _progress(self, done: int, total: int) -> str:
        from tqdm import tqdm

        now = time.monotonic()
        if now - self.printed < SECONDS_BETWEEN_LINES:
            return ""
        self.printed = now
        elapsed = tqdm.format_interval(now - (self.started or now))
        return f"{done} of {total} steps done after {elapsed}"

"""The terminal during a run: progress, and not Snakemake's record of every job."""

import logging
import sys
import time
from datetime import timedelta
from typing import Any

SECONDS_BETWEEN_LINES = 3.0


class Console(logging.Filter):
    """Filters Snakemake's terminal handler. Its log file still gets every record."""

    def __init__(self) -> None:
        super().__init__()
        self.start, self.printed = time.monotonic(), float("-inf")
        self.running = self.closed = False

    def filter(self, record: Any) -> bool:
        event = str(getattr(record, "event", ""))
        if not self.running:
            return event not in ("workflow_started", "resources_info")
        now = time.monotonic()
        if event == "progress" and now - self.printed >= SECONDS_BETWEEN_LINES:
            elapsed = timedelta(seconds=round(now - self.start))
            say(f"{record.done} of {record.total} steps done after {elapsed}")
            self.printed = now
        # A failed job's cause is given at the end, in one line.
        of_a_job = event in ("job_error", "group_error") or "RuleException" in record.getMessage()
        return bool(record.levelno >= logging.WARNING and not (of_a_job or self.closed))


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)

"""Threads, with results in a fixed order and progress for long work."""

import io
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

SECONDS_BETWEEN_REPORTS = 10.0
SECONDS_OF_SILENCE = 3.0
RESULTS_AHEAD = 2  # for each thread: enough to keep it busy, and a bound on memory
logger = logging.getLogger("pcashrink")


def with_progress(items: Iterable[Item], weights: Sequence[float], label: str) -> Iterator[Item]:
    """Pass items through, logging the share done and the time left. Quick work logs nothing."""
    weighted = zip(items, weights, strict=True)
    if len(weights) < 2 or not logger.isEnabledFor(logging.INFO):
        yield from (item for item, _ in weighted)
        return
    from tqdm import tqdm

    item, first_weight = next(weighted)
    yield item
    # The clock starts here, because the first item may have compiled the kernels.
    with tqdm(
        desc=label,
        total=sum(weights),
        initial=first_weight,
        bar_format="{desc} {percentage:.0f}% done, {remaining} left",
        file=_LogLines(),
        delay=SECONDS_BETWEEN_REPORTS,
        mininterval=SECONDS_BETWEEN_REPORTS,
        miniters=0,
        smoothing=0,
        position=0,
        leave=False,
    ) as progress:
        for item, weight in weighted:
            yield item
            progress.update(min(weight, progress.total - progress.n))


class Heartbeat:
    """For work whose length is unknown: it logs a line only after some seconds of silence."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def report(self, line: str) -> None:
        if time.monotonic() - self._last > SECONDS_OF_SILENCE:
            logger.info("%s", line)
            self._last = time.monotonic()


class _LogLines(io.StringIO):
    """Logs each redrawing as a line: jobs share a terminal, and on a cluster they have none."""

    def write(self, text: str) -> int:
        if line := text.strip():
            logger.info("%s", line)
        return len(text)


def ordered_map(
    function: Callable[[Item], Value], items: Sequence[Item], threads: int
) -> Iterator[Value]:
    """Map on threads, a few items ahead of the reader. NumPy and the kernels release the GIL."""
    if threads == 1 or len(items) <= 1:
        yield from map(function, items)
        return
    pending: deque[Future[Value]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > RESULTS_AHEAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

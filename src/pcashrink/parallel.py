"""Threads, with results in a fixed order and progress for long work."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

SECONDS_BETWEEN_REPORTS = 10.0
logger = logging.getLogger("pcashrink")


def with_progress(items: Iterable[Item], weights: Sequence[float], label: str) -> Iterator[Item]:
    """Pass items through, logging the share done and the time left. Quick work logs nothing."""
    start = reported = 0.0
    total, done = sum(weights), 0.0
    for item, weight in zip(items, weights, strict=True):
        yield item
        done += weight
        now = time.monotonic()
        if done == weights[0]:  # the clock starts here: the first item may compile the kernels
            start = reported = now
        elif now - reported >= SECONDS_BETWEEN_REPORTS and done < total:
            left = timedelta(seconds=round((now - start) * (total - done) / (done - weights[0])))
            logger.info("%s %.0f%% done, %s left", label, 100 * done / total, left)
            reported = now


def ordered_map(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> Iterator[Result]:
    """Map on threads. NumPy, LAPACK and the kernels all release the GIL."""
    if threads == 1 or len(items) <= 1:
        yield from map(function, items)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(function, items)

"""Threads, with results in a fixed order."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

WORKER = "pcashrink-worker"  # how the names of our threads start
RESULTS_AHEAD = 2  # for each thread: enough to keep it busy, and a bound on memory


def ordered_map(
    function: Callable[[Item], Value], items: Sequence[Item], threads: int
) -> Iterator[Value]:
    """Map on threads, a few items ahead of the reader. NumPy and the kernels release the GIL.

    A map within a map stays on its thread, so that no more threads run than were asked for.
    """
    if threads == 1 or len(items) <= 1 or threading.current_thread().name.startswith(WORKER):
        yield from map(function, items)
        return
    pending: deque[Future[Value]] = deque()
    pool = ThreadPoolExecutor(threads, WORKER)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > RESULTS_AHEAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

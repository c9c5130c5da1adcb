"""Long work says that it goes on. Quick work says nothing.

Lines go to the logger `pcashrink`. Where nobody has set up logging, they go to standard error.
"""

import io
import logging
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_OF_SILENCE = 5.0
logger = logging.getLogger("pcashrink")
_last_heard = time.monotonic()
_under_way = threading.local()


def say(line: str) -> None:
    global _last_heard
    _last_heard = time.monotonic()
    if logger.hasHandlers():
        logger.info("%s", line)
    elif logger.level <= logging.INFO:
        print(f"pcashrink: {line}", file=sys.stderr, flush=True)


@contextmanager
def working_on(task: str) -> Iterator[None]:
    """Names the innermost task whenever nothing else has been said for some seconds."""
    tasks: list[str] = vars(_under_way).setdefault("tasks", [])
    done = threading.Event()
    watcher = None if tasks else threading.Thread(target=_watch, args=(tasks, done), daemon=True)
    tasks.append(task)
    if watcher:
        watcher.start()
    try:
        yield
    finally:
        done.set()
        if watcher:
            watcher.join()
        tasks.pop()


def _watch(tasks: list[str], done: threading.Event) -> None:
    start = time.monotonic()
    while not done.wait(SECONDS_OF_SILENCE / 10):
        if (now := time.monotonic()) - max(start, _last_heard) >= SECONDS_OF_SILENCE:
            say(f"{tasks[-1]}, after {now - start:,.0f} s")


def with_progress(items: Iterable[Item], weights: Sequence[float], label: str) -> Iterator[Item]:
    """Pass items through, and say what share is done and how much time is left."""
    weighted = zip(items, weights, strict=True)
    if len(weights) < 2:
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
        file=_Lines(),
        delay=0.8 * SECONDS_OF_SILENCE,
        mininterval=0.8 * SECONDS_OF_SILENCE,
        miniters=0,
        smoothing=0,
        position=0,
        leave=False,
    ) as progress:
        for item, weight in weighted:
            yield item
            progress.update(min(weight, progress.total - progress.n))


class _Lines(io.StringIO):
    """Says each redrawing as a line: jobs share a terminal, and on a cluster they have none."""

    def write(self, text: str) -> int:
        if line := text.strip():
            say(line)
        return len(text)

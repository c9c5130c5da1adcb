"""BLAS rounds differently on different thread counts, so all threading is our own."""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@dataclass
class _Calls:
    """Those that overlap, on several threads."""

    running: int = 0
    first_limit: AbstractContextManager[object] = field(default_factory=nullcontext)
    lock: threading.Lock = field(default_factory=threading.Lock)


_calls = _Calls()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A limit restores the count that it found, and one that began inside another found 1.

    So the call that ends last also restores what the first one found.
    """
    own = ExitStack()
    with _calls.lock:
        limit = own.enter_context(_loaded("blas", len(sys.modules)).limit(limits=1))
        if _calls.running == 0:
            _calls.first_limit = limit
        _calls.running += 1
    try:
        yield
    finally:
        with _calls.lock:
            _calls.running -= 1
            is_last = _calls.running == 0
            with _calls.first_limit if is_last else nullcontext():
                own.close()


def one_openmp_thread() -> AbstractContextManager[object]:
    """For the thread that calls it. Scikit-learn's boosting would take every core."""
    limit: AbstractContextManager[object] = _loaded("openmp", len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=2)
def _loaded(kind: str, modules: int) -> ThreadpoolController:
    """The search takes milliseconds, and only an import can bring another library."""
    return ThreadpoolController().select(user_api=kind)

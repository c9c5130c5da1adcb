"""Compiling kernels with numba, and keeping their machine code where it is safe to reuse.

Numba's own cache fails at import if no folder is writable. It also numbers the entries of all
processors in one series, so two nodes that compile at once can be handed each other's code.
"""

# mypy: allow-untyped-calls

import hashlib
import inspect
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import ParamSpec, Protocol, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core import event
from platformdirs import user_cache_path

from pcashrink.progress import say

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class Configuration(Protocol):
    """Numba's settings, which it reads from the variables NUMBA_CACHE_DIR and so on."""

    CACHE_DIR: str
    CPU_NAME: str | None
    CPU_FEATURES: str | None


NUMBA = cast(Configuration, numba.config)


class Compiler:
    """A decorator like `numba.njit(**options)`: cached, free of the GIL, with NumPy's division.

    Examples
    --------
    >>> kernel = Compiler(fastmath={"contract"})
    """

    def __init__(self, **options: object) -> None:
        self.options = {"nogil": True, "error_model": "numpy"} | options

    def __call__(self, function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
        folder, usual = _cache_folder(), NUMBA.CACHE_DIR
        # Numba settles where a function is cached while it decorates it.
        NUMBA.CACHE_DIR = str(folder / _borrowed_code(function)) if folder else usual
        try:
            compiled = numba.njit(cache=bool(folder), **self.options)(function)  # type: ignore[call-overload]
        finally:
            NUMBA.CACHE_DIR = usual
        return cast(Callable[Arguments, Value], compiled)


kernel = Compiler()


class _Notice(event.Listener):
    """Numba tells of each function that it does not find in its cache."""

    is_given = False

    def on_start(self, compiling: event.Event) -> None:
        is_ours = compiling.data["dispatcher"].py_func.__module__.startswith("pcashrink.")
        if is_ours and not self.is_given:
            self.is_given = True
            say("Compiling for this processor. That takes some seconds, on the first run only.")

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


@cache
def _cache_folder() -> Path | None:
    """This kind of processor's folder in the first place that is writable, if any is."""
    chosen = [Path(NUMBA.CACHE_DIR)] if NUMBA.CACHE_DIR else []
    for place in *chosen, Path(__file__).with_name("__pycache__"), user_cache_path("pcashrink"):
        folder = place / f"kernels-{_processor()}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return folder
    return None


def _processor() -> str:
    name = NUMBA.CPU_NAME or llvm.get_host_cpu_name()
    features = NUMBA.CPU_FEATURES or llvm.get_host_cpu_features().flatten()
    return f"{name}-{_short_digest(features.encode())}"


def _borrowed_code(function: Callable[..., object]) -> str:
    """A digest of the other files whose kernels it may reach. Numba watches only its own file."""
    modules, pending = set(), [function.__module__]
    while pending:
        if (module := pending.pop()) not in modules:
            modules.add(module)
            members = list(vars(sys.modules[module]).values())
            # Kernels and intrinsics are objects of numba's around functions of ours.
            wrappers = (each for each in members if type(each).__module__.startswith("numba."))
            homes = (getattr(each, "__module__", "numba") for each in wrappers)
            pending += [home for home in homes if home.partition(".")[0] != "numba"]
    files = sorted(inspect.getfile(sys.modules[m]) for m in modules - {function.__module__})
    return _short_digest(b"".join(Path(file).read_bytes() for file in files))


def _short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]

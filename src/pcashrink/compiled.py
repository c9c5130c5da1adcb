"""Compiling kernels with numba, and keeping their machine code where it is safe to reuse.

Numba's own cache fails at import if no folder is writable. It also numbers the entries of all
processors in one series, so two nodes that compile at once can be handed each other's code.
"""

import hashlib
import inspect
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.extending import is_jitted
from platformdirs import user_cache_path

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Compiler:
    """A decorator like `numba.njit(**options)`: cached, free of the GIL, with NumPy's division.

    Examples
    --------
    >>> kernel = Compiler(fastmath={"contract"})
    """

    def __init__(self, **options: object) -> None:
        self.options = {"nogil": True, "error_model": "numpy"} | options

    def __call__(self, function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        folder, usual = _cache_folder(), numba.config.CACHE_DIR
        # Numba settles where a function is cached while it decorates it.
        numba.config.CACHE_DIR = str(folder / _borrowed_code(function)) if folder else usual
        try:
            compiled = numba.njit(cache=bool(folder), **self.options)(function)
        finally:
            numba.config.CACHE_DIR = usual
        return cast(Callable[Arguments, Result], compiled)


kernel = Compiler()


@cache
def _cache_folder() -> Path | None:
    """This kind of processor's folder in the first place that is writable, if any is."""
    chosen = [Path(numba.config.CACHE_DIR)] if numba.config.CACHE_DIR else []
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
    name = numba.config.CPU_NAME or llvm.get_host_cpu_name()
    features = numba.config.CPU_FEATURES or llvm.get_host_cpu_features().flatten()
    return f"{name}-{_short_digest(features.encode())}"


def _borrowed_code(function: Callable[..., object]) -> str:
    """A digest of the other files whose kernels it may call. Numba watches only its own file."""
    kernels = filter(is_jitted, list(function.__globals__.values()))
    files = {inspect.getfile(each.py_func) for each in kernels} - {inspect.getfile(function)}
    return _short_digest(b"".join(Path(file).read_bytes() for file in sorted(files)))


def _short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]

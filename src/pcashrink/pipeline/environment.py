"""What a run needs of its surroundings, and what its jobs inherit."""

import atexit
import gc
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path, user_config_path

from pcashrink.errors import InputError
from pcashrink.folder.layout import PRIVATE

GARBAGE_THRESHOLDS = 50_000, 20, 20


def refuse_remote_storage(provider: str | None) -> None:
    """Jobs map their inputs and rename their outputs, and the manifests lie beside the results."""
    if provider:
        sys.exit(
            f"error: storage plugins are not supported, and --default-storage-provider is "
            f"{provider!r}; remove that, and work on a file system that all jobs share"
        )


def collect_garbage_rarely() -> None:
    """For a process of our own. Imports and Snakemake's plan make millions of objects that stay.

    Walking them again and again, and once more at the exit, takes a seventh of a small run.
    """
    gc.set_threshold(*GARBAGE_THRESHOLDS)
    atexit.register(gc.freeze)


def prepare_environment() -> None:
    collect_garbage_rarely()
    # Snakemake hands the interpreter's path to the shell unquoted, so it must hold no space.
    if shlex.quote(sys.executable) != sys.executable:
        interpreter = Path(sys.executable)
        os.environ["PATH"] = f"{interpreter.parent}{os.pathsep}{os.environ['PATH']}"
        sys.executable = interpreter.name


def spare_read_only_home(folder: Path) -> None:
    """Snakemake, Matplotlib and the kernels keep caches at home. If they cannot, use `folder`."""
    caches = (folder / PRIVATE / "cache").absolute()
    if not is_writable(user_cache_path("snakemake")):
        os.environ["XDG_CACHE_HOME"] = str(caches)
    if "MPLCONFIGDIR" not in os.environ and not is_writable(user_config_path("matplotlib")):
        os.environ["MPLCONFIGDIR"] = str(caches / "matplotlib")


def is_writable(folder: Path) -> bool:
    try:
        check_writable(folder)
    except OSError:
        return False
    return True


def check_writable(folder: Path) -> None:
    """Make the folder and try it. Permissions do not tell of a read-only disk."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Snakemake would wrap an error from our code in a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error}; work in a folder that can be read and written")

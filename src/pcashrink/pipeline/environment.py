"""What jobs inherit from the process that starts them."""

import os
import shlex
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path, user_config_path

from pcashrink.pipeline.layout import PRIVATE


def prepare_environment() -> None:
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

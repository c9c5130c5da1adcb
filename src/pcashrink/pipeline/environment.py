"""What jobs inherit from the process that starts them."""

import os
import shlex
import sys
from pathlib import Path


def prepare_environment() -> None:
    # Snakemake hands the interpreter's path to the shell unquoted, so it must hold no space.
    if shlex.quote(sys.executable) != sys.executable:
        interpreter = Path(sys.executable)
        os.environ["PATH"] = f"{interpreter.parent}{os.pathsep}{os.environ['PATH']}"
        sys.executable = interpreter.name
    # Each fold frees arrays that the next one needs again. Have glibc keep their pages: getting
    # them back from the kernel takes an eighth of a large job.
    os.environ.setdefault("MALLOC_MMAP_MAX_", "0")
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**33))

"""Local jobs start as forks of one process that has already imported their libraries.

Imports would otherwise take half of a study of small datasets: see benchmarks/startup.py. Each
job is still a process of its own. Snakemake starts `client` in the interpreter's place, and that
asks `server` for the fork.
"""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

OPT_OUT = "PCASHRINK_FRESH_JOBS"
FEWEST_WARM_JOBS = 6  # fewer save too little time to repay the memory of one more process
# A process with a pool of threads is not safe to fork.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
LONGEST_ADDRESS = 100  # bytes, of a Unix socket


@contextmanager
def warm_jobs(scripts: Sequence[Path]) -> Iterator[None]:
    """Meanwhile, jobs of these scripts are forked, wherever that is safe and possible."""
    with tempfile.TemporaryDirectory(prefix="pcashrink-") as name:  # which only this user can enter
        address, launcher = Path(name, "socket"), Path(name, "python")
        python = shutil.which(sys.executable) or sys.executable
        client = [python, "-I", "-S", str(Path(__file__).with_name("client.py")), str(address)]
        launcher.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(client)} "$@"\n'))
        launcher.chmod(0o700)
        is_usable = shlex.quote(name) == name and len(bytes(address)) <= LONGEST_ADDRESS
        is_wanted = sys.platform == "linux" and not os.environ.get(OPT_OUT)
        if not (is_wanted and is_usable and os.access(launcher, os.X_OK)):
            yield
            return
        interpreter = sys.executable
        with _start_server(python, address, scripts) as server:
            sys.executable = str(launcher)
            try:
                yield
            finally:
                sys.executable = interpreter
                server.terminate()


def _start_server(python: str, address: Path, scripts: Sequence[Path]) -> subprocess.Popen[bytes]:
    """The socket listens before the server is up, so that the first job only has to wait."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(address))
        listener.listen(socket.SOMAXCONN)
        arguments = [str(listener.fileno()), *map(str, scripts)]
        return subprocess.Popen(
            [python, "-P", "-m", "pcashrink.pipeline.warm.server", *arguments],
            stdin=subprocess.PIPE,  # which closes however this process ends
            pass_fds=[listener.fileno()],
            env=os.environ | ONE_THREAD,
        )

"""Imports what the scripts need, and forks a process for each job."""

import gc
import json
import logging
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading
import traceback
import warnings
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from pcashrink.pipeline.environment import collect_garbage_rarely
from pcashrink.pipeline.warm.client import STREAMS


class Server:
    def __init__(self, listener: socket.socket, scripts: list[Path]) -> None:
        self.listener = listener
        self.unread = {script.name: script for script in scripts}
        self.folder = Path(listener.getsockname()).parent

    def serve(self) -> None:
        """Until the run that started it is gone. While no job asks, it imports ahead."""
        while True:
            patience = 0 if self.unread else None
            ready = select.select([sys.stdin, self.listener], [], [], patience)[0]
            if sys.stdin in ready:
                return
            if ready:
                with self.listener.accept()[0] as connection:
                    self._start_job(connection)
            else:
                self._import_for(next(iter(self.unread)))

    def _start_job(self, connection: socket.socket) -> None:
        streams = socket.recv_fds(connection, 1, len(STREAMS))[1]
        with connection.makefile("rb") as lines:
            line = lines.readline()
        if line.endswith(b"\n"):  # or the client was stopped
            self._fork(json.loads(line), streams, connection)
        for stream in streams:
            os.close(stream)

    def _fork(self, request: dict[str, Any], streams: list[int], connection: socket.socket) -> None:
        file = Path(request["file"])
        script = file.name.partition(".")[2]  # Snakemake runs a copy, such as tmp1a2b.prepare.py
        self._import_for(script)
        gc.freeze()  # or a job's collector would copy every page that it shares
        if os.fork() == 0:
            self.listener.close()
            _take_the_place_of_client(request["folder"], request["environment"], streams)
            _be_job(file, connection, self._notes(script))

    def _import_for(self, script: str) -> None:
        """What it imports at its top, and what its earlier jobs imported along the way."""
        with suppress(Exception):  # the job will meet the same error, and report it
            if path := self.unread.pop(script, None):
                runpy.run_path(str(path))
        with suppress(FileNotFoundError), warnings.catch_warnings(action="ignore"):
            for module in self._notes(script).read_text(encoding="utf-8").split():
                with suppress(Exception):
                    import_module(module)
        if "numba" in sys.modules:
            _start_numba()

    def _notes(self, script: str) -> Path:
        return self.folder / f"{script}.modules"


@cache
def _start_numba() -> None:
    """It sets itself up at a process's first kernel, which takes longer than a small job."""
    import_module("numba").njit(lambda: 0)()


def _take_the_place_of_client(folder: str, environment: dict[str, str], streams: list[int]) -> None:
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # so that it is looked up again
    for ours, theirs in zip(STREAMS, streams, strict=True):
        os.dup2(theirs, ours)


def _be_job(file: Path, connection: socket.socket, notes: Path) -> NoReturn:
    status, inherited = 1, set(sys.modules)
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        threading.Thread(target=_die_with, args=[connection], daemon=True).start()
        sys.argv = [str(file)]
        runpy.run_path(str(file), run_name="__main__")
        status = 0
        with suppress(OSError):
            notes.write_text(" ".join(m for m in list(sys.modules) if m not in inherited), "utf-8")
    except SystemExit as end:
        status = int(bool(end.code))
    except Exception:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            logging.shutdown()
            sys.stdout.flush()
            connection.sendall(bytes([status]))
        os._exit(status)


def _die_with(client: socket.socket) -> None:
    """Whoever stops the client means to stop the job."""
    with suppress(OSError):
        client.recv(1)
    os._exit(1)


def _reap(*_: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, _reap)
    # Its only other thread is an allocator's, which is safe to fork.
    warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
    collect_garbage_rarely()
    descriptor, *scripts = sys.argv[1:]
    Server(socket.socket(fileno=int(descriptor)), list(map(Path, scripts))).serve()

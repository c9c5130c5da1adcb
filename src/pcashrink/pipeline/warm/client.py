"""Stands in for the interpreter: has the server run a script, and ends as that job ends."""

import json
import os
import signal
import socket
import sys
from pathlib import Path

STREAMS = (0, 1, 2)
KILLED = 128 + signal.SIGKILL


def main(address: str, *arguments: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    connection = socket.socket(socket.AF_UNIX)
    if len(arguments) != 1 or connection.connect_ex(address):
        os.execv(sys.executable, [sys.executable, *arguments])
    request = {"file": arguments[0], "folder": str(Path.cwd()), "environment": dict(os.environ)}
    socket.send_fds(connection, [b"\n"], STREAMS)
    connection.sendall(json.dumps(request).encode() + b"\n")
    try:
        status = connection.recv(1)
    except ConnectionResetError:
        return KILLED
    return status[0] if status else KILLED


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

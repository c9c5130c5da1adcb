"""Stands in for the interpreter: has the server run a script, and ends as that job ends."""

import os
import signal
import socket
import sys

KILLED = 128 + signal.SIGKILL


def main(address: str, *arguments: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    connection = socket.socket(socket.AF_UNIX)
    if len(arguments) != 1 or connection.connect_ex(address):
        os.execv(sys.executable, [sys.executable, *arguments])
    connection.sendall(os.fsencode(arguments[0]) + b"\n")
    try:
        status = connection.recv(1)
    except ConnectionResetError:
        return KILLED
    return status[0] if status else KILLED


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

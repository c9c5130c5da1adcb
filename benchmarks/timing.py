"""Timing and reporting, shared by the benchmarks."""

import os
import platform
import time
from pathlib import Path

from tabulate import tabulate

OUTPUT = Path(__file__).parent / "output"


def timed(function, repeats=1):
    """The fastest of some calls, in seconds, and the result."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        best = min(best, time.perf_counter() - start)
    return best, result


def warm(function, repeats=5):
    function()
    return timed(function, repeats)


def publish(name, rows):
    """Print a table, and keep it under benchmarks/output."""
    machine = f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    text = f"{tabulate(rows, headers='keys', tablefmt='github', floatfmt='.4g')}\n\n{machine}\n"
    OUTPUT.mkdir(exist_ok=True)
    (OUTPUT / f"{name}.md").write_text(text, encoding="utf-8")
    print(text)

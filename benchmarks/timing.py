"""Timing and reporting, shared by the benchmarks."""

import os
import platform
import time
from pathlib import Path

from tabulate import tabulate

OUTPUT = Path(__file__).parent / "output"


def race(rounds, *functions):
    """Each function's fastest time, and its result. They take turns, to share any slow spell."""
    seconds, results = [float("inf")] * len(functions), [None] * len(functions)
    for _ in range(rounds):
        for place, function in enumerate(functions):
            start = time.perf_counter()
            results[place] = function()
            seconds[place] = min(seconds[place], time.perf_counter() - start)
    return seconds, results


def publish(name, rows):
    """Print a table, and keep it under benchmarks/output."""
    machine = f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    text = f"{tabulate(rows, headers='keys', tablefmt='github', floatfmt='.4g')}\n\n{machine}\n"
    OUTPUT.mkdir(exist_ok=True)
    (OUTPUT / f"{name}.md").write_text(text, encoding="utf-8")
    print(text)

"""What the order of some numbers shows."""

import numpy as np

from pcashrink.arrays import Array


def is_monotonic(values: Array, strictly: bool = False) -> bool:
    steps = np.diff(values)
    if strictly:
        return bool(np.all(steps > 0) or np.all(steps < 0))
    return bool(np.all(steps >= 0) or np.all(steps <= 0))


def count_changes(values: Array) -> int:
    """How many values differ from the one before."""
    return int(np.count_nonzero(np.diff(values)))


def starts_a_numbering(lowest: float) -> bool:
    """Rows, subjects and classes are numbered from 0, 1, 101 or the like."""
    return bool(lowest >= 0 and lowest % 100 <= 1)

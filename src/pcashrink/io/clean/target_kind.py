"""Whether a target's numbers are classes or a quantity. Files and the library both ask here."""

from collections.abc import Callable

import numpy as np

from pcashrink.arrays import Array, sample_rows, sums_by
from pcashrink.io import limits
from pcashrink.sequences import starts_a_numbering
from pcashrink.sparse import Matrix, take_columns

MOST_FRACTIONAL_CLASSES = 10
MOST_WHOLE_CLASSES = 30
MOST_PLAINLY_NUMBERED = 100
FEWEST_ROWS_A_CLASS = 3
DRIFT_ROWS, DRIFT_COLUMNS = 50_000, 200  # the most on which a drift is judged
Z_DRIFT = 4.0  # standard errors


def is_quantity(y: Array, features: Callable[[], Matrix]) -> bool:
    """Whether to predict these numbers by regression.

    `y` is NaN where it is missing. `features` gives the numeric columns, where it comes to them.
    """
    values, counts = np.unique(y[~np.isnan(y)], return_counts=True)
    if np.any(values != np.round(values)):
        return len(values) > min(MOST_FRACTIONAL_CLASSES, len(y) / 2)
    if len(values) > max(3, len(y) / FEWEST_ROWS_A_CLASS):
        return True
    if len(values) <= MOST_WHOLE_CLASSES:
        return False
    # Classes are numbered with hardly a gap. A long tail leaves many.
    is_numbered = starts_a_numbering(values[0]) and len(values) > 0.95 * np.ptp(values)
    if not is_numbered or len(values) > limits.CLASSES:
        return True
    has_no_gap = len(values) == np.ptp(values) + 1
    is_plain = values[0] <= 1 and has_no_gap and len(values) <= MOST_PLAINLY_NUMBERED
    if is_plain or np.ptp(counts) <= 1:
        return False
    rows = np.flatnonzero(~np.isnan(y))
    rows = rows[sample_rows(len(rows), DRIFT_ROWS, seed=0)]
    return _change_gradually(take_columns(features(), slice(DRIFT_COLUMNS))[rows], y[rows])


def _change_gradually(X: Array, y: Array) -> bool:
    """Whether the columns' means drift along the target, and do not jump from value to value."""
    X = np.asarray(X, dtype=float)
    X = X[:, np.isfinite(X).all(axis=0)]
    steps = np.diff(X, axis=0)
    # A counter drifts along the classes of any file that is sorted by them.
    X = X[:, (steps < 0).any(axis=0) & (steps > 0).any(axis=0)]
    if X.size == 0:
        return False
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    means = sums_by(codes, X, len(counts)) / counts[:, None]
    within = np.sum((X - means[codes]) ** 2) / max(1, len(X) - len(counts))
    # Each of these three estimates the variance within a value, if the value says nothing.
    overall = counts @ np.sum(means**2, axis=1) / (len(counts) - 1)
    weights = 1 / (1 / counts[1:] + 1 / counts[:-1])
    adjacent = np.mean(weights * np.sum(np.diff(means, axis=0) ** 2, axis=1))
    drift, jumps = overall - adjacent, adjacent - within
    # The columns are neither independent nor all one, so they count as their square root.
    error = adjacent / np.sqrt(len(counts) * np.sqrt(X.shape[1]))
    return bool(drift > Z_DRIFT * error and jumps < drift / 2)

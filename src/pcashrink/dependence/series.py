"""Whether rows are a series: each is more like the next than like one a little farther on.

Sorting by a column also makes neighbours alike. But beside that column, which is left out here,
it makes the next row hardly more alike than the tenth.
"""

from math import ceil

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, sample_rows
from pcashrink.core.calibration import (
    MOST_UNSORTED,
    SERIES_COLUMNS,
    SERIES_TARGET,
    SERIES_WITHOUT_TARGET,
    Z_DEPENDENCE,
)
from pcashrink.sparse import Matrix, spaced_columns

FEWEST_ROWS = 50
MOST_COLUMNS, MOST_STEPS = 64, 2_000
SHORTEST_BLOCK = 40  # rows that share the sorted columns' values, to be looked at on their own
SHORTEST_LAG, LAGS_IN_A_BLOCK = 5, 30


def is_series(X: Matrix, y: Array | None, rows: Array, subjects: Array) -> bool:
    """Whether the columns and the target both drift along `rows`, from one subject to the next."""
    if len(rows) < FEWEST_ROWS:
        return False
    least = SERIES_WITHOUT_TARGET if y is None else SERIES_COLUMNS
    y = np.zeros(len(X), dtype=int) if y is None else y
    columns = spaced_columns(X, ceil(X.shape[1] / MOST_COLUMNS))
    target = y[rows] if y.dtype.kind == "f" else pd.factorize(y[rows])[0]
    # This look at a sample is enough to clear rows in no order.
    steps = _steps(np.zeros(len(rows), dtype=int), subjects)
    if not _drifts(columns, y, rows[steps], least / 2):
        return False
    is_sorted, blocks = _sort_keys(np.column_stack([columns[rows], target]))
    steps = _steps(blocks, subjects)
    if not _drifts(columns, y, rows[steps], least, used=~is_sorted[:-1]):
        return False
    return bool(is_sorted[-1]) or _target_drifts(y[rows[steps]])


def _sort_keys(table: Array) -> tuple[Array, Array]:
    """The columns that the rows are sorted by, and each row's block of equal keys.

    A later key is sorted only within the blocks of the earlier ones, as in an enumeration.
    """
    rises, falls = table[1:] > table[:-1], table[1:] < table[:-1]
    is_key, within = np.zeros(table.shape[1], dtype=bool), np.ones(len(table) - 1, dtype=bool)
    blocks = np.zeros(len(table), dtype=int)
    while within.sum() >= max(SHORTEST_BLOCK, len(table) / 10):
        up, down = rises[within].sum(axis=0), falls[within].sum(axis=0)
        new = np.flatnonzero(~is_key & (np.minimum(up, down) <= MOST_UNSORTED * (up + down)))
        if len(new) == 0:
            break
        is_key[new] = True
        for column in sorted(new, key=(up + down).take):
            # Where a key starts again, the rows were sorted by something that the table lacks.
            restarts = (falls if up[column] > down[column] else rises)[:, column]
            for changes in restarts, rises[:, column] | falls[:, column]:
                within &= ~changes
                if _typical_size(finer := np.append(0, np.cumsum(~within))) >= SHORTEST_BLOCK:
                    blocks = finer
    return is_key, blocks


def _typical_size(blocks: Array) -> float:
    return float(np.median(np.bincount(blocks)[blocks]))


def _steps(blocks: Array, subjects: Array) -> Array:
    """Places in three rows: a sample, the next of each, and one farther on in the same block."""
    lag = max(SHORTEST_LAG, int(_typical_size(blocks) / LAGS_IN_A_BLOCK))
    starts = np.flatnonzero(blocks[:-lag] == blocks[lag:])
    starts = starts[subjects[starts] != subjects[starts + 1]]
    starts = starts[sample_rows(len(starts), MOST_STEPS, seed=0)]
    return np.array([starts, starts + 1, starts + lag])


def _drifts(
    columns: Matrix, y: Array, steps: Array, least: float, used: Array | slice = slice(None)
) -> bool:
    """Along these rows. What the classes explain of the columns does not count."""
    rows, places = np.unique(steps, return_inverse=True)
    ranks = pd.DataFrame(columns[rows][:, used]).rank()
    if y.dtype.kind != "f":
        ranks -= ranks.groupby(y[rows]).transform("mean")
    start, following, farther = ranks.fillna(0).to_numpy()[places]
    return _is_nearer((start - following) ** 2, (start - farther) ** 2, least)


def _target_drifts(y: Array) -> bool:
    if y.dtype.kind == "f":
        y = pd.Series(y.ravel()).rank().to_numpy().reshape(y.shape)
        near, far = (y[1:] - y[0]) ** 2
    else:
        near, far = (y[1:] != y[0]).astype(float)
    return _is_nearer(near[:, None], far[:, None], SERIES_TARGET)


def _is_nearer(near: Array, far: Array, least: float) -> bool:
    """Whether the next row clearly lacks this share of a farther row's difference, on average."""
    larger = np.maximum(near.sum(axis=0), far.sum(axis=0)) / max(1, len(near))
    if not (varies := larger > 1e-9).any():
        return False
    gains = ((far - near)[:, varies] / larger[varies]).mean(axis=1)
    return bool(gains.mean() > max(least, Z_DEPENDENCE * gains.std() / np.sqrt(len(gains))))

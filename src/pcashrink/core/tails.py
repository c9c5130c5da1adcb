"""How heavy the columns' tails are. New rows may then lie far beyond any that a model has seen."""

import numpy as np

from pcashrink.arrays import sample_cells
from pcashrink.sparse import Matrix, is_implicit, take_columns

LOOKED_AT_CELLS = 2_000_000
FULLEST_COLUMNS = 200


def extreme_share(X: Matrix) -> float:
    """The share of a column's variance that lies in one row, beyond that in normal data.

    It is the mean over the columns that are not indicators, as those have no tail.
    """
    if is_implicit(X):  # a rare column is all tail, and moves a model little
        stored = X.matrix.count_nonzero(axis=0)
        X = take_columns(X, np.argsort(-stored, kind="stable")[:FULLEST_COLUMNS])
    rows = sample_cells(X, LOOKED_AT_CELLS)
    is_between = (rows > np.fmin.reduce(rows)) & (rows < np.fmax.reduce(rows))
    if not (has_tail := is_between.any(axis=0)).any():
        return 0.0
    squares = np.nan_to_num(rows[:, has_tail] - np.nanmean(rows[:, has_tail], axis=0)) ** 2
    shares = squares.max(axis=0) / squares.sum(axis=0).clip(min=1e-300)
    return max(0.0, float(shares.mean() - 2 * np.log(len(rows)) / len(rows)))

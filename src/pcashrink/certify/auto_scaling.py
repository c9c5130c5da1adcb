"""Which scaling the answer uses. The rule looks at the columns, never at a target or a score."""

from collections.abc import Collection

import numpy as np

from pcashrink.arrays import Array, sample_cells, sample_rows
from pcashrink.config.settings import Scaling
from pcashrink.core.calibration import (
    FEWEST_CHANNELS,
    MANY_COLUMNS,
    RANGE_RATIO,
    RANGE_RATIO_OF_MANY,
    SMOOTHNESS,
)
from pcashrink.core.dataset import Dataset
from pcashrink.sparse import Matrix, are_counts, is_implicit

LOOKED_AT_CELLS = 5_000_000


def choose_scaling(data: Dataset, metric: str, offered: Collection[Scaling]) -> tuple[Scaling, str]:
    """The scaling, and a sentence that says why."""
    if len(offered) == 1:
        (only,) = offered
        return only, f"Only the {only} scaling was asked for."
    if metric != "euclidean":
        return "raw", "Vectors are searched as they are, so the columns stay raw."
    X = data.X
    if data.cells:
        return "raw", "Genes stay unscaled, so that the rare and noisy ones gain no weight."
    if is_implicit(X) and are_counts(X.matrix.data):
        return "raw", "Sparse counts share one unit, so they stay raw."
    ranges = _ranges(X)
    varies, ranges = ranges > 0, ranges[ranges > 0]
    if len(ranges) == 0 or ranges.max() <= RANGE_RATIO * ranges.min():
        return "raw", "The columns have like ranges, as in one unit, so they stay raw."
    lower_quartile = np.quantile(ranges, 0.25)
    if len(ranges) >= MANY_COLUMNS and ranges.max() <= RANGE_RATIO_OF_MANY * lower_quartile:
        return "raw", "Many columns share one scale, as in vectors or images, so they stay raw."
    may_be_spectra = len(ranges) >= FEWEST_CHANNELS and not is_implicit(X)
    if may_be_spectra and _smoothness(sample_cells(X, LOOKED_AT_CELLS)[:, varies]) >= SMOOTHNESS:
        return "raw", "Each column moves with the next, as in spectra, so they stay raw."
    ratio = f"{ranges.max() / ranges.min():,.0f}"
    return "standardized", (
        f"The columns' ranges differ by a factor of up to {ratio}, as in different units, so they "
        "are standardized."
    )


def _ranges(X: Matrix) -> Array:
    if is_implicit(X):
        count = LOOKED_AT_CELLS * len(X) // X.matrix.nnz
        rows = X.matrix[sample_rows(len(X), count, seed=0)].astype(float).tocsc()
        return np.asarray((rows.max(axis=0) - rows.min(axis=0)).toarray()).ravel()
    rows = sample_cells(X, LOOKED_AT_CELLS)
    return np.asarray(np.fmax.reduce(rows) - np.fmin.reduce(rows))


def _smoothness(rows: Array) -> float:
    """The covariance of neighbouring columns, as a share of the variance."""
    centred = np.nan_to_num(rows - np.nanmean(rows, axis=0))
    return float(np.sum(centred[:, 1:] * centred[:, :-1]) / np.sum(centred**2))

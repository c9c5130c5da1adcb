"""Which scaling the answer uses. The rule looks at the columns, never at a target or a score."""

from collections.abc import Collection

import numpy as np

from pcashrink.arrays import Array, sample_cells
from pcashrink.config.settings import Scaling
from pcashrink.core.calibration import (
    FEWEST_CHANNELS,
    MANY_COLUMNS,
    RANGE_RATIO,
    RANGE_RATIO_OF_MANY,
    SMOOTHNESS,
)

LOOKED_AT_CELLS = 5_000_000


def choose_scaling(X: Array, metric: str, offered: Collection[Scaling]) -> tuple[Scaling, str]:
    """The scaling, and a sentence that says why."""
    if len(offered) == 1:
        (only,) = offered
        return only, f"Only the {only} scaling was asked for."
    if metric != "euclidean":
        return "raw", "Vectors are searched as they are, so the columns stay raw."
    rows = sample_cells(X, LOOKED_AT_CELLS)
    ranges = np.fmax.reduce(rows) - np.fmin.reduce(rows)
    rows, ranges = rows[:, ranges > 0], ranges[ranges > 0]
    if len(ranges) == 0 or ranges.max() <= RANGE_RATIO * ranges.min():
        return "raw", "The columns have like ranges, as in one unit, so they stay raw."
    lower_quartile = np.quantile(ranges, 0.25)
    if len(ranges) >= MANY_COLUMNS and ranges.max() <= RANGE_RATIO_OF_MANY * lower_quartile:
        return "raw", "Many columns share one scale, as in vectors or images, so they stay raw."
    if len(ranges) >= FEWEST_CHANNELS and _smoothness(rows) >= SMOOTHNESS:
        return "raw", "Each column moves with the next, as in spectra, so they stay raw."
    ratio = f"{ranges.max() / ranges.min():,.0f}"
    return "standardized", (
        f"The columns' ranges differ by a factor of up to {ratio}, as in different units, so they "
        "are standardized."
    )


def _smoothness(rows: Array) -> float:
    """The covariance of neighbouring columns, as a share of the variance."""
    centred = np.nan_to_num(rows - np.nanmean(rows, axis=0))
    return float(np.sum(centred[:, 1:] * centred[:, :-1]) / np.sum(centred**2))

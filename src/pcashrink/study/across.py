"""Intervals for which a dataset is the unit. None is resampled, so none needs a seed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from pcashrink.arrays import Array

ALPHA = 0.05  # the chance that an interval, or any of a family of them, misses
# With fewer, even the whole range of the values covers their median less than 95% of the time.
FEWEST_DATASETS = 6


@dataclass(frozen=True)
class Median:
    """A median over datasets, with its 95% interval. NaN stands for what is undefined."""

    median: float
    low: float
    high: float


def median_of(values: pd.Series) -> Median:
    """The interval lies between two order statistics, and holds for any distribution."""
    known = values.dropna().to_numpy(float)
    median = float(np.median(known)) if len(known) else np.nan
    if len(known) < FEWEST_DATASETS:
        return Median(median, np.nan, np.nan)
    from scipy.stats import quantile_test  # slow to load, and a small study never needs it

    low, high = quantile_test(known).confidence_interval(1 - ALPHA)
    return Median(median, float(low), float(high))


def spearman_interval(rho: Array, datasets: Array, family: int = 1) -> tuple[Array, Array]:
    """Bonett and Wright's interval, widened by Bonferroni's rule to hold for a whole family."""
    error = np.sqrt((1 + rho**2 / 2) / (datasets - 3))
    return around_correlation(rho, datasets, ndtri(1 - ALPHA / 2 / family) * error)


def around_correlation(rho: Array, datasets: Array, margin: Array) -> tuple[Array, Array]:
    """The interval with this margin to either side on the scale of `fisher_z`."""
    z = fisher_z(rho, datasets)
    return np.minimum(np.tanh(z - margin), rho), np.maximum(np.tanh(z + margin), rho)


def fisher_z(rho: Array, datasets: Array) -> Array:
    """Fisher's z of a rho drawn a little towards 0: a few datasets can give ±1 by luck."""
    return np.asarray(np.arctanh(rho * (1 - 2 / datasets**2)))


def jackknife_margin(left_out: Array, family: int) -> Array:
    """Half an interval's width, from the estimates that each leave out one dataset (axis 0)."""
    count = len(left_out)
    # Ranks move in steps, so a few datasets can agree by luck. The second term allows for that.
    error = np.hypot(np.sqrt(count - 1) * left_out.std(axis=0), 1 / (count - 3))
    return np.asarray(stdtrit(count - 1, 1 - ALPHA / 2 / family) * error)

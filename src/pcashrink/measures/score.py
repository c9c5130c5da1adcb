"""A held-out score for each k, with its errors."""

from dataclasses import dataclass, replace

import numpy as np

from pcashrink.arrays import Array, sums_by
from pcashrink.core.calibration import HELD_OUT_SHARE, TRAINING_VARIANCE, Z_FIXED_SEQUENCE


@dataclass(frozen=True)
class Score:
    """A ratio of sums over independent units, at each of `ks`."""

    ks: Array
    sums: Array  # units x ks
    weights: Array
    max_row_influence: float  # 1/n for accuracy; keeps the error above 0 when no row differs
    training_variance: float = TRAINING_VARIANCE
    drift: Array | float = 0.0  # how far the rows that a fold lacks could move it
    unseen: Array | float = 0.0  # and a unit that is more extreme than any in the sample

    @property
    def values(self) -> Array:
        return np.asarray(self.sums.sum(axis=0) / self.weights.sum())

    @property
    def sampling_error(self) -> Array:
        """Repeats predict the same rows again, so they add no units."""
        units = int(np.count_nonzero(self.weights))
        if units < 2:
            return np.full(len(self.ks), np.inf)
        squares = np.sum((self.sums - np.outer(self.weights, self.values)) ** 2, axis=0)
        error = np.sqrt(squares * units / (units - 1)) / self.weights.sum()
        return np.asarray(error * few_units_allowance(units))

    @property
    def error(self) -> Array:
        """The sampling error, allowing for two rows of a kind that the sample happens to lack."""
        return np.asarray(np.sqrt(self.sampling_error**2 + 2 * self.max_row_influence**2))

    @property
    def standard_error(self) -> Array:
        """Of `values`, as an estimate of what a model fitted on all rows scores on new ones."""
        variance = self.training_variance * self.sampling_error**2 + 2 * self.max_row_influence**2
        error = np.sqrt(variance + np.square(self.drift) + np.square(self.unseen))
        return np.where(np.isfinite(error), error, np.nan)

    def allowing_for_folds(self, rows: float, gain: float = HELD_OUT_SHARE) -> "Score":
        """With the drift of a score from this many independent rows, of which a fold has fewer."""
        return replace(self, drift=gain * overfit_ratio(self.ks, rows) * (1 - self.values))

    def loss_from(self, place: int) -> "Score":
        """What each k loses against the k at this place, paired on the same rows."""
        return replace(self, sums=self.sums[:, [place]] - self.sums)

    def clearly_exceeds(self, tolerance: float) -> Array:
        """For a loss: whether it is more than the tolerance, and clearly more than nothing."""
        return np.asarray(
            self.values > np.maximum(tolerance, Z_FIXED_SEQUENCE * self.sampling_error)
        )


def mean_score(shares: Array, units: Array | None = None) -> Score:
    """The mean of each column, such as recall by query and k. By default a row is a unit."""
    units = np.arange(len(shares)) if units is None else np.unique(units, return_inverse=True)[1]
    weights = np.bincount(units).astype(float)
    ks = np.arange(1, shares.shape[1] + 1)
    return Score(ks, sums_by(units, shares, len(weights)), weights, 0.5 / len(weights))


def overfit_ratio(ks: Array, rows: float) -> Array:
    """k / (N − k), at most 1: how much a fit of k components still gains from more rows."""
    return np.asarray(ks / np.maximum(rows - ks, ks))


def few_units_allowance(units: int) -> float:
    """About Student's t over the normal deviate 2, for a variance taken from this many units."""
    freedom = max(1, units - 1)
    return 1 + 1.25 / freedom + 2.5 / freedom**2

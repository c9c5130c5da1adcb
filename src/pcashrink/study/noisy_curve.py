"""Intervals for the correlation of a known curve with a cross-validated one.

They aim at the curve that a model fitted on all rows would get on new ones. Noise in the measured
curve weakens a correlation, and resampling adds more noise, so plain percentiles fall short.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.measures.score import Score, few_units_allowance
from pcashrink.study.coefficients import pearson, spearman

RESAMPLES = 2_000
FEWEST_UNITS = 10
# These allow for the training set, which held-out rows do not show. They are set by simulation:
# see benchmarks/calibrate_study.py.
VARIANCE_FACTOR = 2.0
MIXING = 3.0
Z_CLEAR_LEAD = 2.0
TAILS = (0.025, 0.975)
Draws = Callable[[int, int], tuple[Array, Array]]


def normal_draws(seed: int) -> Draws:
    """For each resample, a number for each unit and for each k. Curves of one size share them."""

    @lru_cache(maxsize=1)
    def draws(units: int, ks: int) -> tuple[Array, Array]:
        rng = np.random.default_rng(seed)
        return rng.normal(size=(RESAMPLES, units)), rng.normal(size=(RESAMPLES, ks))

    return draws


@dataclass(frozen=True)
class NoisyCurve:
    """A score at each k below the rank, with each unit's part in its error."""

    ks: Array
    values: Array
    influences: Array  # units x ks
    max_row_influence: float  # of a row of a kind that the sample lacks

    @classmethod
    def below_rank(cls, score: Score) -> "NoisyCurve":
        scored = score.weights > 0
        residuals = score.sums[scored] - np.outer(score.weights[scored], score.values)
        influences = residuals / score.weights.sum() * few_units_allowance(len(residuals))
        return cls(score.ks[:-1], score.values[:-1], influences[:, :-1], score.max_row_influence)

    @property
    def units(self) -> int:
        return len(self.influences)

    def pearson_interval(self, x: Array, draws: Draws) -> tuple[float, float]:
        """The percentile interval, joined with one from which the noise is taken out again."""
        noise = self._noise(draws)
        noisier = pearson(x, self.values + noise)
        along, across = _split(self.values, x)
        noise_along, noise_across = _split(noise, x)
        # The basic bootstrap of r's two parts: the curve along x, and its squared length across.
        true_along = along - noise_along
        added = 2 * noise_across @ across + np.sum(noise_across**2, axis=1)
        true_across = np.sqrt(np.clip(across @ across - added, 0, None))
        cleaner = true_along / np.hypot(true_along, true_across)
        ends = np.append(np.quantile([noisier, cleaner], TAILS, axis=1), pearson(x, self.values))
        return float(ends.min()), float(ends.max())

    def spearman_interval(self, x: Array) -> tuple[float, float]:
        """Rank the curve twice: each pair of ks whose order is unclear goes with x, or against."""
        wins = np.empty((2, len(x)))
        agreements = []
        for block in blocks(len(x), 256):
            leads, order_of_x = self._leads(block), np.sign(x[block, None] - x)
            doubt = Z_CLEAR_LEAD * order_of_x
            wins[:, block] = np.sign([leads - doubt, leads + doubt]).sum(axis=2)
            agreements += [np.min(leads * order_of_x), np.max(leads * order_of_x)]
        ends = [*spearman(x, wins), float(spearman(x, self.values))]
        # Among many pairs some look clear by chance, and that must not rule out a monotone curve.
        by_chance = NormalDist().inv_cdf(1 - 0.05 / math.comb(len(x), 2))
        low = -1.0 if max(agreements) < by_chance else min(ends)
        high = 1.0 if min(agreements) > -by_chance else max(ends)
        return float(low), float(high)

    def _leads(self, block: slice) -> Array:
        """How far some of the ks score above each k, in paired standard errors."""
        variances = np.sum(self.influences**2, axis=0)
        covariances = self.influences[:, block].T @ self.influences
        of_lead = np.clip(variances[block, None] + variances - 2 * covariances, 0, None)
        lead = self.values[block, None] - self.values
        return np.asarray(lead / np.sqrt(of_lead + 2 * self.max_row_influence**2))

    def _noise(self, draws: Draws) -> Array:
        """A bootstrap in which each unit gets a Gaussian weight: resamples x ks."""
        unit_weights, of_ks = draws(self.units, len(self.ks))
        of_units = unit_weights @ self.influences
        # Other training rows would mix neighbouring components, and so slide the curve along k.
        slide = MIXING * np.sqrt(self.max_row_influence) * np.gradient(self.values, self.ks)
        of_each_k = np.hypot(self.max_row_influence, slide) * of_ks
        return np.asarray(np.sqrt(VARIANCE_FACTOR) * of_units + of_each_k)


def _split(curves: Array, x: Array) -> tuple[Array, Array]:
    """Each centred curve's coordinate along x, and the rest of it."""
    direction = (x - x.mean()) / np.linalg.norm(x - x.mean())
    centred = curves - curves.mean(axis=-1, keepdims=True)
    along = centred @ direction
    return along, centred - np.multiply.outer(along, direction)

"""Bounds on shares that were measured on held-out rows."""

import numpy as np

from pcashrink.answer.recommend import IN_SEQUENCE
from pcashrink.arrays import Array
from pcashrink.measures.score import mean_score

Z_95 = 1.959964


def mean_bound(values: Array, z: float = IN_SEQUENCE) -> Array:
    """The certified lower bound of each column's mean. Rows are independent, and within [0, 1]."""
    score = mean_score(values)
    return np.asarray(np.clip(score.values - z * score.error, 0, 1))


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """The 95% interval of a share of this many independent trials."""
    z2 = Z_95**2 / size
    centre = (share + z2 / 2) / (1 + z2)
    reach = np.sqrt(z2 * share * (1 - share) + z2**2 / 4) / (1 + z2)
    return float(np.clip(centre - reach, 0, share)), float(np.clip(centre + reach, share, 1))

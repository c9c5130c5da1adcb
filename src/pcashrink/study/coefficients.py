"""Pearson's and Spearman's correlation, of many curves at once."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array

STRONG = 0.7


def pearson(x: Array, y: Array) -> Array:
    """Pearson's r along the last axis; 0 for a flat curve, which shows no relation."""
    x, y = (values - values[..., :1] for values in (x, y))  # a flat curve becomes exactly zero
    x, y = (values - values.mean(axis=-1, keepdims=True) for values in (x, y))
    norms = np.linalg.norm(x, axis=-1) * np.linalg.norm(y, axis=-1)
    return np.asarray(np.clip(np.sum(x * y, axis=-1) / np.where(norms > 0, norms, np.inf), -1, 1))


def spearman(x: Array, y: Array) -> Array:
    """Spearman's rho along the last axis."""
    return pearson(_ranks(x), _ranks(y))


def _ranks(values: Array) -> Array:
    """Ranks along the last axis, with ties given their mean rank. scipy.stats is slow to load."""
    rows = pd.DataFrame(values.reshape(-1, values.shape[-1]))
    return rows.rank(axis=1).to_numpy().reshape(values.shape)


def strength(low: float, high: float) -> str:
    """`strong` if a correlation's interval lies beyond ±0.7, `weak` if within, else `unclear`."""
    if low >= STRONG or high <= -STRONG:
        return "strong"
    return "weak" if low > -STRONG and high < STRONG else "unclear"

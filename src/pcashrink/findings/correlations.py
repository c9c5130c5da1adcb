"""Correlations along k, with intervals from resampling held-out rows.

Points along k are not independent, so the textbook p-value is wrong here, and none is given.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.measures.score import Score

STRONG = 0.7
RESAMPLES = 2_000
FEWEST_UNITS = 10
COLUMNS = [
    *("classifier", "x", "y", "points", "pearson", "pearson_low", "pearson_high"),
    *("spearman", "strength", "note"),
]


def correlation_table(
    curves: pd.DataFrame, tallies: Mapping[str, Score], seed: int = 0
) -> pd.DataFrame:
    """The columns of correlations.csv. `curves` has one row a k, of spectrum and shrinkage."""
    geometry = {x: curves[x].to_numpy()[:-1] for x in ("reconstruction_error", "mean_shrinkage")}
    row = _correlate(
        geometry["reconstruction_error"], geometry["mean_shrinkage"], None, "shrinkage"
    )
    if "pearson" in row:
        basis = "exact" if curves["exact"].iloc[0] else "from sampled pairs"
        row["note"] = f"shrinkage is {basis} and no row is held out, so the interval is a point"
    rows = [{"classifier": "", "x": "reconstruction_error", "y": "mean_shrinkage", **row}]
    for classifier, tally in tallies.items():
        units = tally.sums[tally.weights > 0]
        hits = units[:, :-1]  # less k = rank
        # Counts serve for accuracy: r ignores the denominator, and equal counts are exactly flat.
        resampled = _draw_counts(len(units), seed) @ hits.astype(float)
        for x, values in geometry.items():
            row = _correlate(values[tally.ks[:-1] - 1], hits.sum(axis=0), resampled, "accuracy")
            if "pearson" in row and len(units) < FEWEST_UNITS:
                note = f"{len(units)} rows or groups are too few to resample"
                row.update(pearson_low=np.nan, pearson_high=np.nan, strength="unclear", note=note)
            rows.append({"classifier": classifier, "x": x, "y": "accuracy", **row})
    return pd.DataFrame(rows, columns=COLUMNS)


def pearson(x: Array, y: Array) -> Array:
    """Pearson's r along the last axis; 0 for a flat curve, which shows no relation."""
    x, y = (values - values.mean(axis=-1, keepdims=True) for values in (x, y))
    norms = np.linalg.norm(x, axis=-1) * np.linalg.norm(y, axis=-1)
    return np.asarray(np.clip(np.sum(x * y, axis=-1) / np.where(norms > 0, norms, np.inf), -1, 1))


def spearman(x: Array, y: Array) -> Array:
    """Spearman's rho along the last axis, with ties given their mean rank."""
    ranks = (
        pd.DataFrame(np.atleast_2d(v)).rank(axis=1).to_numpy().reshape(v.shape) for v in (x, y)
    )
    return pearson(*ranks)


def strength(low: float, high: float) -> str:
    if low >= STRONG or high <= -STRONG:
        return "strong"
    return "weak" if low > -STRONG and high < STRONG else "unclear"


def resample(size: int, seed: int) -> Array:
    """Bootstrap samples of 0..size, one a row."""
    return np.random.default_rng(seed).integers(size, size=(RESAMPLES, size))


@lru_cache(maxsize=1)
def _draw_counts(size: int, seed: int) -> Array:
    return np.array(
        [np.bincount(draw, minlength=size) for draw in resample(size, seed)], dtype=float
    )


def _correlate(x: Array, y: Array, resampled: Array | None, name: str) -> dict[str, Any]:
    if len(x) < 3:
        return {"points": len(x), "note": "undefined: fewer than three values of k below the rank"}
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        flat = name if np.ptp(y) == 0 else "shrinkage"
        return {"points": len(x), "note": f"undefined: {flat} is flat, the same at every k"}
    x = x / np.abs(x).max()  # squares of errors in very large or small units would overflow
    r = float(pearson(x, y))
    low, high = (r, r) if resampled is None else np.quantile(pearson(x, resampled), [0.025, 0.975])
    return {
        "points": len(x),
        "pearson": r,
        "pearson_low": low,
        "pearson_high": high,
        "spearman": float(spearman(x, y)),
        "strength": strength(low, high),
    }

"""Correlations along k, each beside two null baselines.

Points along k are not independent, so the textbook p-value is wrong here, and none is given.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.measures.score import Score
from pcashrink.study.coefficients import pearson, spearman, strength
from pcashrink.study.noisy_curve import FEWEST_UNITS, Draws, NoisyCurve, normal_draws

X_COLUMNS = ("reconstruction_error", "mean_shrinkage")
COLUMNS = [
    *("classifier", "x", "y", "points", "pearson", "pearson_low", "pearson_high"),
    *("spearman", "strength", "note", "spearman_low", "spearman_high", "spearman_strength"),
    *("inverse_k_pearson", "inverse_k_spearman", "random_pearson", "random_spearman"),
]

Cells = dict[str, float | str]


def correlation_table(
    curves: pd.DataFrame,
    random: pd.DataFrame,
    scores: Mapping[str, Score],
    seed: int = 0,
) -> pd.DataFrame:
    """The columns of correlations.csv, for one scaling.

    `curves` has one row a k, of spectrum and shrinkage, and `random` has the random projection's
    rows of methods.csv. `scores` holds each classifier's accuracy. A classifier's random baseline
    is its own, or is left empty.
    """
    curves, random = curves.set_index("k"), random.set_index("k")
    error, shrinkage = (curves[name].iloc[:-1] for name in X_COLUMNS)
    draws = normal_draws(seed)
    basis = "exact" if curves["exact"].iloc[0] else "from sampled pairs"
    note = f"shrinkage is {basis} and no row is held out, so the interval is a point"
    of_shrinkage = _correlate(error, shrinkage, random["mean_shrinkage"], None, draws)
    rows = [{"classifier": "", "note": note, **of_shrinkage}]
    for classifier, score in scores.items():
        curve = NoisyCurve.below_rank(score)
        accuracy = pd.Series(curve.values, index=curve.ks, name="accuracy")
        column = "accuracy" if classifier == "knn" else f"{classifier}_accuracy"
        null = random.reindex(columns=[column])[column]
        for name in X_COLUMNS:
            x = curves[name].reindex(accuracy.index)
            rows.append({"classifier": classifier, **_correlate(x, accuracy, null, curve, draws)})
    return pd.DataFrame(rows, columns=COLUMNS)


def _correlate(
    x_by_k: pd.Series,
    y_by_k: pd.Series,
    random_y: pd.Series,
    curve: NoisyCurve | None,
    draws: Draws,
) -> Cells:
    x, y, y_name = x_by_k.to_numpy(float), y_by_k.to_numpy(float), str(y_by_k.name)
    cells: Cells = {"x": str(x_by_k.name), "y": y_name, "points": len(x)}
    if len(x) < 3:
        return cells | {"note": "undefined: fewer than three values of k below the rank"}
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        flat = "accuracy" if curve and np.ptp(y) == 0 else "shrinkage"
        return cells | {"note": f"undefined: {flat} is flat, the same at every k"}
    ks = y_by_k.index
    cells |= _coefficients(x, y) | _coefficients(1 / ks.to_numpy(), y, "inverse_k_")
    cells |= _coefficients(x, random_y.reindex(ks).to_numpy(float), "random_")
    if curve is None:
        r, rho = float(cells["pearson"]), float(cells["spearman"])
        return cells | _intervals((r, r), (rho, rho))
    if curve.units < FEWEST_UNITS:
        note = f"{curve.units} rows or groups are too few to resample"
        return cells | _intervals((np.nan, np.nan), (np.nan, np.nan)) | {"note": note}
    of_pearson = curve.pearson_interval(_unitless(x), draws)
    return cells | _intervals(of_pearson, curve.spearman_interval(x))


def _coefficients(x: Array, y: Array, prefix: str = "") -> Cells:
    if not np.ptp(y) > 0:  # a baseline's curve may be flat, or missing
        return {}
    return {
        f"{prefix}pearson": float(pearson(_unitless(x), _unitless(y))),
        f"{prefix}spearman": float(spearman(x, y)),
    }


def _intervals(of_pearson: tuple[float, float], of_spearman: tuple[float, float]) -> Cells:
    return {
        "pearson_low": of_pearson[0],
        "pearson_high": of_pearson[1],
        "strength": strength(*of_pearson),
        "spearman_low": of_spearman[0],
        "spearman_high": of_spearman[1],
        "spearman_strength": strength(*of_spearman),
    }


def _unitless(values: Array) -> Array:
    """Squares of errors in very large or very small units would overflow."""
    return np.asarray(values / np.abs(values).max())

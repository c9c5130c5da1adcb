"""What a projection keeps of each column and, for spectra, its loadings along their axis."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import FEWEST_CHANNELS, SMOOTHNESS
from pcashrink.core.pca import PCA
from pcashrink.sparse import is_implicit

DRAWN_COMPONENTS = 3
LINE_COLUMNS = ["feature", "position", "pc_1", "pc_2", "pc_3"]
MANY_CHANNELS = 30  # from here one sign of a spectrum will do: its values, or its names
UNEVEN_STEPS = 3.0  # the most by which the steps of an axis differ


def kept_shares(pca: PCA, k: int) -> Array:
    """The share of each column's variance that the first k components hold.

    A constant column loses nothing, and neither does any column at the rank.
    """
    variance, kept = pca.scaler.variance, np.ones(pca.components.shape[1])
    if k < pca.rank:
        held = pca.eigenvalues[:k] @ pca.components[:k] ** 2
        np.divide(held, variance, out=kept, where=variance > 0)
    return kept.clip(max=1)


def loading_line_table(analysis: Analysis, features: Array) -> pd.DataFrame:
    """The columns of loading_lines.csv. It has no rows unless the columns are a spectrum's."""
    if analysis.data.cells or is_implicit(analysis.X):
        return pd.DataFrame(columns=LINE_COLUMNS)
    pca, positions = analysis.computed, _positions_in(features)
    is_smooth, is_axis = _smoothness(pca) >= SMOOTHNESS, _is_an_axis(positions.to_numpy())
    is_spectrum = is_smooth and len(positions) > 0
    if len(features) >= MANY_CHANNELS:
        is_spectrum = is_smooth or is_axis
    if not is_spectrum:
        return pd.DataFrame(columns=LINE_COLUMNS)
    if positions.empty:
        positions = pd.Series(np.arange(1.0, len(features) + 1))
    places = positions.index.to_numpy()
    table = pd.DataFrame({"feature": features[places], "position": positions.to_numpy()})
    for axis, loadings in enumerate(pca.components[:DRAWN_COMPONENTS], 1):
        table[f"pc_{axis}"] = loadings[places]
    return table.reindex(columns=LINE_COLUMNS)


def _positions_in(features: Array) -> "pd.Series[float]":
    """The numbers in names such as "1100 nm", by column, if most have one and they run one way."""
    digits = pd.Series(features, dtype="str").str.extract(r"([0-9]+(?:[.,][0-9]+)?)")[0].dropna()
    numbers = digits.str.replace(",", ".").astype(float)
    runs_one_way = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    are_enough = len(numbers) >= max(FEWEST_CHANNELS, len(features) / 2)
    return numbers if runs_one_way and numbers.is_unique and are_enough else numbers.iloc[:0]


def _is_an_axis(positions: Array) -> bool:
    """Any array's columns may be numbered, but a wavelength or a mass does not count from 1."""
    if len(positions) == 0:
        return False
    steps = np.abs(np.diff(positions))
    is_a_count = positions[0] < FEWEST_CHANNELS and steps.min() == 1
    return bool(steps.max() <= UNEVEN_STEPS * steps.min() and not is_a_count)


def _smoothness(pca: PCA) -> float:
    """The covariance of adjacent scaled columns, as a share of the variance."""
    adjacent = np.einsum("ij,ij->i", pca.components[:, 1:], pca.components[:, :-1])
    return float(adjacent @ pca.eigenvalues / pca.eigenvalues.sum())

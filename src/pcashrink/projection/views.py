"""Small tables that show what a projection looks like."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, sample_rows
from pcashrink.projection.fisher import fisher_axes
from pcashrink.projection.pca import PCA

SHOWN_ROWS = 1_500
SHOWN_COLUMNS = 20
SHOWN_COMPONENTS = 6


def plane_table(scores: Array, y: Array | None, seed: int) -> pd.DataFrame:
    """A seeded sample of rows on the first two axes of PCA, and of Fisher's projection."""
    rows = sample_rows(len(scores), SHOWN_ROWS, seed)
    table = pd.DataFrame({"row": rows})
    planes = {"pc": scores[rows, :2]}
    if y is not None:
        planes["fisher"] = scores[rows] @ fisher_axes(scores, y)[:, :2]
    for name, plane in planes.items():
        table[[f"{name}_{axis + 1}" for axis in range(plane.shape[1])]] = plane
    return table.reindex(columns=["row", "pc_1", "pc_2", "fisher_1", "fisher_2"])


def leading_columns(pca: PCA) -> Array:
    """The varying columns that weigh most in the first components, in their own order."""
    weight = np.abs(pca.components[:SHOWN_COMPONENTS]).max(axis=0)
    columns = np.argsort(-weight.round(9), kind="stable")[:SHOWN_COLUMNS]
    return np.sort(columns[pca.scaler.varies[columns]])


def loading_table(pca: PCA, features: Array) -> pd.DataFrame:
    columns = leading_columns(pca)
    loadings = pca.components[:SHOWN_COMPONENTS, columns]
    axes = [np.arange(1, len(loadings) + 1), features[columns]]
    return _long(loadings, axes, ["component", "feature"], "loading")


def correlation_matrices(X: Array, pca: PCA, scores: Array, features: Array) -> pd.DataFrame:
    """Correlations between the leading columns before PCA, and between the scores after it."""
    columns = leading_columns(pca)
    before = X[:, columns].astype(float)
    before = np.where(np.isnan(before), pca.scaler.median[columns], before)
    after = scores[:, :SHOWN_COLUMNS]
    tables = []
    for stage, values, names in (
        ("before", before, features[columns]),
        ("after", after, np.array([f"PC{k + 1}" for k in range(after.shape[1])])),
    ):
        with np.errstate(invalid="ignore", divide="ignore"):  # under `dot` a constant stays in
            matrix = np.atleast_2d(np.corrcoef(values.T))
        tables.append(_long(matrix, [names, names], ["x", "y"], "correlation").assign(stage=stage))
    return pd.concat(tables)[["stage", "x", "y", "correlation"]]


def _long(matrix: Array, labels: list[Array], names: list[str], value: str) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([list(each) for each in labels], names=names)
    return pd.DataFrame({value: matrix.ravel()}, index=index).reset_index()

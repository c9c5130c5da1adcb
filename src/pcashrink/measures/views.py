"""Small tables that show what a projection looks like."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, Computed, sample_rows
from pcashrink.core.analysis import Analysis
from pcashrink.core.fisher import Classes, fisher_axes
from pcashrink.core.linalg import gram
from pcashrink.core.moments import moments_of
from pcashrink.core.pca import PCA

SHOWN_ROWS = 1_500
SHOWN_COLUMNS = 20
SHOWN_COMPONENTS = 6


def plane_table(analysis: Analysis) -> pd.DataFrame:
    """A seeded sample of rows on the first two axes of PCA, and of Fisher's projection."""
    data, pca = analysis.data, analysis.projection
    rows = sample_rows(analysis.rows, SHOWN_ROWS, analysis.settings.seed)
    table, scores = pd.DataFrame({"row": rows}), pca.scores(data.X)[rows]
    planes = {"pc": scores[:, :2]}
    if data.labels is not None:
        analysis.require_all_components()
        everyone, convert = np.arange(analysis.rows), pca.scaler.uncentred
        moments = moments_of(data.X, everyone, convert, data.labels, analysis.threads)
        planes["fisher"] = scores @ fisher_axes(Classes(moments, pca))[:, :2]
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


def correlation_matrices(analysis: Analysis, features: Array) -> pd.DataFrame:
    """Correlations between the leading columns before PCA, and between the scores after it."""
    X, pca = analysis.data.X, analysis.projection
    columns, shown = leading_columns(pca), pca.components[:SHOWN_COLUMNS]
    scores = pca.scores(X, axes=shown)

    def read(block: slice | Array) -> Array:
        return np.hstack([pca.scaler.imputed(X[block])[:, columns], scores[block]])

    both = Computed((len(X), len(columns) + len(shown)), read)
    origin = both[:1][0]  # measuring from a row keeps a large offset out of the sums
    shifted = Computed((len(X), both.shape[1] + 1), lambda b: _with_ones(both[b] - origin))
    products = gram(shifted, analysis.threads) / len(X)
    covariance = products[:-1, :-1] - np.outer(products[-1, :-1], products[-1, :-1])
    with np.errstate(invalid="ignore", divide="ignore"):  # an uncentred constant stays in
        deviations = np.sqrt(np.diag(covariance))
        matrix = np.clip(covariance / np.outer(deviations, deviations), -1, 1)
    stages = {
        "before": (slice(len(columns)), features[columns]),
        "after": (slice(len(columns), None), np.array([f"PC{k + 1}" for k in range(len(shown))])),
    }
    tables = (
        _long(matrix[part, part], [names, names], ["x", "y"], "correlation").assign(stage=stage)
        for stage, (part, names) in stages.items()
    )
    return pd.concat(tables)[["stage", "x", "y", "correlation"]]


def _with_ones(rows: Array) -> Array:
    """With a column of ones, one product gives the sums as well as the sums of products."""
    return np.column_stack([rows, np.ones(len(rows))])


def _long(matrix: Array, labels: list[Array], names: list[str], value: str) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([list(each) for each in labels], names=names)
    return pd.DataFrame({value: matrix.ravel()}, index=index).reset_index()

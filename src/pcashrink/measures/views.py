"""Small tables that show what a projection looks like."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, Computed, sample_rows
from pcashrink.core.analysis import Analysis
from pcashrink.core.fisher import Classes, fisher_axes
from pcashrink.core.fold import classes_of_scores
from pcashrink.core.linalg import gram
from pcashrink.core.moments import moments_of
from pcashrink.core.pca import PCA
from pcashrink.sparse import SparseRows, is_implicit, take_columns

SHOWN_ROWS = 1_500
SHOWN_COLUMNS = 20
SHOWN_COMPONENTS = 6
TOP_LOADINGS = 8  # at each end of a component


def plane_table(analysis: Analysis) -> pd.DataFrame:
    """A seeded sample of rows on the first two axes of PCA, and of Fisher's projection."""
    labels, X, pca = analysis.data.labels, analysis.X, analysis.computed
    rows = sample_rows(analysis.rows, SHOWN_ROWS, analysis.settings.seed)
    table, scores = pd.DataFrame({"row": rows}), pca.scores(X)[rows]
    planes = {"pc": scores[:, :2]}
    if labels is not None:
        everyone, threads = np.arange(analysis.rows), analysis.threads
        if is_implicit(X):
            classes = classes_of_scores(analysis.projected.coordinates, everyone, labels, threads)
        else:
            classes = Classes(moments_of(X, everyone, pca.scaler.uncentred, labels, threads), pca)
        planes["fisher"] = scores @ fisher_axes(classes)[:, :2]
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


def top_loading_table(pca: PCA, features: Array, aliases: Array) -> pd.DataFrame:
    """For each of the first components, the columns at its two ends, the weightiest first."""
    loadings = pca.components[:SHOWN_COMPONENTS].round(12)
    order = np.argsort(-loadings, axis=1, kind="stable")
    places = [
        (component, column)
        for component, falling in enumerate(order)
        for sign, end in ((1, falling), (-1, falling[::-1]))
        for column in end[:TOP_LOADINGS]
        if sign * loadings[component, column] > 0
    ]
    components, columns = np.transpose(places)
    return pd.DataFrame(
        {
            "component": components + 1,
            "feature": features[columns],
            "alias": aliases[columns],
            "loading": pca.components[components, columns],
        }
    )


def correlation_matrices(analysis: Analysis, features: Array) -> pd.DataFrame:
    """Correlations between the leading columns before PCA, and between the scores after it."""
    X, pca = analysis.X, analysis.projection
    columns, shown = leading_columns(pca), pca.components[:SHOWN_COLUMNS]
    scores = pca.scores(X, axes=shown)
    sparse_columns = take_columns(X, columns) if isinstance(X, SparseRows) else None

    def read(block: slice | Array) -> Array:
        if sparse_columns is not None:
            return np.hstack([sparse_columns[block], scores[block]])
        given = X[block][:, columns]
        imputed = np.where(np.isnan(given), pca.scaler.median[columns], given)
        return np.hstack([imputed, scores[block]])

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

"""Fit PCA once. The projection to k components is the first k columns of the scores."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from pcashrink.core.fitting import cap_on_k, fit_projection
from pcashrink.measures.columns import loading_line_table
from pcashrink.measures.spectrum import spectrum_table
from pcashrink.measures.views import (
    correlation_matrices,
    loading_table,
    plane_table,
    top_loading_table,
)
from pcashrink.steps.outputs import Scaled, output


@output
def pca(scaled: Scaled) -> dict[str, Any]:
    dataset, threads = scaled.dataset, scaled.outputs.threads
    max_k = cap_on_k(dataset, scaled.settings.max_k)
    fitted = fit_projection(dataset, scaled.scaling, scaled.settings.metric, threads, max_k)
    return asdict(fitted) | {"max_k": max_k}


@output
def spectrum(scaled: Scaled) -> pd.DataFrame:
    return spectrum_table(scaled.analysis)


@output
def loadings(scaled: Scaled) -> pd.DataFrame:
    return loading_table(scaled.projection, scaled.column_names[0])


@output
def top_loadings(scaled: Scaled) -> pd.DataFrame:
    return top_loading_table(scaled.projection, *scaled.column_names)


@output
def loading_lines(scaled: Scaled) -> pd.DataFrame:
    return loading_line_table(scaled.analysis, scaled.column_names[0])


@output
def column_correlations(scaled: Scaled) -> pd.DataFrame:
    return correlation_matrices(scaled.analysis, scaled.column_names[0])


@output
def plane(scaled: Scaled) -> pd.DataFrame:
    table, dataset = plane_table(scaled.analysis), scaled.dataset
    shown = table["row"].to_numpy()
    return table.assign(row=dataset.rows[shown], **{"class": dataset.class_of(shown)})

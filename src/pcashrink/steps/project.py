"""Fit PCA once. The projection to k components is the first k columns of the scores."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.core.pca import fit_pca
from pcashrink.measures.spectrum import spectrum_table
from pcashrink.measures.views import correlation_matrices, loading_table, plane_table
from pcashrink.steps.outputs import Scaled, output


@output
def pca(scaled: Scaled) -> dict[str, Any]:
    dataset, threads = scaled.dataset, scaled.outputs.threads
    fitted = fit_pca(dataset.X, scaled.scaling, scaled.settings.metric, threads, dataset.gaps)
    return asdict(fitted.first(scaled.outputs.max_k))


@output
def spectrum(scaled: Scaled) -> pd.DataFrame:
    return spectrum_table(scaled.analysis)


@output
def loadings(scaled: Scaled) -> pd.DataFrame:
    return loading_table(scaled.projection, np.array(scaled.dataset.features))


@output
def column_correlations(scaled: Scaled) -> pd.DataFrame:
    return correlation_matrices(scaled.analysis, np.array(scaled.dataset.features))


@output
def plane(scaled: Scaled) -> pd.DataFrame:
    table, dataset = plane_table(scaled.analysis), scaled.dataset
    shown = table["row"].to_numpy()
    return table.assign(row=dataset.rows[shown], **{"class": dataset.class_of(shown)})

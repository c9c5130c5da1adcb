"""Fit PCA once. The projection to k components is the first k columns of the scores."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.core.fitting import cap_on_k, fit_projection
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
    return loading_table(scaled.projection, _of_columns(scaled, scaled.dataset.features))


@output
def top_loadings(scaled: Scaled) -> pd.DataFrame:
    names = scaled.dataset.features, scaled.dataset.encoding.get("aliases", ())
    return top_loading_table(scaled.projection, *(_of_columns(scaled, each) for each in names))


@output
def column_correlations(scaled: Scaled) -> pd.DataFrame:
    return correlation_matrices(scaled.analysis, _of_columns(scaled, scaled.dataset.features))


@output
def plane(scaled: Scaled) -> pd.DataFrame:
    table, dataset = plane_table(scaled.analysis), scaled.dataset
    shown = table["row"].to_numpy()
    return table.assign(row=dataset.rows[shown], **{"class": dataset.class_of(shown)})


def _of_columns(scaled: Scaled, names: Sequence[str] | Array) -> Array:
    """Those of the columns that PCA saw."""
    recipe = scaled.projection.recipe
    return np.array(names)[recipe.genes] if recipe and len(names) else np.array(names)

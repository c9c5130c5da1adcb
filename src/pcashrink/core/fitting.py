"""From a dataset to its projection: the cap on k, any recipe, and then PCA."""

from dataclasses import replace

import numpy as np

from pcashrink.arrays import Array
from pcashrink.config.settings import Scaling
from pcashrink.core.dataset import Dataset
from pcashrink.core.pca import PCA, fit_pca
from pcashrink.core.recipe import Recipe, fit_recipe
from pcashrink.errors import InputError
from pcashrink.sparse import Matrix, SparseRows, is_implicit

DEFAULT_MAX_K = 100  # for cells, and for implicit rows
MOST_SPARSE_K = 2_000
MOST_LOADINGS = 250_000_000  # columns times k


def cap_on_k(data: Dataset, max_k: int | None) -> int | None:
    """The most components that are listed. None is all."""
    if max_k is None and (data.cells or is_implicit(data.X)):
        max_k = DEFAULT_MAX_K
    if max_k is not None and max_k < 1:
        raise InputError(f"`max_k` is {max_k}; give 1 or more, or leave it out")
    if max_k and is_implicit(data.X):
        rows, columns = data.X.shape
        most = min(MOST_SPARSE_K, MOST_LOADINGS // columns)
        if min(max_k, rows, columns) > most:
            raise InputError(
                f"{columns:,} sparse columns allow at most {most:,} components, and `max_k` is "
                f"{max_k:,}; lower it"
            )
    return max_k


def fit_projection(
    data: Dataset, scaling: Scaling, metric: str, threads: int, max_k: int | None
) -> PCA:
    """To all rows."""
    X, recipe, scaling = preprocess(data, np.arange(len(data.X)), scaling, threads)
    return replace(fit_pca(X, scaling, metric, threads, data.gaps, max_k), recipe=recipe)


def preprocess(
    data: Dataset, rows: Array, scaling: Scaling, threads: int
) -> tuple[Matrix, Recipe | None, Scaling]:
    """All rows under the recipe that `rows` give, and the scaling that it leaves to PCA."""
    if not data.counts:
        return data.X, None, scaling
    assert isinstance(data.X, SparseRows)
    recipe = fit_recipe(data.X, rows, scaling, threads)
    return recipe.apply(data.X, threads), recipe, "raw"

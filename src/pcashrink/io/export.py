"""A projection as plain arrays, for use without this package."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.errors import InputError

if TYPE_CHECKING:
    from pcashrink.core.pca import PCA

FORMAT_VERSION = 1
TILE_ROWS = 192
TILE_CELLS = 2**22


def exported_arrays(
    pca: "PCA", k: int, features: Sequence[str], encoding: Mapping[str, Array] | None = None
) -> dict[str, Array]:
    """The contents of kK.npz. Users keep these files: add keys, and change none."""
    if k > pca.rank:
        raise InputError(f"k = {k} is beyond the rank; ask for k between 1 and {pca.rank}")
    euclidean = pca.scaler.metric == "euclidean" or pca.scaler.mean.any()
    return {
        "format_version": np.array(FORMAT_VERSION),
        "features": np.array(features, dtype=str),
        "metric": np.array(pca.scaler.metric),
        "median": pca.scaler.median,
        "mean": pca.scaler.mean,
        "scale": pca.scaler.scale,
        "components": pca.components[:k],
        "eigenvalues": pca.eigenvalues[:k],
        # Centring changes every angle, so only an uncentred projection keeps inner products.
        "search": np.array("euclidean" if euclidean else "inner_product"),
        **(encoding or {}),
    }


def exported_scores(arrays: Mapping[str, Array], X: Array) -> Array:
    """The scores of rows of features under an export.

    BLAS rounds by the shape of a product. Here each has one shape, so on one BLAS thread a row
    gets the same digits whichever rows come with it.
    """
    mean, scale, median = arrays["mean"], arrays["scale"], arrays["median"]
    loadings = np.ascontiguousarray(arrays["components"].T)
    scores = np.empty((len(X), loadings.shape[1]))
    tile = np.zeros((TILE_ROWS if TILE_ROWS * len(mean) < TILE_CELLS else 1, len(mean)))
    for block in blocks(len(X), len(tile)):
        rows = tile[: block.stop - block.start]
        rows[:] = X[block]
        np.copyto(rows, median, where=np.isnan(rows))
        if arrays["metric"] == "cosine":
            rows /= np.linalg.norm(rows / scale, axis=1, keepdims=True).clip(min=1e-300)
        rows -= mean
        rows /= scale
        scores[block] = (tile @ loadings)[: len(rows)]
    return scores

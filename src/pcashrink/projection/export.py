"""A projection as plain arrays, for use without this package."""

from collections.abc import Mapping, Sequence

import numpy as np

from pcashrink.arrays import Array
from pcashrink.errors import InputError
from pcashrink.projection.pca import PCA

FORMAT_VERSION = 1


def exported_arrays(
    pca: PCA, k: int, features: Sequence[str], encoding: Mapping[str, Array] | None = None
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

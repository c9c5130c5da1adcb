"""A projection as plain arrays, for use without this package: writing, opening and applying it.

Users keep these files. Add keys, change none, and say here what a file without them means.
"""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.errors import InputError

if TYPE_CHECKING:
    from pcashrink.core.pca import PCA

FORMAT_VERSION = 1
REQUIRED_KEYS = {"format_version", "features", "metric", "median", "mean", "scale", "components"}
# The fields of `Encoding`, with their types. Exports of the first release have none of them.
ENCODING_KEYS: dict[str, type] = {
    "feature_columns": str,
    "feature_levels": str,
    "feature_units": str,
    "feature_decimals": str,
    "feature_medians": float,
    "source_columns": str,
    "identifiers": str,
    "target": str,
    "reading": str,
}
TILE_ROWS = 192
TILE_CELLS = 2**22


def exported_arrays(
    pca: "PCA", k: int, features: Sequence[str], encoding: Mapping[str, Array] | None = None
) -> dict[str, Array]:
    """The contents of kK.npz."""
    if not 1 <= k <= pca.n_components:
        fault = "beyond the rank" if k > 0 else "below 1"
        raise InputError(f"k = {k} is {fault}; ask for k between 1 and {pca.n_components}")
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


def open_export(path: Path) -> dict[str, Array]:
    """The arrays of a file that this or an earlier release exported."""
    remedy = "give a run's projection.npz, or one of its kK.npz"
    if not path.exists():
        raise InputError(f"{path.name} does not exist; {remedy}")
    arrays = {}
    try:
        if zipfile.is_zipfile(path):
            with np.load(path) as stored:
                arrays = dict(stored) if REQUIRED_KEYS.issubset(stored) else {}
    except (ValueError, OSError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} is damaged ({error}); export it again") from None
    if not arrays:
        raise InputError(f"{path.name} is no exported projection; {remedy}")
    if (version := arrays["format_version"]) != FORMAT_VERSION:
        raise InputError(f"{path.name} has a later format, {version}; update pcashrink")
    return arrays


def has_encoding(arrays: Mapping[str, Array]) -> bool:
    return "feature_columns" in arrays


def search_metric(arrays: Mapping[str, Array]) -> str:
    """How to search the scores. Exports without the key are centred, unless their metric is dot."""
    return str(arrays.get("search", "inner_product" if arrays["metric"] == "dot" else "euclidean"))


def fill_values(arrays: Mapping[str, Array]) -> Array:
    """What a missing number of each feature becomes. If the run imputed, its very medians."""
    typical = arrays.get("feature_medians", arrays["mean"])
    return np.where(np.isnan(arrays["median"]), typical, arrays["median"])


def exported_scores(arrays: Mapping[str, Array], X: Array) -> Array:
    """The scores of rows of features under an export.

    BLAS rounds by the shape of a product. Here each has one shape, so on one BLAS thread a row
    gets the same digits whichever rows come with it.
    """
    mean, scale, median = arrays["mean"], arrays["scale"], arrays["median"]
    loadings = np.ascontiguousarray(arrays["components"].T)
    scores = np.empty((len(X), loadings.shape[1]))
    tile_rows = TILE_ROWS if TILE_ROWS * len(mean) < TILE_CELLS else 1
    tile = np.zeros((tile_rows, len(mean)))
    for block in blocks(len(X), tile_rows):
        rows = tile[: block.stop - block.start]
        rows[:] = X[block]
        np.copyto(rows, median, where=np.isnan(rows))
        if arrays["metric"] == "cosine":
            rows /= np.linalg.norm(rows / scale, axis=1, keepdims=True).clip(min=1e-300)
        rows -= mean
        rows /= scale
        scores[block] = (tile @ loadings)[: len(rows)]
    return scores

"""A projection as plain arrays, for use without this package: writing, opening and applying it.

Users keep these files. Add keys, change none, and say here what a file without them means.
"""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pcashrink.arrays import Array, blocks
from pcashrink.errors import InputError
from pcashrink.sparse import is_sparse, squared_lengths, times_by_row, with_values

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from pcashrink.core.dataset import Dataset
    from pcashrink.core.pca import PCA
    from pcashrink.core.recipe import Recipe

Arrays = Mapping[str, Array]
FORMAT_VERSION = 1
WITH_RECIPE = 2  # a reader of the first would skip the recipe, and give wrong scores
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
NO_INDEX = {"no_index": np.array(True)}  # all of cheapest.npz where none is certified
BY_COMPONENT = ("components", "eigenvalues")
TILE_ROWS = 192
TILE_CELLS = 2**22


def exported_arrays(pca: "PCA", k: int, dataset: "Dataset") -> dict[str, Array]:
    """The contents of kK.npz."""
    if not 1 <= k <= pca.n_components:
        fault = "below 1" if k < 1 else "beyond the rank" if pca.is_complete else "beyond `max_k`"
        raise InputError(f"k = {k} is {fault}; ask for k between 1 and {pca.n_components}")
    euclidean = pca.scaler.metric == "euclidean"
    arrays = {
        "format_version": np.array(FORMAT_VERSION),
        "features": np.array(dataset.features, dtype=str),
        "metric": np.array(pca.scaler.metric),
        "median": pca.scaler.median,
        "mean": pca.scaler.mean,
        "scale": pca.scaler.scale,
        "components": pca.components[:k],
        "eigenvalues": pca.eigenvalues[:k],
        "search": np.array("euclidean" if euclidean else "inner_product"),
        "total_variance": np.array(pca.eigenvalues.sum() + pca.residual_variance),
        "fitted_rows": np.array(len(dataset.X)),
        **dataset.encoding,
    }
    return arrays if pca.recipe is None else arrays | _with_recipe(arrays, pca.recipe)


def with_every_k(k: int, answered: str, whole: Mapping[str, Arrays]) -> dict[str, Array]:
    """The contents of projection.npz, from each scaling's export of all its components.

    It reads as the export at k. The later components, and the other scaling, lie under other keys.
    """

    def parted(scaling: str) -> dict[str, Array]:
        arrays = whole[scaling]
        first = {key: arrays[key][:k] for key in BY_COMPONENT}
        later = {f"later_{key}": arrays[key][k:] for key in BY_COMPONENT}
        return {**arrays, **first, **later, "scaling": np.array(scaling)}

    own = parted(answered)
    for scaling in whole.keys() - {answered}:
        differing = {
            key: a for key, a in parted(scaling).items() if not np.array_equal(a, own[key])
        }
        own |= {f"{scaling}/{key}": array for key, array in differing.items()}
    return own


def with_components(arrays: Arrays, k: int) -> Arrays:
    """The same export with at least k components, if it holds so many."""
    if (lacking := k - len(arrays["components"])) <= 0:
        return arrays
    later = {key: arrays.get(f"later_{key}", arrays[key][:0]) for key in BY_COMPONENT}
    longer = {key: np.concatenate([arrays[key], later[key][:lacking]]) for key in BY_COMPONENT}
    return {**arrays, **longer, **{f"later_{key}": later[key][lacking:] for key in BY_COMPONENT}}


def most_components(arrays: Arrays) -> int:
    return len(arrays["components"]) + len(arrays.get("later_components", ()))


def index_arrays(pca: "PCA", dataset: "Dataset", signs: bool) -> dict[str, Array]:
    """The contents of cheapest.npz. With `signs`, each score becomes 1 or -1."""
    arrays = exported_arrays(pca, pca.n_components, dataset)
    return arrays | {"signs": np.array(True)} if signs else arrays


def _with_recipe(arrays: Arrays, recipe: "Recipe") -> dict[str, Array]:
    """Over all genes, which a cell's total needs. One that was not chosen has a ceiling of 0."""

    def over_all_genes(values: Array, otherwise: float) -> Array:
        spread = np.full((*values.shape[:-1], len(arrays["features"])), otherwise)
        spread[..., recipe.genes] = values
        return spread

    return {
        "format_version": np.array(WITH_RECIPE),
        "target_sum": np.array(recipe.target_sum),
        "ceiling": over_all_genes(recipe.ceiling, 0.0),
        "median": over_all_genes(arrays["median"], np.nan),
        "mean": over_all_genes(arrays["mean"] * recipe.scale, 0.0),
        "scale": over_all_genes(recipe.scale, 1.0),
        "components": over_all_genes(arrays["components"], 0.0),
    }


def open_export(path: Path, scaling: str | None = None) -> dict[str, Array]:
    """The arrays of a file that this or an earlier release exported, by default as it is scaled."""
    remedy = "give a run's projection.npz, or one of its kK.npz"
    if not path.exists():
        raise InputError(f"{path.name} does not exist; {remedy}")
    arrays = {}
    try:
        if zipfile.is_zipfile(path):
            with np.load(path) as stored:
                is_ours = REQUIRED_KEYS.issubset(stored) or NO_INDEX.keys() == stored.keys()
                arrays = _under(stored, scaling) if is_ours else {}
    except (ValueError, OSError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} is damaged ({error}); export it again") from None
    if arrays.keys() == NO_INDEX.keys():
        raise InputError(
            f"{path.name} is empty, as no index was certified; allow more `precisions` or a longer "
            "`shortlist`, or lower the goal"
        )
    if not arrays:
        raise InputError(f"{path.name} is no exported projection; {remedy}")
    known_version = WITH_RECIPE if has_recipe(arrays) else FORMAT_VERSION
    if (version := arrays["format_version"]) != known_version:
        raise InputError(f"{path.name} has a later format, {version}; update pcashrink")
    if scaling not in (None, arrays.get("scaling")):
        raise InputError(
            f"{path.name} holds no projection of {scaling} columns; give the projection.npz of a "
            "new run that has them among its `scalings`"
        )
    return arrays


def _under(stored: Arrays, scaling: str | None) -> dict[str, Array]:
    """Only the arrays of that scaling are read."""
    keys = {key: key for key in stored if "/" not in key}
    keys |= {key.partition("/")[2]: key for key in stored if key.startswith(f"{scaling}/")}
    return {name: stored[key] for name, key in keys.items()}


def has_encoding(arrays: Arrays) -> bool:
    return "feature_columns" in arrays


def has_recipe(arrays: Arrays) -> bool:
    """Whether it takes raw counts."""
    return "target_sum" in arrays


def are_of_cells(arrays: Arrays) -> bool:
    return "whole_numbers" in arrays


def search_metric(arrays: Arrays) -> str:
    """How to search the scores. Exports without the key are centred, unless their metric is dot."""
    return str(arrays.get("search", "inner_product" if arrays["metric"] == "dot" else "euclidean"))


def fill_values(arrays: Arrays) -> Array:
    """What a missing number of each feature becomes. If the run imputed, its very medians."""
    typical = arrays.get("feature_medians", arrays["mean"])
    return np.where(np.isnan(arrays["median"]), typical, arrays["median"])


def exported_scores(arrays: Arrays, X: "Array | csr_array") -> Array:
    """The scores of rows of features under an export."""
    stays_sparse = has_recipe(arrays) or is_sparse(X)
    scores = (_sparse_scores if stays_sparse else _dense_scores)(arrays, X)
    return np.where(scores > 0, 1.0, -1.0) if "signs" in arrays else scores


def _dense_scores(arrays: Arrays, X: Array) -> Array:
    """BLAS rounds by the shape of a product.

    Here each has one shape, so on one BLAS thread a row gets the same digits whichever rows come
    with it.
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


def _sparse_scores(arrays: Arrays, X: "Array | csr_array") -> Array:
    from scipy.sparse import csr_array  # dense rows do without these

    from pcashrink.core.recipe import log_normalized

    rows = csr_array(X, dtype=float)
    used = np.flatnonzero(arrays["ceiling"]) if has_recipe(arrays) else slice(None)
    mean, scale, loadings = (arrays[key].T[used] for key in ("mean", "scale", "components"))
    if has_recipe(arrays):
        rows = log_normalized(rows[:, used], rows.sum(axis=1), float(arrays["target_sum"]))
        rows = with_values(rows, np.minimum(rows.data, arrays["ceiling"][used][rows.indices]))
    rows = with_values(rows, rows.data / scale[rows.indices])
    if arrays["metric"] == "cosine":
        rows = times_by_row(rows, 1 / np.sqrt(squared_lengths(rows)).clip(min=1e-300))
    return np.asarray(rows @ loadings - (mean / scale) @ loadings)

"""AnnData, in memory or in an .h5ad file."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError, listing
from pcashrink.extras import require
from pcashrink.io import limits
from pcashrink.io.matrix import numeric_matrix
from pcashrink.io.sparse.named import NamedMatrix, gene_names, sparse_rows
from pcashrink.io.table import first_match
from pcashrink.sparse import is_sparse

ALIASES = ("gene_ids", "gene_symbols", "symbol", "gene_symbol", "feature_name", "gene_name")
RAW = "raw"


@contextmanager
def using_anndata() -> Iterator[Any]:
    """It cannot write the strings of pandas 3, and it warns of every old file."""
    plain_strings = pd.option_context("future.infer_string", False, "mode.string_storage", "python")
    with plain_strings, warnings.catch_warnings(action="ignore"):
        anndata = require("anndata", "cells")
        with anndata.settings.override(allow_write_nullable_strings=True):
            yield anndata


def is_anndata(data: object) -> bool:
    return all(hasattr(type(data), part) for part in ("obs", "var", "layers"))


def from_anndata(data: Any, options: ReadOptions, if_present: bool = False) -> NamedMatrix:
    """With `if_present`, X stands in for a layer that the data lacks."""
    layers = [name for name in data.layers if name] + [RAW] * (data.raw is not None)
    layer = _chosen(options.layer, layers, if_present)
    if layer is not None and layer in data.layers:
        X, var = data.layers[layer], data.var
    else:
        X, var = (data.X, data.var) if layer is None else (data.raw.X, data.raw.var)
    if X is not None and not (is_sparse(X) or isinstance(X, np.ndarray)):  # left on the disk
        X = X.to_memory() if hasattr(X, "to_memory") else np.asarray(X)
    return _named(X, data.obs.copy(), var, layer, layers, options, copy=True)


def read_h5ad(path: Path, options: ReadOptions, if_present: bool = False) -> NamedMatrix:
    """Only the matrix that is wanted is read, and only once its size is known."""
    with using_anndata() as anndata, require("h5py", "cells").File(path, "r") as file:
        if "obs" not in file or "var" not in file:
            raise ValueError("it has no obs and var")
        if "encoding-type" not in file.attrs:  # before anndata 0.8, whose parts read only together
            return from_anndata(anndata.read_h5ad(path), options, if_present)
        layers = [*file.get("layers", ())] + [RAW] * ("raw/X" in file)
        layer = _chosen(options.layer, layers, if_present)
        parts = {None: ("X", "var"), RAW: ("raw/X", "raw/var")}
        parts |= {name: (f"layers/{name}", "var") for name in file.get("layers", ())}
        stored, var = map(file.get, parts[layer])
        if hasattr(stored, "keys"):
            limits.check_sparse(stored.attrs["shape"], len(stored["data"]))
        elif stored is not None and stored.ndim == 2:
            limits.check_sparse(stored.shape, stored.size)
        X = None if stored is None else anndata.io.read_elem(stored)
        obs, var = anndata.io.read_elem(file["obs"]), anndata.io.read_elem(var)
    return _named(X, obs, var, layer, layers, options, copy=False)


def _chosen(wanted: str | None, layers: list[str], if_present: bool) -> str | None:
    if wanted is None:
        return None
    if (layer := first_match(wanted, layers)) or if_present or wanted == "X":
        return layer
    others = f"its layers are {listing(layers)}" if layers else "it has none, so remove `layer`"
    raise InputError(f"`layer` names no layer of the data: {wanted!r}; {others}")


def _named(
    X: Any,
    obs: pd.DataFrame,
    var: pd.DataFrame,
    layer: str | None,
    layers: list[str],
    options: ReadOptions,
    copy: bool,
) -> NamedMatrix:
    if X is None:
        remedy = f"set `layer` to one of {listing(layers)}" if layers else "save it with its counts"
        raise InputError(f"the AnnData has no matrix X; {remedy}")
    if options.transpose:
        X, obs, var = X.T, var, obs
    if X.shape != (len(obs), len(var)):
        raise InputError(f"X has shape {X.shape}, for {len(obs):,} cells and {len(var):,} genes")
    stays_dense = not is_sparse(X) and _suits_a_table(X)
    return NamedMatrix(
        numeric_matrix(np.array(X, copy=copy or None)) if stays_dense else sparse_rows(X, copy),
        features=gene_names(var.index),
        aliases=_aliases({str(name): column for name, column in var.items()}),
        beside=obs.rename(columns=str),
        cells=True,
        notes=[] if layer is None else [f"Read the layer {layer!r}."],
        layers=[name for name in layers if name != layer],
    )


def _suits_a_table(X: Any) -> bool:
    """As scaled genes do. Counts are stored dense too, and are mostly zeros or too many."""
    return bool(2 * np.count_nonzero(X) >= X.size and min(X.shape) <= limits.COMPONENTS)


def _aliases(var: Mapping[str, pd.Series]) -> list[str]:
    name = next(filter(None, (first_match(alias, var) for alias in ALIASES)), None)
    return [] if name is None else gene_names(var[name])

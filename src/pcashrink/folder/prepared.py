"""A dataset as the files that `prepare` leaves for the other steps."""

import shutil
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pcashrink.arrays import Array
from pcashrink.core.dataset import Dataset
from pcashrink.folder.documents import write_json
from pcashrink.folder.store import read_arrays, write_arrays
from pcashrink.sparse import SparseRows

if TYPE_CHECKING:  # the later steps need no reader
    from pcashrink.io.sources.dataset import Loaded

# The notes and the like are in dataset.json. Only one step reads the identifiers.
APART = ("X", "ids", "target", "duplicate_rows", "notes")
STORED = [field.name for field in fields(Dataset) if field.name not in APART]


def write_prepared(loaded: "Loaded", files: Mapping[str, Path]) -> None:
    """Rows that were copied to disk as they were read need no second copy."""
    dataset, own_copy = loaded.dataset, loaded.own_copy
    X, stored = dataset.X, {name: getattr(dataset, name) for name in STORED}
    size = {"rows": len(X), "features": len(dataset.features)}
    if isinstance(dataset.queries, SparseRows):
        stored["queries"] = _places(dataset.queries) | {"data": dataset.queries.matrix.data}
    if isinstance(X, SparseRows):  # the file of X holds only its values
        stored["sparse"], size["stored"] = _places(X), X.matrix.nnz
        np.save(files["X"], X.matrix.data)
    elif own_copy and own_copy.exists() and np.load(own_copy, mmap_mode="r").shape == X.shape:
        shutil.move(own_copy, files["X"])
    else:
        np.save(files["X"], np.ascontiguousarray(X))
    write_arrays(files["prepared"], stored)
    pd.DataFrame({} if dataset.ids is None else {"id": dataset.ids}).to_feather(files["ids"])
    write_json(files["description"], loaded.description)
    write_json(files["size"], size)


def read_prepared(files: Mapping[str, Path]) -> Dataset:
    stored = read_arrays(files["prepared"])
    as_lists = {name: stored[name].tolist() for name in ("classes", "features", "cells", "counts")}
    X = np.asarray(np.load(files["X"], mmap_mode="r"))  # a plain view: slicing a memmap costs more
    if isinstance(stored.get("queries"), dict):
        stored["queries"] = _sparse(**stored["queries"])
    if "ids" in files:
        stored["ids"] = pd.read_feather(files["ids"]).get("id")
    places = stored.pop("sparse", None)
    return Dataset(X if places is None else _sparse(X, **places), **stored | as_lists)


def _places(X: SparseRows) -> dict[str, Any]:
    matrix = X.matrix
    return {
        "indices": matrix.indices,
        "indptr": matrix.indptr,
        "shape": X.shape,
        "implicit": X.implicit,
    }


def _sparse(
    data: Array, indices: Array, indptr: Array, shape: Array, implicit: Array
) -> SparseRows:
    return SparseRows(csr_array((data, indices, indptr), tuple(shape)), bool(implicit))

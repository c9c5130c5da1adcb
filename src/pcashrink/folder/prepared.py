"""A dataset as the files that `prepare` leaves for the other steps."""

import shutil
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pcashrink.core.dataset import Dataset
from pcashrink.folder.documents import write_json
from pcashrink.folder.store import read_arrays, write_arrays

if TYPE_CHECKING:  # the later steps need no reader
    from pcashrink.io.sources.dataset import Loaded

# The notes and the like are in dataset.json.
STORED = [
    f.name for f in fields(Dataset) if f.name not in ("X", "target", "duplicate_rows", "notes")
]


def write_prepared(loaded: "Loaded", files: Mapping[str, Path]) -> None:
    """Rows that were copied to disk as they were read need no second copy."""
    dataset, own_copy = loaded.dataset, loaded.own_copy
    write_arrays(files["prepared"], {name: getattr(dataset, name) for name in STORED})
    write_json(files["description"], loaded.description)
    write_json(files["size"], {"rows": len(dataset.X), "features": len(dataset.features)})
    if own_copy and own_copy.exists() and np.load(own_copy, mmap_mode="r").shape == dataset.X.shape:
        shutil.move(own_copy, files["X"])
    else:
        np.save(files["X"], np.ascontiguousarray(dataset.X))


def read_prepared(files: Mapping[str, Path]) -> Dataset:
    stored = read_arrays(files["prepared"])
    as_lists = {name: stored[name].tolist() for name in ("classes", "features")}
    # A plain view of the mapped file: slicing a memmap costs more.
    return Dataset(np.asarray(np.load(files["X"], mmap_mode="r")), **stored | as_lists)

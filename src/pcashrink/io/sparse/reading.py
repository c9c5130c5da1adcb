"""A sparse matrix or cells, from wherever they are."""

from pathlib import Path
from typing import Any

from scipy.sparse import issparse

from pcashrink.config.reading import ReadOptions
from pcashrink.io.read.files import explained
from pcashrink.io.sparse import annotated, plain, tenx
from pcashrink.io.sparse.layout import sparse_format
from pcashrink.io.sparse.named import NamedMatrix, sparse_rows

READERS = {
    "10x h5": tenx.read_h5,
    "10x folder": tenx.read_folder,
    "mtx": plain.read_mtx,
    "npz": plain.read_npz,
    "libsvm": plain.read_libsvm,
}


def read_named(path: Path, options: ReadOptions, if_present: bool = False) -> NamedMatrix | None:
    """None if the path holds something else. With `if_present`, the layer may be lacking."""
    if (kind := sparse_format(path)) is None:
        return None
    with explained(path, options):
        try:
            if kind == "h5ad":
                return annotated.read_h5ad(path, options, if_present)
            return READERS[kind](path, options)
        except (KeyError, OverflowError) as error:  # a part is missing, or an index is too large
            raise ValueError(error) from None


def as_named(data: Any, options: ReadOptions, if_present: bool = False) -> NamedMatrix | None:
    """The same for a caller's object, of which it takes a copy."""
    if annotated.is_anndata(data):
        return annotated.from_anndata(data, options, if_present)
    return NamedMatrix(sparse_rows(data)) if issparse(data) else None

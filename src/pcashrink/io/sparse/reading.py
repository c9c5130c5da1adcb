"""A sparse matrix or cells, from wherever they are."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pcashrink.config.reading import ReadOptions
from pcashrink.io.read.files import explained
from pcashrink.io.sparse import annotated
from pcashrink.io.sparse.layout import sparse_format
from pcashrink.io.sparse.named import NamedMatrix, sparse_rows
from pcashrink.sparse import is_sparse

READERS = {  # each is imported when it is needed, with SciPy
    "10x h5": "tenx:read_h5",
    "10x folder": "tenx:read_folder",
    "mtx": "plain:read_mtx",
    "npz": "plain:read_npz",
    "libsvm": "plain:read_libsvm",
}


def read_named(path: Path, options: ReadOptions, if_present: bool = False) -> NamedMatrix | None:
    """None if the path holds something else. With `if_present`, the layer may be lacking."""
    if (kind := sparse_format(path)) is None:
        return None
    with explained(path, options):
        try:
            if kind == "h5ad":
                return annotated.read_h5ad(path, options, if_present)
            named: NamedMatrix = resolve_name(f"{__package__}.{READERS[kind]}")(path, options)
            return named
        except (KeyError, OverflowError) as error:  # a part is missing, or an index is too large
            raise ValueError(error) from None


def as_named(data: Any, options: ReadOptions, if_present: bool = False) -> NamedMatrix | None:
    """The same for a caller's object, of which it takes a copy."""
    if annotated.is_anndata(data):
        return annotated.from_anndata(data, options, if_present)
    return NamedMatrix(sparse_rows(data)) if is_sparse(data) else None

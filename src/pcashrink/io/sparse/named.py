"""A matrix with what its source says of the rows and the columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.errors import InputError
from pcashrink.io import limits
from pcashrink.sparse import Matrix, SparseRows

BARCODE = "barcode"  # the column for the names of cells
LABEL = "label"  # the column for libsvm's first value


@dataclass(frozen=True)
class NamedMatrix:
    X: Matrix
    features: list[str] | None = None
    aliases: list[str] = field(default_factory=list)  # each gene's symbol, or its identifier
    beside: pd.DataFrame = field(default_factory=pd.DataFrame)  # by row; cells by their names
    cells: bool = False
    numbered: bool = False  # its features are libsvm's indices, and one that is absent is zero
    notes: list[str] = field(default_factory=list)
    layers: list[str] = field(default_factory=list)  # others that the source has

    def __len__(self) -> int:
        return len(self.X)


def sparse_rows(values: Any, copy: bool = True) -> SparseRows:
    """From any sparse matrix, or a dense one. Without `copy`, it may be rearranged in place."""
    from scipy.sparse import csr_array  # dense rows do without it

    if values.ndim != 2 or values.dtype.kind not in "fiub":
        raise InputError(
            f"the matrix has shape {values.shape} and type {values.dtype}; give real numbers in "
            "two dimensions, one row a sample"
        )
    limits.check_sparse(values.shape, getattr(values, "nnz", 0))
    if getattr(values, "format", "") in ("csr", "csc"):
        check_structure(values)
    is_usual = values.dtype.kind in "fi" and values.dtype.itemsize in (4, 8)
    precision = (
        values.dtype if is_usual else np.float32 if values.dtype.itemsize < 4 else np.float64
    )
    matrix = csr_array(values, dtype=precision, copy=copy)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return SparseRows.of(matrix)


def check_structure(matrix: Any) -> None:
    """SciPy's products trust these, and would read outside the memory."""
    indices, width = matrix.indices, matrix.shape[matrix.format == "csr"]
    is_inside = len(indices) == 0 or 0 <= indices.min() <= indices.max() < width
    if not is_inside or np.any(np.diff(matrix.indptr) < 0):
        raise InputError("the sparse matrix is damaged: its indices leave its shape; save it again")


def gene_names(names: Iterable[object]) -> list[str]:
    """Distinct, as scanpy makes them: a second TBCE becomes TBCE-1."""
    text = pd.Series([str(name).strip() for name in names], dtype=object)
    while (copy := text.groupby(text).cumcount()).any():
        text = text.where(copy == 0, text + "-" + copy.astype(str))
    return text.tolist()

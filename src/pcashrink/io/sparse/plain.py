"""Sparse files that say nothing of cells: Matrix Market, SciPy's .npz and libsvm."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
from scipy.sparse import load_npz

from pcashrink.config.reading import ReadOptions
from pcashrink.io import limits
from pcashrink.io.sparse.named import LABEL, NamedMatrix, sparse_rows
from pcashrink.io.vectors.formats import open_arrays


def read_market(path: Path, transpose: bool) -> Any:
    rows, columns, entries, *_ = scipy.io.mminfo(path)
    limits.check_sparse((columns, rows) if transpose else (rows, columns), entries)
    matrix = scipy.io.mmread(path, spmatrix=False)
    is_small = (
        matrix.dtype.kind == "i" and entries and -(2**31) < matrix.min() <= matrix.max() < 2**31
    )
    matrix = matrix.astype(np.int32) if is_small else matrix
    return matrix.T if transpose else matrix


def read_mtx(path: Path, options: ReadOptions) -> NamedMatrix:
    return NamedMatrix(sparse_rows(read_market(path, options.transpose), copy=False))


def read_npz(path: Path, options: ReadOptions) -> NamedMatrix:
    with np.load(path) as stored:
        shape = stored["shape"][:: -1 if options.transpose else 1]
    if len(shape) == 2:
        limits.check_sparse(shape, int(np.prod(open_arrays(path)["data"].shape)))
    matrix = load_npz(path)
    return NamedMatrix(sparse_rows(matrix.T if options.transpose else matrix, copy=False))


def read_libsvm(path: Path, options: ReadOptions) -> NamedMatrix:
    """Features keep their indices as names, so new rows need no guess at where those start."""
    from sklearn.datasets import load_svmlight_file

    limits.check_size(path.stat().st_size, limits.TEXT_BYTES, "bytes")
    matrix, labels = load_svmlight_file(path, zero_based=True)
    first = int(matrix.nnz > 0 and matrix.indices.min() > 0)
    limits.check_sparse((matrix.shape[0], matrix.shape[1] - first), matrix.nnz)
    features = [str(index) for index in range(first, matrix.shape[1])]
    is_whole = np.all(np.abs(labels) < 2**53) and not np.any(labels % 1)
    # The file names nothing, so `target` may call its labels anything but an index.
    name = LABEL if options.target is None or options.target.isdecimal() else options.target
    beside = pd.DataFrame({name: labels.astype(np.int64) if is_whole else labels})
    X = sparse_rows(matrix[:, first:], copy=False)
    return NamedMatrix(X, features, beside=beside, numbered=True)

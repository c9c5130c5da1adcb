"""What a matrix must be like to enter PCA."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pcashrink.arrays import Array, row_blocks
from pcashrink.errors import InputError
from pcashrink.io import limits
from pcashrink.io.cells import as_numbers
from pcashrink.sparse import Matrix, SparseRows

NOTHING_VARIES = "no column varies; give at least one column that is not constant"


def numeric_matrix(values: ArrayLike | pd.DataFrame) -> Array:
    """Numbers as floats. Single precision stays single: the rank is judged against it.

    An array of floats is not copied, so only the limits of vectors bound it.
    """
    if isinstance(values, pd.DataFrame):
        return _frame_matrix(values)
    try:
        matrix = np.asarray(values)
        matrix = matrix.astype(np.float64) if matrix.dtype == object else matrix
    except (TypeError, ValueError) as error:
        raise InputError(f"the data is not a table of numbers: {error}") from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub":
        raise InputError(
            f"the data has shape {matrix.shape} and type {matrix.dtype}; "
            "give real numbers in two dimensions, one row a sample"
        )
    narrow = matrix.dtype.kind == "f" and matrix.itemsize < 8
    precision = np.dtype(f"f{matrix.itemsize}" if narrow else np.float64)
    check_limits = limits.check_vectors if matrix.dtype == precision else limits.check_shape
    check_limits(*matrix.shape)
    return matrix.astype(precision, copy=False)


def _frame_matrix(frame: pd.DataFrame) -> Array:
    limits.check_shape(*frame.shape)
    if any(isinstance(kind, pd.SparseDtype) for kind in frame.dtypes):
        frame = pd.DataFrame({at: as_numbers(c) for at, (_, c) in enumerate(frame.items())})
    size = max((kind.itemsize for kind in frame.dtypes if kind.kind == "f"), default=8)
    if size < 8 and frame.select_dtypes("integer").abs().max().max() > 2 ** (5 * size):
        size = 8  # these integers would be rounded
    return frame.to_numpy(f"f{min(size, 8)}", na_value=np.nan)


def check_matrix(
    X: Matrix,
    metric: str,
    names: Sequence[str] | None = None,
    row: Callable[[int], str] = "row {}".format,
    *,
    fewest_rows: int = 3,
    imputed: bool = False,
) -> Array | None:
    """Refuse a matrix on which the results would be meaningless, naming the place.

    It is read once, by block. Returns the least and the greatest value of each dense column.
    """
    if len(X) < fewest_rows:
        raise InputError(f"there are {len(X)} usable rows; give at least {fewest_rows} rows")
    if X.shape[1] == 0:
        raise InputError("no column is left to analyse; give at least one column of measurements")
    if isinstance(X, SparseRows):
        _check_sparse(X, metric, names, row)
        return None
    low, high = np.full((2, X.shape[1]), np.nan)
    first_zero = None
    for block in row_blocks(X):
        rows = X[block].astype(np.promote_types(X.dtype, np.float32), copy=False)  # half is slow
        bad = np.isinf(rows) if imputed else ~np.isfinite(rows)
        if bad.any():
            i, j = divmod(int(np.argmax(bad)), X.shape[1])
            column = j if names is None else repr(names[j])
            raise InputError(
                f"{row(block.start + i)}, column {column} holds {spelt_value(rows[i, j])}; "
                "correct it or remove the row"
            )
        low, high = np.fmin(low, np.fmin.reduce(rows)), np.fmax(high, np.fmax.reduce(rows))
        if metric == "cosine" and first_zero is None and not (nonzero := rows.any(axis=1)).all():
            first_zero = block.start + int(np.argmin(nonzero))
    size = np.maximum(np.abs(low), np.abs(high))
    if not np.any(high / 2 - low / 2 > 2 * float(np.finfo(X.dtype).eps) * size):
        raise InputError(NOTHING_VARIES)
    _check_magnitude(np.nanmax(size))
    if first_zero is not None:
        raise no_cosine(row(first_zero))
    return np.array([low, high])


def _check_sparse(
    X: SparseRows, metric: str, names: Sequence[str] | None, row: Callable[[int], str]
) -> None:
    check_finite(X, names, row)
    values, lengths = X.matrix.data, np.diff(X.matrix.indptr)
    if len(values) == 0:
        raise InputError(NOTHING_VARIES)
    _check_magnitude(max(float(values.max()), -float(values.min())))
    if metric == "cosine" and not lengths.all():
        raise no_cosine(row(int(np.argmin(lengths))))


def check_finite(X: SparseRows, names: Sequence[str] | None, row: Callable[[int], str]) -> None:
    values = X.matrix.data
    if not np.isfinite([values.min(initial=0), values.max(initial=0)]).all():
        is_bad = ~np.isfinite(values)
        raise InputError(
            f"{first_stored(X, is_bad, names, row)} holds {spelt_value(values[is_bad][0])}, and a "
            "sparse matrix can have no gap; correct it or remove the row"
        )


def first_stored(
    X: SparseRows, marked: Array, names: Sequence[str] | None, row: Callable[[int], str]
) -> str:
    """The place of the first stored value that is marked."""
    at = int(np.argmax(marked))
    i, j = int(np.searchsorted(X.matrix.indptr, at, "right")) - 1, int(X.matrix.indices[at])
    return f"{row(i)}, column {j if names is None else repr(names[j])}"


def _check_magnitude(largest: float) -> None:
    if not 1 / limits.MAGNITUDE <= largest <= limits.MAGNITUDE:
        raise InputError(
            f"the largest value is {largest:.3g}, and the limits are "
            f"{1 / limits.MAGNITUDE:g} and {limits.MAGNITUDE:g}; change the units"
        )


def spelt_value(value: float) -> str:
    """A value that cannot be used, for a message."""
    if np.isnan(value):
        return "NaN"
    return "infinity" if np.isinf(value) else f"{value:.3g}"


def no_cosine(place: str) -> InputError:
    return InputError(f"{place} is all zeros, so it has no cosine; remove it")

"""What a matrix must be like to enter PCA."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.data import limits
from pcashrink.errors import InputError


def numeric_matrix(values: Any) -> Array:
    """Numbers as floats. Single precision stays single: the rank is judged against it."""
    if isinstance(values, pd.DataFrame):
        limits.check_shape(*values.shape)
        size = max((kind.itemsize for kind in values.dtypes if kind.kind == "f"), default=8)
        if size < 8 and values.select_dtypes("integer").abs().max().max() > 2 ** (5 * size):
            size = 8  # these integers would be rounded
        return values.to_numpy(f"f{size}", na_value=np.nan)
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
    limits.check_shape(*matrix.shape)
    narrow = matrix.dtype.kind == "f" and matrix.itemsize < 8
    return matrix.astype(f"f{matrix.itemsize}" if narrow else np.float64, copy=False)


def check_matrix(
    X: Array,
    metric: str,
    names: Sequence[str] | None = None,
    row: Callable[[int], str] = "row {}".format,
    *,
    fewest_rows: int = 3,
    imputed: bool = False,
) -> None:
    """Refuse a matrix on which the results would be meaningless, naming the place."""
    if len(X) < fewest_rows:
        raise InputError(f"there are {len(X)} usable rows; give at least {fewest_rows} rows")
    if X.shape[1] == 0:
        raise InputError("no column is left to analyse; give at least one column of measurements")
    bad = np.isinf(X) if imputed else ~np.isfinite(X)
    if bad.any():
        i, j = divmod(int(np.argmax(bad)), X.shape[1])
        column = j if names is None else repr(names[j])
        value = "NaN" if np.isnan(X[i, j]) else "infinity"
        raise InputError(f"{row(i)}, column {column} holds {value}; correct it or remove the row")
    low, high = (extreme(X, axis=0).astype(float) for extreme in (np.nanmin, np.nanmax))
    size = np.maximum(np.abs(low), np.abs(high))
    if not np.any(high - low > 4 * float(np.finfo(X.dtype).eps) * size):
        raise InputError("no column varies; give at least one column that is not constant")
    if size.max() > limits.MAGNITUDE or size.max() < 1 / limits.MAGNITUDE:
        raise InputError(
            f"the largest value is {size.max():.3g}, and the limits are "
            f"{1 / limits.MAGNITUDE:g} and {limits.MAGNITUDE:g}; change the units"
        )
    if metric == "cosine" and not (nonzero := X.any(axis=1)).all():
        place = row(int(np.argmin(nonzero)))
        raise InputError(f"{place} is all zeros, so it has no cosine; remove it")

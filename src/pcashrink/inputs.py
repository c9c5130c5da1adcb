"""Validation of what callers pass to the library: once, at the boundary."""

from collections.abc import Collection
from typing import get_args

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from pcashrink.arrays import Array
from pcashrink.config.settings import MOST_NEIGHBORS, Metric
from pcashrink.errors import InputError, listing
from pcashrink.io.clean.target_kind import is_quantity
from pcashrink.io.matrix import check_matrix, numeric_matrix


def as_matrix(X: ArrayLike, metric: str, fewest_rows: int = 3) -> Array:
    """A finite floating-point matrix, in the precision that the caller had."""
    check_choice("metric", metric, get_args(Metric))
    if issparse(X):
        raise InputError("X is sparse, and centring makes it dense; pass X.toarray()")
    _check_unmasked(X, "X")
    names = None
    if isinstance(X, pd.DataFrame):
        names = [str(name) for name in X.columns]
        if text := [name for name, kind in X.dtypes.items() if kind.kind not in "fiub"]:
            raise InputError(f"X has columns that are not numbers: {listing(text)}; encode them")
    matrix = numeric_matrix(X)
    check_matrix(matrix, metric, names, fewest_rows=fewest_rows)
    return matrix


def _check_unmasked(values: object, name: str) -> None:
    """Turning a masked array into a plain one would bring back the values that it hides."""
    parts = values if isinstance(values, list | tuple) else [values]
    if any(map(np.ma.is_masked, parts)):
        raise InputError(
            f"{name} is a masked array with hidden values; fill them, or drop their rows"
        )


def as_codes(values: ArrayLike, rows: int, name: str) -> Array:
    """Labels or groups as integers from 0, in sorted order."""
    _check_unmasked(values, name)
    values = np.asarray(values)
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} has shape {values.shape}; give one value for each of {rows} rows")
    codes: Array = pd.factorize(values.ravel(), sort=True)[0]
    if codes.min() < 0:
        raise InputError(f"{name} is missing in row {np.argmin(codes)}; drop that row")
    return codes


def as_target(y: ArrayLike, X: Array, continuous: bool | None = None) -> Array:
    """Class codes from 0 in sorted order, or a continuous target as float64.

    Unless `continuous` says, numbers are judged as a file's are.
    """
    codes, given = as_codes(y, len(X), "y"), np.asarray(y).ravel()
    values = pd.Series(given).infer_objects().to_numpy() if given.dtype == object else given
    if codes.max() == 0:
        raise InputError("y has one class or value; pass two, or leave it out for the geometry")
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise InputError(f"y is infinite in row {np.argmax(np.isinf(values))}; drop that row")
    if continuous:
        if values.dtype.kind not in "fiub":
            raise InputError(f"y holds {listing(values[:1])}, which is no number; pass numbers")
        return values.astype(np.float64)
    declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    if declared or values.dtype.kind not in "fiu":
        return codes
    numbers = values.astype(np.float64)
    if continuous is False and not has_fractions(numbers):
        return codes
    if not is_quantity(numbers, lambda: X):
        return codes
    if continuous is False:
        raise InputError("y is continuous; pass class labels, or leave it out for the geometry")
    return numbers


def has_fractions(values: Array) -> bool:
    return values.dtype.kind == "f" and bool(np.any(values % 1))


def as_seed(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int((random_state or np.random).randint(2**31))


def as_threads(n_jobs: int | None) -> int:
    return int(effective_n_jobs(n_jobs))


def check_choice(name: str, value: str, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise InputError(f"{name}={value!r} is not one of {listing(allowed)}")


def check_neighbors(n_neighbors: int) -> None:
    if not isinstance(n_neighbors, int | np.integer) or not 1 <= n_neighbors <= MOST_NEIGHBORS:
        raise InputError(f"n_neighbors={n_neighbors!r} must be an integer in 1..{MOST_NEIGHBORS}")


def check_share(name: str, value: float) -> None:
    if not 0 < value <= 1:
        raise InputError(f"{name}={value!r} must be a share above 0 and at most 1, such as 0.05")

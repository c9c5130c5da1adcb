"""Arrays that are taken as they are: nothing is dropped or encoded, and a gap is an error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from pcashrink.arguments.own_models import ModelChoice, kind_of
from pcashrink.arrays import Array
from pcashrink.core.dataset import Dataset
from pcashrink.errors import InputError, listing
from pcashrink.io.clean.target_kind import is_quantity
from pcashrink.io.in_memory import checked_queries, one_a_row
from pcashrink.io.matrix import check_matrix, numeric_matrix
from pcashrink.io.sparse.annotated import is_anndata
from pcashrink.io.sparse.named import sparse_rows
from pcashrink.sparse import Matrix


def as_dataset(
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    metric: str,
    continuous: bool | None = None,
    groups: ArrayLike | None = None,
    queries: ArrayLike | None = None,
    fewest_rows: int = 3,
) -> Dataset:
    """Unless `continuous` says, the numbers of `y` are judged as a file's are."""
    matrix = _as_matrix(X, metric, fewest_rows)
    target, classes = (None, []) if y is None else _as_target(y, matrix, continuous)
    group_codes = None if groups is None else _as_codes(groups, len(matrix), "groups")[0]
    if group_codes is not None and group_codes.max() == 0:
        raise InputError("groups has one value, so no group can be held out; leave it out")
    return Dataset(
        matrix,
        target,
        group_codes,
        None if queries is None else checked_queries(queries, matrix, metric),
        classes=classes,
        rows=np.arange(len(matrix)),
    )


def is_continuous(
    y: ArrayLike | None, scoring: str | None, models: Sequence[ModelChoice]
) -> bool | None:
    """What a score or a model of the caller's says about the target; None if nothing."""
    if scoring is not None:
        return scoring == "r2"
    kinds = set(map(kind_of, models))
    if "classifier" in kinds:
        return False
    return True if "regressor" in kinds and _has_fractions(np.asarray(y)) else None


def refuse_masked(values: object, name: str) -> None:
    """Turning a masked array into a plain one would bring back the values that it hides."""
    parts = values if isinstance(values, list | tuple) else [values]
    if any(map(np.ma.is_masked, parts)):
        raise InputError(
            f"{name} is a masked array with hidden values; fill them, or drop their rows"
        )


def _as_matrix(X: ArrayLike, metric: str, fewest_rows: int) -> Matrix:
    """A finite floating-point matrix, in the precision that the caller had."""
    if is_anndata(X):
        raise InputError("X is AnnData, which only analyze takes; pass it there, or pass its X")
    refuse_masked(X, "X")
    names = None
    if isinstance(X, pd.DataFrame):
        names = [str(name) for name in X.columns]
        if text := [name for name, kind in X.dtypes.items() if kind.kind not in "fiub"]:
            raise InputError(
                f"X has columns that are not numbers: {listing(text)}; encode them, or use analyze"
            )
    matrix = sparse_rows(X) if issparse(X) else numeric_matrix(X)
    check_matrix(matrix, metric, names, fewest_rows=fewest_rows)
    return matrix


def _as_codes(values: ArrayLike, rows: int, name: str) -> tuple[Array, Array]:
    """Labels or groups as integers from 0, and the values that those stand for, in sorted order."""
    refuse_masked(values, name)
    codes, distinct = pd.factorize(one_a_row(np.asarray(values), rows, name), sort=True)
    if codes.min() < 0:
        raise InputError(f"{name} is missing in row {np.argmin(codes)}; drop that row")
    return codes, distinct.infer_objects().to_numpy()


def _as_target(y: ArrayLike, X: Matrix, continuous: bool | None) -> tuple[Array, list[object]]:
    """Class codes with their labels, or a continuous target as float64 with none."""
    codes, distinct = _as_codes(y, len(X), "y")
    if len(distinct) == 1:
        raise InputError("y has one class or value; pass two, or leave it out for the geometry")
    if distinct.dtype.kind == "f" and np.isinf(distinct).any():
        row = np.argmax(np.isinf(distinct[codes]))
        raise InputError(f"y is infinite in row {row}; drop that row")
    if continuous and distinct.dtype.kind not in "fiub":
        raise InputError(f"y holds {listing(distinct[:1])}, which is no number; pass numbers")

    is_categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    may_be_a_quantity = distinct.dtype.kind in "fiu" and not is_categorical
    if continuous is False:  # the caller's word goes for whole numbers
        may_be_a_quantity &= _has_fractions(distinct)
    if continuous or (may_be_a_quantity and is_quantity(distinct[codes].astype(float), lambda: X)):
        if continuous is False:
            raise InputError("y is continuous; pass class labels, or leave it out for the geometry")
        return distinct[codes].astype(np.float64), []
    if _has_fractions(distinct):  # which scikit-learn's classifiers would refuse
        return codes, [f"{code:02}: {label}" for code, label in enumerate(distinct)]
    return codes, list(distinct)


def _has_fractions(values: Array) -> bool:
    return values.dtype.kind == "f" and bool(np.any(values % 1))

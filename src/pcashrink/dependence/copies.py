"""Copies of a row. Split between folds, they let a model score by memory."""

from collections.abc import Iterator

import numpy as np
from pandas.util import hash_array

from pcashrink.arrays import Array, blocks
from pcashrink.dependence.links import joined
from pcashrink.errors import InputError
from pcashrink.sparse import Matrix, columns_of, spaced_columns

OVER_CHANCE = 2  # related columns coincide more often than shuffled ones
SCREENED_COLUMNS = 8
BLOCK_CELLS = 2**16


def group_copies(
    X: Matrix, first: Array, y: Array | None, groups: Array | None, duplicates: str
) -> Array | None:
    """The `groups` once copies have joined them; `groups` itself if copies change nothing.

    Unless `duplicates` settles it, copies stay together if there are far more than chance gives.
    """
    if duplicates == "apart" or count_copies(first) == 0 or are_together(first, groups):
        return groups
    copies = first if duplicates == "together" else _suspect_copies(X, first, y)
    if copies is None:
        return groups
    merged = np.unique(copies, return_inverse=True)[1] if groups is None else joined(groups, copies)
    if duplicates == "together" and merged.max() == 0:
        raise InputError("copies of rows link all groups into one; set `duplicates` to apart")
    # A row that most subjects have, such as one of zeros, says nothing of any of them.
    swallowed = groups is not None and 2 * np.bincount(merged).max() > len(merged)
    return groups if swallowed and duplicates != "together" else merged


def first_copies(X: Matrix) -> Array:
    """For each row, the number of the first row that equals it."""
    first = np.arange(len(X))
    # A few columns tell most rows apart, and only the rest are read whole.
    screened = spaced_columns(X, X.shape[1] // SCREENED_COLUMNS)
    rows = np.flatnonzero(_repeated(_row_hashes(screened, first)))
    first[rows] = rows[_first_of(_row_hashes(X, rows))]
    return first


def count_copies(first: Array) -> int:
    return int(np.count_nonzero(first != np.arange(len(first))))


def are_together(first: Array, groups: Array | None) -> bool:
    """Whether each copy is in the group of the row that it equals."""
    return groups is not None and np.array_equal(groups[first], groups)


def tolerated_repeats(rows: int) -> float:
    """This many copies of rows, or repeats of an identifier, never change the folds."""
    return max(2, 0.002 * rows)


def _suspect_copies(X: Matrix, first: Array, y: Array | None) -> Array | None:
    """`first`, if the equal rows are too many to be coincidences."""
    continuous = y is not None and y.dtype.kind == "f"
    classes = np.zeros(len(X), dtype=int) if y is None or continuous else y
    if _beyond_chance(_first_of(_extend(first, classes)), _variables(X), classes):
        return first
    if y is not None and continuous:  # few discrete columns, but the target is copied with them
        with_target = _first_of(_extend(first, y))
        if _beyond_chance(with_target, _variables(X, y), classes):
            return with_target
    return None


def _beyond_chance(first: Array, variables: Iterator[Array], classes: Array) -> bool:
    """Compare the copies with those that are left when each variable is shuffled in its class."""
    copies = count_copies(first)
    strays = tolerated_repeats(len(first))
    if copies <= strays:
        return False
    rng = np.random.default_rng(0)  # or the folds' seed could change what counts as a copy
    members = np.split(np.argsort(classes, kind="stable"), np.cumsum(np.bincount(classes))[:-1])
    keys = np.sort(classes)
    for variable in variables:
        shuffled = np.concatenate([rng.permutation(rows) for rows in members])
        keys = _extend(keys, variable[shuffled])
        ordered = np.sort(keys)
        by_chance = np.count_nonzero(ordered[1:] == ordered[:-1])
        # Each further variable can only lower the count.
        if copies > OVER_CHANCE * by_chance + 2 * np.sqrt(by_chance) + strays:
            return True
    return False


def _variables(X: Matrix, *more: Array) -> Iterator[Array]:
    """The columns. Neighbouring indicators that exclude each other are one category."""
    yield from more
    category = np.zeros(len(X), dtype=int)
    for number, column in enumerate(columns_of(X), 1):
        marked = column == 1
        if not np.all(marked | (column == 0)):
            yield column
            continue
        if category[marked].any():
            yield category
            category = np.zeros(len(X), dtype=int)
        category[marked] = number
    yield category


def _row_hashes(X: Matrix, rows: Array) -> Array:
    """`hash_pandas_object` goes column by column, which takes 100 times as long on a wide table."""
    salts = np.random.default_rng(0).integers(2**64, size=X.shape[1], dtype=np.uint64)
    hashes = np.empty(len(rows), dtype=np.uint64)
    for block in blocks(len(rows), max(1, BLOCK_CELLS // X.shape[1])):
        salted = _bits(X[rows[block]]) + salts
        hashes[block] = hash_array(salted.ravel()).reshape(salted.shape).sum(axis=1)
    return hashes


def _extend(keys: Array, values: Array) -> Array:
    """Keys that are equal where both the old keys and the values are."""
    return hash_array(hash_array(keys) + _bits(values))


def _bits(values: Array) -> Array:
    numbers = np.add(values, 0.0, dtype=np.float64)  # -0.0 becomes 0.0
    numbers[np.isnan(numbers)] = np.nan  # and every NaN the same one
    return np.asarray(numbers).view(np.uint64)


def _repeated(keys: Array) -> Array:
    ordered = np.sort(keys)
    return np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]])


def _first_of(keys: Array) -> Array:
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]

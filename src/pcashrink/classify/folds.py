"""Which rows are held out together, and which are resampled together."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array

Split = tuple[Array, Array]
MOST_UNITS = 2_000


def assign_folds(
    rows: int, y: Array | None, groups: Array | None, folds: int, repeats: int, seed: int
) -> Array:
    """Each row's fold in each repeat: stratified, with every group inside one fold."""
    rng = np.random.default_rng(seed)
    labels = np.zeros(rows, dtype=np.int64) if y is None else y
    assigned = np.empty((repeats, rows), dtype=np.int64)
    for fold_of in assigned:
        if groups is None:
            # Dealing out the rows class by class also copes with classes rarer than the folds.
            order = rng.permutation(rows)
            fold_of[order[np.argsort(labels[order], kind="stable")]] = np.arange(rows) % folds
        else:
            fold_of[:] = _assign_groups(labels, groups, folds, rng)
    return assigned


def _assign_groups(labels: Array, groups: Array, folds: int, rng: np.random.Generator) -> Array:
    """Give each group, largest first, to the fold that is shortest of its classes."""
    members = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((members.max() + 1, labels.max() + 1), dtype=np.int32)
    np.add.at(counts, (members, labels), 1)
    weights = 1 / counts.sum(axis=0).clip(min=1) ** 2
    order = rng.permutation(len(counts))
    # The jitter varies the repeats when all sizes differ.
    sizes = counts[order].sum(axis=1) * rng.uniform(0.5, 1.5, len(order))
    filled, fold_of = np.zeros((folds, counts.shape[1])), np.empty(len(counts), dtype=np.int64)
    for group in order[np.argsort(-sizes, kind="stable")]:
        fold = np.lexsort([filled.sum(axis=1), filled @ (counts[group] * weights)])[0]
        fold_of[group] = fold
        filled[fold] += counts[group]
    return np.asarray(fold_of[members])


def splits_of(assigned: Array) -> list[Split]:
    """Training and held-out rows of every fold that has both."""
    held_out = (fold_of == fold for fold_of in assigned for fold in np.unique(fold_of))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in held_out if not test.all()]


def fold_table(assigned: Array, row_numbers: Array) -> pd.DataFrame:
    """The columns of folds.csv."""
    repeats, rows = assigned.shape
    return pd.DataFrame(
        {
            "row": np.repeat(row_numbers, repeats),
            "repeat": np.tile(np.arange(repeats), rows),
            "fold": assigned.T.ravel(),
        }
    )


def resampling_units(rows: int, groups: Array | None, seed: int) -> Array:
    """Each row's independent unit: its group, or itself.

    Many units are pooled at random into MOST_UNITS. The pools are independent too, so errors and
    intervals keep their meaning at a fixed cost.
    """
    units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    return np.asarray(np.random.default_rng(seed).permutation(units.max() + 1)[units] % MOST_UNITS)

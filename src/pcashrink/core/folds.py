"""Which rows are held out together, and which are resampled together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.core.calibration import STRETCHES

MOST_UNITS = 2_000
MOST_PLACED_GROUPS = 3_000  # beyond this, dealing them out balances the folds well enough


@dataclass(frozen=True)
class Split:
    """Rows that are held out. No row is held out twice in one `repeat`."""

    test: Array
    repeat: int
    given_train: Array | None = None  # by default, all the other rows

    def train(self, rows: int) -> Array:
        if self.given_train is not None:
            return self.given_train
        training = np.ones(rows, dtype=bool)
        training[self.test] = False
        return np.flatnonzero(training)


def assign_folds(
    rows: int, y: Array | None, groups: Array | None, folds: int, repeats: int, seed: int
) -> Array:
    """Each row's fold in each repeat: stratified, with every group inside one fold."""
    rng = np.random.default_rng(seed)
    labels = np.zeros(rows, dtype=np.int64) if y is None else y
    assigned = np.empty((repeats, rows), dtype=np.int16)
    for fold_of in assigned:
        if groups is None:
            fold_of[:] = _deal(folds, rng, labels)
        else:
            fold_of[:] = _assign_groups(labels, groups, folds, rng)
    return assigned


def assign_stretches(position: Array, folds: int, repeats: int) -> Array:
    """The same for a series. Each fold is one stretch, and the repeats move its ends."""
    shifts = np.resize([0, 1, -1], repeats) / 4
    return np.asarray((folds * position + shifts[:, None]).clip(0, folds - 1), dtype=np.int16)


def with_gap(split: Split, position: Array) -> Split:
    """Rows just before and after a held-out stretch would give its targets away."""
    held_out = position[split.test]
    apart = np.maximum(held_out.min() - position, position - held_out.max())
    return _training_on(split, apart > 1 / STRETCHES)


def without_offspring(split: Split, parents: Array) -> Split:
    """So would a synthetic row that was made from a held-out one."""
    return _training_on(split, np.isin(parents, split.test).sum(axis=1) == 0)


def _training_on(split: Split, allowed: Array) -> Split:
    train = split.train(len(allowed))
    return replace(split, given_train=train[allowed[train]]) if allowed[train].any() else split


def _deal(folds: int, rng: np.random.Generator, *kinds: Array) -> Array:
    """Deal items out kind by kind, which also copes with a kind that is rarer than the folds."""
    order = rng.permutation(len(kinds[0]))
    fold_of = np.empty(len(order), dtype=np.int64)
    by_kind = order[np.lexsort([kind[order] for kind in kinds])]
    fold_of[by_kind] = np.arange(len(order)) % folds
    return fold_of


def _assign_groups(labels: Array, groups: Array, folds: int, rng: np.random.Generator) -> Array:
    """Give each group, largest first, to the fold that is shortest of its classes."""
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    if len(firsts) > MOST_PLACED_GROUPS:
        return np.asarray(_deal(folds, rng, np.bincount(members), labels[firsts])[members])
    counts = np.zeros((len(firsts), labels.max() + 1), dtype=np.int32)
    np.add.at(counts, (members, labels), 1)
    weights = 1 / counts.sum(axis=0).clip(min=1) ** 2
    order = rng.permutation(len(counts))
    # The jitter varies the repeats when all sizes differ.
    sizes = counts[order].sum(axis=1) * rng.uniform(0.5, 1.5, len(order))
    filled, fold_of = np.zeros((folds, counts.shape[1])), np.empty(len(counts), dtype=np.int64)
    for group in order[np.argsort(-sizes, kind="stable")]:
        of_its_classes = filled @ (counts[group] * weights)
        fold = np.lexsort([filled.sum(axis=1), of_its_classes])[0]
        fold_of[group] = fold
        filled[fold] += counts[group]
    return np.asarray(fold_of[members])


def splits_of(assigned: Array) -> list[Split]:
    """Every fold that leaves rows to train on."""
    splits = (
        Split(np.flatnonzero(fold_of == fold), repeat)
        for repeat, fold_of in enumerate(assigned)
        for fold in np.flatnonzero(np.bincount(fold_of))
    )
    return [split for split in splits if len(split.test) < assigned.shape[1]]


def given_splits(pairs: Iterable[tuple[Array, Array]], rows: int) -> list[Split]:
    """A user's training and held-out rows. A new repeat starts where a row is held out again."""
    splits, repeat, seen = [], 0, np.zeros(rows, dtype=bool)
    for train, test in pairs:
        if seen[test].any():
            repeat, seen = repeat + 1, np.zeros(rows, dtype=bool)
        seen[test] = True
        splits.append(Split(test, repeat, train))
    return splits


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


def resampling_units(rows: int, groups: Array | None, seed: int, most: int = MOST_UNITS) -> Array:
    """Each row's independent unit: its group, or itself.

    Many units are pooled at random. The pools are independent too, so errors and intervals keep
    their meaning at a fixed cost.
    """
    units = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    shuffled = np.random.default_rng(seed).permutation(units.max() + 1)
    return np.asarray(shuffled[units] % min(most, MOST_UNITS))

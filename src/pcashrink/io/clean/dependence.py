"""Whether the rows that share a value share their target or are alike, as a subject's do."""

from math import ceil

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.sparse import Matrix, spaced_columns

# Below these values of `disagreement`, the rows of a code share their target strongly, or clearly.
STRONG = 0.1
CLEAR = 0.6
FEWEST_DIFFERENCES = 8  # that chance must promise, for their absence to mean anything
BEYOND_CHANCE = 3.0  # standard errors
MOST_PAIRS, MOST_COLUMNS = 2_000, 50


def disagreement(codes: Array, target: Array | None) -> float:
    """How much the target differs between rows with one code, as a share of what chance gives.

    It is 0 if each code has one target, and 1 if codes say no more than chance might, or too
    little can be seen. A negative code or class, and NaN, mean missing.
    """
    if target is None:
        return 1.0
    continuous = target.dtype.kind == "f"
    known = (codes >= 0) & (np.isfinite(target) if continuous else target >= 0)
    if known.sum() < 3:
        return 1.0
    # Shuffled, so that a file that is sorted by its target does not pair equal ones.
    order = np.random.default_rng(0).permutation(np.flatnonzero(known))
    order = order[np.argsort(codes[order], kind="stable")]
    values = target[order]
    steps = np.diff(values)[np.diff(codes[order]) == 0]
    if continuous:
        seen, by_chance = np.sum(steps**2), 2 * values.var() * len(steps)
        telling = len(steps) >= 2 * FEWEST_DIFFERENCES and by_chance > 0
        most_seen = by_chance * np.exp(-BEYOND_CHANCE * np.sqrt(2 / max(len(steps), 1)))
    else:
        agreement = np.sum((np.bincount(values) / len(values)) ** 2)
        seen, by_chance = np.count_nonzero(steps), (1 - agreement) * len(steps)
        telling = by_chance >= FEWEST_DIFFERENCES
        most_seen = by_chance - BEYOND_CHANCE * np.sqrt(by_chance * agreement)
    return float(seen / by_chance) if telling and seen <= max(most_seen, 0) else 1.0


def are_alike(codes: Array, X: Matrix, y: Array | None) -> bool:
    """Whether rows with one code are closer than others of their class, as a subject's are."""
    order = np.argsort(codes, kind="stable")
    repeats = np.flatnonzero(np.diff(codes[order]) == 0)[:MOST_PAIRS]
    rows = order[np.concatenate([repeats, repeats + 1])]
    values = pd.DataFrame(spaced_columns(X, ceil(X.shape[1] / MOST_COLUMNS))[rows], dtype=float)
    if y is not None and y.dtype.kind != "f":
        values -= values.groupby(y[rows]).transform("mean")
    values = values.loc[:, values.var() > 0]
    if values.empty:
        return False
    first, second = np.split((values / values.std()).fillna(0).to_numpy(), 2)
    ratio = np.mean((first - second) ** 2) / 2
    # The columns are neither independent nor all one, so they count as their square root.
    error = 1 / np.sqrt(len(repeats) * np.sqrt(values.shape[1]))
    return bool(ratio < 1 - BEYOND_CHANCE * error)


def jump_between_codes(codes: Array, others: pd.DataFrame) -> bool:
    """Whether rows differ far more from one code to the next than within one.

    A subject's do. Along a score, even one that the other columns follow, the steps are small.
    """
    known = np.flatnonzero(codes >= 0)
    order = known[np.argsort(codes[known], kind="stable")]
    ranks = others.rank()
    steps = ranks.take(order).diff().iloc[1:] ** 2
    is_between = np.diff(codes[order]) > 0
    between, within = steps[is_between].mean(), steps[~is_between].mean()
    by_chance = 2 * ranks.var()
    jumps = (between > 4 * within) & (between > by_chance / 4)
    return bool(len(jumps) and jumps.mean() >= 0.5)

"""Whether the rows that share a value also share their target, as one subject's visits do."""

import numpy as np

from pcashrink.arrays import Array

STRONG = 0.1
CLEAR = 0.6
FEWEST_DIFFERENCES = 8  # that chance must promise, for their absence to mean anything


def dissent(codes: Array, target: Array | None) -> float:
    """How much the target differs between rows with one code, as a share of what chance gives.

    It is 0 if each code has one target, and near 1 if codes say nothing, or too little can be
    seen. A negative code or class, and NaN, mean missing.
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
    else:
        agreement = np.sum((np.bincount(values) / len(values)) ** 2)
        seen, by_chance = np.count_nonzero(steps), (1 - agreement) * len(steps)
        telling = by_chance >= FEWEST_DIFFERENCES
    return float(seen / by_chance) if telling else 1.0

"""ROC AUC as sums over rows, so that it can be paired and resampled as accuracy is.

These are the placement values of DeLong, DeLong and Clarke-Pearson (1988). With several classes,
each is set against the rest and counts equally.
"""

import numpy as np

from pcashrink.arrays import Array


def placements(evidence: Array, labels: Array) -> tuple[Array, Array]:
    """Each row's share in the AUC of its own class, and its influence on those of the others.

    The first is the share of other classes' rows that it outranks. The second sums to zero.
    """
    own, influence = np.full(len(labels), 0.5), np.zeros(len(labels))
    for label in np.unique(labels):
        member, ranked = labels == label, evidence[:, label]
        if not member.all():
            own[member] = _share_below(ranked[member], ranked[~member])
            outranked = 1 - _share_below(ranked[~member], ranked[member])
            influence[~member] += (outranked - outranked.mean()) * len(labels) / len(outranked)
    return own, influence / evidence.shape[1]


def _share_below(values: Array, others: Array) -> Array:
    """A tie counts as a half."""
    others = np.sort(others)
    below, not_above = (np.searchsorted(others, values, side) for side in ("left", "right"))
    return np.asarray((below + not_above) / (2 * len(others)))

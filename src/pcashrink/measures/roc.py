"""ROC AUC as sums over rows, so that it can be paired and resampled as accuracy is.

These are the placement values of DeLong, DeLong and Clarke-Pearson (1988). With several classes,
each is set against the rest and counts equally.
"""

import numpy as np

from pcashrink.arrays import Array
from pcashrink.compiled import kernel


def placements(evidence: Array, labels: Array, present: Array) -> tuple[Array, Array]:
    """Each row's share in the AUC of its own class, and its influence on those of the others.

    The first is the share of other classes' rows that it outranks. The second sums to zero.
    `evidence` is by class and row, and `present` lists the two or more classes among `labels`.
    """
    own, influence = np.empty(len(labels)), np.zeros(len(labels))
    is_binary = len(evidence) == 2
    for label in [1] if is_binary else present:
        values = np.ascontiguousarray(evidence[label], dtype=float)
        order = np.argsort(values)
        _place(values, order, labels == label, own, influence)
        if is_binary:  # one ranking serves both classes
            _place(values, order[::-1].copy(), labels == 0, own, influence)
    return own, influence / len(evidence)


@kernel
def _place(values: Array, order: Array, member: Array, own: Array, influence: Array) -> None:
    """For one class against the rest. A tie counts as a half."""
    members = member.sum()
    others, below = len(order) - members, np.empty(len(order))
    start, members_below = 0, 0
    while start < len(order):
        end, tied_members = start, 0
        while end == start or (end < len(order) and values[order[end]] == values[order[start]]):
            tied_members += member[order[end]]
            end += 1
        of_members = (members_below + tied_members / 2) / members
        of_others = (start - members_below + (end - start - tied_members) / 2) / others
        for row in order[start:end]:
            below[row] = of_others if member[row] else of_members
        start, members_below = end, members_below + tied_members
    auc = (below * member).sum() / members
    for row in range(len(order)):
        if member[row]:
            own[row] = below[row]
        else:
            influence[row] += (1 - below[row] - auc) * len(order) / others

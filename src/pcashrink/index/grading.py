"""Recall and nDCG of what the indexes found, as it is and after rescoring."""

import numpy as np

from pcashrink.arrays import EPSILON, Array, Rows
from pcashrink.index.ndcg import Judgments

TIED = 64 * EPSILON  # of the product of the lengths; copies of a row may round differently


def recall(shortlists: Array, query: Array, vectors: Rows, count: int) -> Array:
    """One query's recall by index, without and with rescoring.

    `shortlists` holds rows by index and nearness, and its first index is the vectors as they are.
    A row that ties with the last true neighbour is as good as that one.
    """
    candidates = shortlists[0][shortlists[0] >= 0]
    if (count := min(count, len(candidates))) == 0:
        return np.ones((len(shortlists), 2))
    rows = vectors[candidates]
    scores = rows @ query
    slack = TIED * np.linalg.norm(query) * np.linalg.norm(rows, axis=1)
    true = np.isin(shortlists, candidates[scores + slack >= np.sort(scores)[-count]], kind="sort")
    # Rescoring brings every true neighbour of the shortlist to its front.
    kept = np.column_stack([true[:, :count].sum(axis=1), true.sum(axis=1).clip(max=count)])
    return np.asarray(kept / count)


def ndcg(
    shortlists: Array, query: Array, vectors: Rows, count: int, judgments: Judgments, number: int
) -> Array:
    """The same for nDCG, of the query with this number. NaN if it has no relevant row."""
    if len(judgments.of(number)[0]) == 0:
        return np.full((len(shortlists), 2), np.nan)
    rows, places = np.unique(shortlists, return_inverse=True)
    scores = (vectors[rows] @ query)[places]
    rescored = np.take_along_axis(shortlists, np.lexsort((shortlists, -scores)), axis=1)
    found = np.stack([shortlists[:, :count], rescored[:, :count]], axis=1)
    return np.asarray(judgments.ndcg(found[None], np.array([number]))[0])

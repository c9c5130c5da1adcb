"""Recall and nDCG of what the indexes found, as it is and after rescoring.

`found` holds rows by query, index and nearness, and `depths` how many of them each search takes.
"""

from collections.abc import Sequence

import numpy as np

from pcashrink.arrays import EPSILON, Array
from pcashrink.index.collection import Collection
from pcashrink.index.ndcg import Judgments

TIED = 64 * EPSILON  # of the vectors' size; copies of a row may round differently


def true_neighbors(candidates: Array, queries: Array, collection: Collection, count: int) -> Array:
    """Each query's candidates, with -1 for all but the nearest and those that tie with the last."""
    true = np.full_like(candidates, -1)
    for rows, query, kept in zip(candidates, queries, true, strict=True):
        if len(rows := rows[rows >= 0]):
            vectors = collection.vectors[rows]
            nearness, last = _nearness(vectors, query, collection), min(count, len(rows))
            lengths, length = np.linalg.norm(vectors, axis=1), np.linalg.norm(query)
            slack = TIED * (lengths + length if collection.euclidean else lengths * length)
            kept[: len(rows)] = np.where(nearness + slack >= np.sort(nearness)[-last], rows, -1)
    return true


def is_among(found: Array, rows: Array) -> Array:
    """Whether each found row is one of its query's `rows`. -1 is none."""
    apart = np.arange(len(rows))[:, None] << 32  # so that one look-up serves all queries
    wanted, keys = np.sort((rows + apart)[rows >= 0]), found + apart[:, None]
    return np.asarray(np.append(wanted, -2)[np.searchsorted(wanted, keys)] == keys)


def recall(found: Array, true: Array, count: int, depths: Sequence[int]) -> Array:
    """By query, index and depth. Rescoring brings every true neighbour of a list to its front."""
    hits = is_among(found, true)
    most = np.count_nonzero(true >= 0, axis=1).clip(max=count)[:, None, None]
    kept = np.stack([hits[..., :depth].sum(axis=-1) for depth in depths], axis=-1)
    return np.where(most > 0, np.minimum(kept, most) / most.clip(min=1), 1.0)


def ndcg(
    found: Array,
    queries: Array,
    numbers: Array,
    collection: Collection,
    judgments: Judgments,
    depths: Sequence[int],
) -> Array:
    """The same for the queries with these numbers. NaN for one that has no relevant row."""
    count, ranked = depths[0], np.stack([found[..., : depths[0]]] * len(depths), axis=2)
    for lists, query, number, results in zip(found, queries, numbers, ranked, strict=True):
        if len(depths) > 1 and len(judgments.of(number)[0]):
            shortlists = lists[:, : depths[1]]
            rows, places = np.unique(shortlists, return_inverse=True)
            nearness = _nearness(collection.vectors[rows], query, collection)[places]
            order = np.lexsort((shortlists, -nearness))[:, :count]
            results[:, 1] = np.take_along_axis(shortlists, order, axis=1)
    return judgments.ndcg(ranked, numbers)


def _nearness(vectors: Array, query: Array, collection: Collection) -> Array:
    """In double precision. The greater, the nearer."""
    if collection.euclidean:
        return np.asarray(-np.linalg.norm(vectors - query, axis=1))
    return np.asarray(vectors @ query)

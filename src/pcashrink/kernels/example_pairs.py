"""Real pairs: a sample for scatter plots, and those that collapse most."""

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.core.pca import components_for_variance
from pcashrink.core.projected import Projected
from pcashrink.core.sparse.projected import SparseProjected
from pcashrink.kernels import work
from pcashrink.kernels.knn.collapses import most_collapsed, most_collapsed_sparse
from pcashrink.kernels.knn.tiles import NeighborSearch

SHOWN_VARIANCE = 0.9
SHOWN_PAIRS = 2_000
LISTED_PAIRS = 10
PLOTTED_K = 2  # collapses are sought where PCA is most often looked at


def shown_k(eigenvalues: Array, residual_variance: float = 0.0) -> int:
    """The k at which pairs are shown: a usual choice, but one that still discards something."""
    variances = np.append(eigenvalues, residual_variance) if residual_variance else eigenvalues
    usual = components_for_variance(variances, SHOWN_VARIANCE)
    return max(1, min(usual, len(variances) - 1))


def sampled_pairs(scores: Projected, k: int, seed: int) -> pd.DataFrame:
    return _describe(scores, k, *work.sample_pairs(len(scores), SHOWN_PAIRS, seed))


def collapsed_pairs(
    scores: Projected, y: Array | None, seed: int, threads: int = 1
) -> pd.DataFrame:
    """The pairs that keep the least share of their distance, of different classes if any.

    Each query row names its one most collapsed partner, and the best of those pairs are listed.
    """
    k = max(1, min(PLOTTED_K, scores.depths - 1))
    queries = work.query_rows(len(scores), scores.rank, exact=False, seed=seed)
    labels = np.arange(len(scores)) if y is None else y
    if isinstance(scores, SparseProjected):
        partners, ratios = most_collapsed_sparse(scores, queries, labels, k, threads)
    else:
        points, own = scores.coordinates[queries], labels[queries]
        search = NeighborSearch.of(scores, points, own, threads=threads)
        partners, ratios = most_collapsed(search, labels, k)
    order = np.argsort(ratios, kind="stable")[: 2 * LISTED_PAIRS]
    order = order[partners[order] >= 0]
    first, second = np.sort([queries[order], partners[order]], axis=0)
    pairs = _describe(scores, k, first, second).drop_duplicates(["first", "second"])
    return pairs.head(LISTED_PAIRS).assign(queries=len(queries))


def _describe(rows: Projected, k: int, first: Array, second: Array) -> pd.DataFrame:
    ends, (difference, _) = (
        (rows.points(first), rows.points(second)),
        rows.differences(first, second),
    )
    parts = difference, difference[:, :k], difference[:, k:]
    full, kept, lost = (np.linalg.norm(part, axis=1) for part in parts)
    residuals = [np.linalg.norm(end[:, k:], axis=1) for end in ends]
    return pd.DataFrame(
        {
            "k": k,
            "first": first,
            "second": second,
            "distance": full,
            "projected_distance": kept,
            "shrinkage": full - kept,
            "residual_bound": residuals[0] + residuals[1],
            "tight_bound": lost,
        }
    )

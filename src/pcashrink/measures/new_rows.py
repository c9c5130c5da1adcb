"""Recall and shrinkage as new rows meet them: measured on rows that the projection never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcashrink.arrays import Array, at_components, held, sample_rows
from pcashrink.core.fold import Fold
from pcashrink.core.measure import FoldMeasure, Part
from pcashrink.kernels.knn.neighbors import query_recall
from pcashrink.kernels.knn.tiles import NeighborSearch
from pcashrink.kernels.pairs.distances import true_distances
from pcashrink.kernels.work import query_count
from pcashrink.measures.score import Score, mean_score

MOST_QUERIES = 2_000
MOST_PAIRED_ROWS = 4_000
PARTNERS = 20  # a row meets as many before it in a ring, and as many after it


class NewRecall(FoldMeasure[Score]):
    """Each held-out row is searched, in its fold's projection, among all rows of other groups."""

    label = "held-out recall"

    def on_fold(self, fold: Fold) -> Part:
        analysis, groups = self.analysis, self.analysis.data.units
        rows = fold.test[self._queried[fold.test]]
        if len(rows) == 0:
            return {"rows": rows, "recall": np.empty((0, analysis.n_components))}
        # The true neighbours depend on all that the rows span, which the training rows may not.
        projected, count = fold.projected(analysis.rank), analysis.settings.neighbors
        searches = NeighborSearch.each(
            projected,
            projected.take(rows),
            dot=analysis.by_inner_product,
            own=rows if groups is None else groups[rows],
            owners=groups,
            threads=analysis.threads,
        )
        recall = np.vstack([query_recall(s, min(count, analysis.rows - 1)) for _, s in searches])
        return {"rows": rows, "recall": at_components(recall, analysis.matching_ks(fold))}

    def add_up(self, parts: Sequence[Part]) -> Score:
        rows, groups = np.concatenate([part["rows"] for part in parts]), self.analysis.data.units
        recall = np.vstack([part["recall"] for part in parts])
        return mean_score(recall, None if groups is None else groups[rows])

    @cached_property
    def _queried(self) -> Array:
        analysis = self.analysis
        count = min(MOST_QUERIES, query_count(analysis.rows, analysis.rank))
        held_out = np.concatenate([analysis.folds.splits[i].test for i in self.folds()])
        queried = np.zeros(analysis.rows, dtype=bool)
        queried[held_out[sample_rows(len(held_out), count, analysis.settings.seed)]] = True
        return queried


@dataclass(frozen=True)
class HeldOutPairs:
    """Pairs of rows of one fold. `first` and `second` are places in `scores` and `units`."""

    scores: Array
    units: Array
    first: Array
    second: Array
    distances: Array

    @cached_property
    def pairs_by_unit(self) -> Array:
        """In how many pairs each unit takes part."""
        ends = self.units[np.concatenate([self.first, self.second])]
        return np.bincount(ends, minlength=self.units.max() + 1)


class NewPairs(FoldMeasure[HeldOutPairs]):
    """Held-out rows under their fold's projection, each paired with others of its fold."""

    label = "held-out pairs"

    def on_fold(self, fold: Fold) -> Part:
        analysis, rng = self.analysis, np.random.default_rng(self.analysis.settings.seed)
        count = max(2 * PARTNERS, MOST_PAIRED_ROWS // len(self.folds()))
        rows = rng.permutation(fold.test)[:count]
        first, second = _ring_pairs(len(rows))
        points = fold.unprojected(rows).take(np.arange(len(rows)))
        full, differ = true_distances(points, first, second)
        if (groups := analysis.data.units) is not None:
            # A fold has more than its share of pairs within a group. Thin them to the table's rate.
            alike = groups[rows[first]] == groups[rows[second]]
            differ &= ~alike | (rng.random(len(full)) < len(fold.test) / analysis.rows)
        own_ks, places = np.unique(analysis.matching_ks(fold), return_index=True)
        scores = np.zeros((len(rows), analysis.n_components))
        scores[:, places] = held(fold.pca.scores(fold.X, rows))[:, own_ks - 1]
        return {
            "rows": rows,
            "scores": scores,
            "ends": np.array([first[differ], second[differ]]),
            "distances": full[differ],
        }

    def add_up(self, parts: Sequence[Part]) -> HeldOutPairs:
        rows, groups = np.concatenate([part["rows"] for part in parts]), self.analysis.data.units
        starts = np.cumsum([0, *(len(part["rows"]) for part in parts)])
        first, second = np.hstack([p["ends"] + s for p, s in zip(parts, starts, strict=False)])
        return HeldOutPairs(
            np.asfortranarray(np.vstack([part["scores"] for part in parts])),
            np.unique(rows if groups is None else groups[rows], return_inverse=True)[1],
            first,
            second,
            np.concatenate([part["distances"] for part in parts]),
        )


def _ring_pairs(rows: int) -> tuple[Array, ...]:
    if rows <= 2 * PARTNERS + 1:
        return np.triu_indices(rows, 1)
    first = np.repeat(np.arange(rows), PARTNERS)
    return first, (first + np.tile(np.arange(1, PARTNERS + 1), rows)) % rows

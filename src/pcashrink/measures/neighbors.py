"""Which neighbours survive, for every k."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.core.analysis import Analysis
from pcashrink.core.measure import Measure, Part, Shard
from pcashrink.index.ndcg import Judgments
from pcashrink.kernels.knn.neighbors import (
    neighbor_sums,
    neighbor_table,
    recall_and_map,
    recall_sums,
)
from pcashrink.kernels.knn.tiles import NeighborSearch
from pcashrink.sparse import Matrix, is_implicit


@dataclass(frozen=True)
class NeighborResult:
    table: pd.DataFrame  # the columns of neighbors.csv
    recall: Array | None = None  # of each separate query, at each k


class Neighbors(Measure[NeighborResult]):
    """Of the rows among each other or, if the data has queries, of those among all rows.

    Without `ranks`, the table has no trustworthiness or continuity.
    """

    def __init__(self, analysis: Analysis, ranks: bool = True) -> None:
        super().__init__(analysis)
        self.ranks = ranks

    def part(self, shard: Shard) -> Part:
        analysis, settings = self.analysis, self.analysis.settings
        if analysis.data.queries is not None:
            return self._search(analysis.data.queries, shard)
        sums = neighbor_sums(
            analysis.projected,
            neighbors=settings.neighbors,
            dot=analysis.by_inner_product,
            exact=settings.exact,
            seed=settings.seed,
            threads=analysis.threads,
            shard=shard.index,
            shards=shard.count,
            ranks=self.ranks,
        )
        return {"sums": sums}

    def total(self, parts: Sequence[Part]) -> NeighborResult:
        rows, neighbors = self.analysis.rows, self.analysis.settings.neighbors
        if self.analysis.data.queries is None:
            sums = np.sum([part["sums"] for part in parts], axis=0)
            return NeighborResult(neighbor_table(sums, rows, neighbors).assign(ndcg=np.nan))
        recall, ndcg = (np.vstack([part[name] for part in parts]) for name in ("recall", "ndcg"))
        sums = recall_sums(recall, min(neighbors, rows))
        table = neighbor_table(sums, rows, neighbors, separate=True)
        return NeighborResult(table.assign(ndcg=pd.DataFrame(ndcg).mean()), recall)

    def _search(self, queries: Matrix, shard: Shard) -> Part:
        analysis, data, pca = self.analysis, self.analysis.data, self.analysis.projection
        everyone, count = np.arange(len(queries)), min(analysis.settings.neighbors, analysis.rows)
        mine = np.array_split(everyone, shard.count)[shard.index]
        judgments = None if data.relevance is None else Judgments(data.relevance)

        def gain(numbers: Array, found: Array, block: slice) -> Array:
            if judgments is None:
                return np.full(found.shape[:2], np.nan)
            return judgments.ndcg(found, numbers[block])

        asked = pca.project(pca.preprocessed(queries)).take(everyone, mine)
        rows = analysis.projected if is_implicit(data.X) else pca.project(analysis.X)
        dot, threads = analysis.by_inner_product, analysis.threads
        searches = NeighborSearch.each(rows, asked, dot=dot, threads=threads)
        graded = (recall_and_map(partial(gain, mine[part]), s, count) for part, s in searches)
        recall, ndcg = map(np.vstack, zip(*graded, strict=True))
        return {"recall": recall, "ndcg": ndcg}

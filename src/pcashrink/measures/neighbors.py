"""Which neighbours survive, for every k."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.core.measure import Measure, Part, Shard
from pcashrink.index.ndcg import Judgments
from pcashrink.kernels.knn.neighbors import (
    neighbor_sums,
    neighbor_table,
    recall_and_map,
    recall_sums,
)


@dataclass(frozen=True)
class Survivors:
    table: pd.DataFrame  # the columns of neighbors.csv
    recall: Array | None = None  # of each separate query, at each k


class Neighbors(Measure[Survivors]):
    """Of the rows among each other or, if the data has queries, of those among all rows."""

    def part(self, shard: Shard) -> Part:
        analysis, settings = self.analysis, self.analysis.settings
        if analysis.data.queries is not None:
            return self._search(analysis.data.queries, shard)
        sums = neighbor_sums(
            analysis.scores,
            neighbors=settings.neighbors,
            dot=analysis.by_inner_product,
            exact=settings.exact,
            seed=settings.seed,
            threads=analysis.threads,
            shard=shard.index,
            shards=shard.count,
        )
        return {"sums": sums}

    def total(self, parts: Sequence[Part]) -> Survivors:
        rows, neighbors = self.analysis.rows, self.analysis.settings.neighbors
        if self.analysis.data.queries is None:
            sums = np.sum([part["sums"] for part in parts], axis=0)
            return Survivors(neighbor_table(sums, rows, neighbors).assign(ndcg=np.nan))
        recall, ndcg = (np.vstack([part[name] for part in parts]) for name in ("recall", "ndcg"))
        sums = recall_sums(recall, min(neighbors, rows))
        table = neighbor_table(sums, rows, neighbors, separate=True)
        return Survivors(table.assign(ndcg=pd.DataFrame(ndcg).mean()), recall)

    def _search(self, queries: Array, shard: Shard) -> Part:
        analysis, data, pca = self.analysis, self.analysis.data, self.analysis.projection
        mine = np.array_split(np.arange(len(queries)), shard.count)[shard.index]
        judgments = None if data.relevance is None else Judgments(data.relevance)

        def gain(found: Array, block: slice) -> Array:
            if judgments is None:
                return np.full(found.shape[:2], np.nan)
            return judgments.ndcg(found, mine[block])

        recall, ndcg = recall_and_map(
            gain,
            pca.scores(data.X),
            pca.transform(queries)[mine],  # all at once, so that shards change no digit
            min(analysis.settings.neighbors, analysis.rows),
            dot=analysis.by_inner_product,
            threads=analysis.threads,
        )
        return {"recall": recall, "ndcg": ndcg}

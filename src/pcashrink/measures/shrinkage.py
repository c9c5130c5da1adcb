"""How much pairwise distances shrink, for every k."""

from collections.abc import Sequence

import pandas as pd

from pcashrink.core.measure import Measure, Part, Shard
from pcashrink.kernels.pairs.shrinkage import pair_sums, shrinkage_table


class Shrinkage(Measure[pd.DataFrame]):
    """The columns of shrinkage.csv."""

    def part(self, shard: Shard) -> Part:
        analysis, settings = self.analysis, self.analysis.settings
        sums = pair_sums(
            analysis.projected,
            analysis.data.labels,
            exact=settings.exact,
            seed=settings.seed,
            threads=analysis.threads,
            shard=shard.index,
            shards=shard.count,
        )
        return {"sums": sums}

    def total(self, parts: Sequence[Part]) -> pd.DataFrame:
        analysis, settings = self.analysis, self.analysis.settings
        return shrinkage_table(
            analysis.projected,
            analysis.data.labels,
            [part["sums"] for part in parts],
            exact=settings.exact,
            seed=settings.seed,
            threads=analysis.threads,
        )

"""Measure recall, trustworthiness and continuity for every k."""

import pandas as pd

from pcashrink.arrays import Array
from pcashrink.measures.neighbors import NeighborResult, Neighbors
from pcashrink.steps.outputs import Scaled, output


def measures(scaled: Scaled) -> list[Neighbors]:
    return [Neighbors(scaled.analysis)]


@output
def neighbors(scaled: Scaled) -> pd.DataFrame:
    return _neighborhoods(scaled).table


@output
def query_recall(scaled: Scaled) -> Array | None:
    """Of each separate query, at each k."""
    return None if scaled.dataset.queries is None else _neighborhoods(scaled).recall


@output
def recall(scaled: Scaled) -> pd.DataFrame:
    """The columns `k` and `recall`. If the whole table is not at hand, its ranks are spared."""
    if scaled.has("neighbors") or scaled.dataset.queries is not None:
        table: pd.DataFrame = scaled["neighbors"]
    else:
        table = Neighbors(scaled.analysis, ranks=False).run().table
    return table[["k", "recall"]]


@output
def _neighborhoods(scaled: Scaled) -> NeighborResult:
    return scaled.total(*measures(scaled))

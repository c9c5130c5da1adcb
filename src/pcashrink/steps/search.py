"""Measure recall against bytes, and export the vectors that the cheapest index stores."""

import pandas as pd

from pcashrink.arrays import Array
from pcashrink.certify.geometry_goals import recall_goal
from pcashrink.index.cheapest import cheapest
from pcashrink.io.export import NO_INDEX, index_arrays
from pcashrink.measures.search import Search
from pcashrink.steps.neighbors import recall
from pcashrink.steps.outputs import Scaled, output


def measures(scaled: Scaled) -> list[Search]:
    return [Search(scaled.analysis, _certified_k(scaled))]


@output
def search(scaled: Scaled) -> pd.DataFrame:
    return scaled.total(*measures(scaled))


@output
def search_projection(scaled: Scaled) -> dict[str, Array]:
    return scaled.export(scaled.projection.n_components)


@output
def cheapest_projection(scaled: Scaled) -> dict[str, Array]:
    if (row := cheapest(scaled["search"], scaled.settings.goals.recall)) is None:
        return NO_INDEX
    projection = Search(scaled.analysis).projection_of(row)
    return index_arrays(projection, scaled.dataset, signs=row["precision"] == "binary")


def _certified_k(scaled: Scaled) -> int:
    """The answer's k for separate queries. For documents, a guess that lies a little below it."""
    goal, listed = scaled.settings.goals.recall, scaled.analysis.n_components
    if (of_queries := scaled["query_recall"]) is not None:
        return recall_goal(scaled.analysis, of_queries).answer.k
    curve = recall(scaled)
    return int(min(curve["k"][curve["recall"] >= goal], default=listed))

"""Measure shrinkage for every k, and check the theorems against it."""

import pandas as pd

from pcashrink.arrays import Computed
from pcashrink.core.dataset import Dataset
from pcashrink.kernels.example_pairs import PLOTTED_K, collapsed_pairs, sampled_pairs, shown_k
from pcashrink.kernels.theorems import require_theorems, theorem_table
from pcashrink.measures.shrinkage import Shrinkage
from pcashrink.steps.outputs import Scaled, output


def measures(scaled: Scaled) -> list[Shrinkage]:
    return [Shrinkage(scaled.analysis)]


@output
def shrinkage(scaled: Scaled) -> pd.DataFrame:
    return scaled.total(*measures(scaled))


@output
def theorems(scaled: Scaled) -> pd.DataFrame:
    analysis, seed = scaled.analysis, scaled.settings.seed
    X, pca, projected = analysis.X, analysis.projection, analysis.projected
    table = theorem_table(X, pca, projected, shrinkage(scaled), seed, analysis.threads)
    require_theorems(table, scaled.scaling)
    return table


@output
def pairs(scaled: Scaled) -> pd.DataFrame:
    pca = scaled.projection
    k = shown_k(pca.eigenvalues, pca.residual_variance)
    return _named(sampled_pairs(scaled.analysis.projected, k, scaled.settings.seed), scaled.dataset)


@output
def collisions(scaled: Scaled) -> pd.DataFrame:
    analysis, dataset = scaled.analysis, scaled.dataset
    projected = analysis.projected
    if isinstance(projected.coordinates, Computed):  # the later scores need not be computed
        projected = analysis.projection.first(PLOTTED_K).project(analysis.X)
    table = collapsed_pairs(projected, dataset.labels, scaled.settings.seed, analysis.threads)
    return _named(table, dataset)


def _named(table: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """With the source's row numbers, and the classes."""
    ends = {end: table[end].to_numpy() for end in ("first", "second")}
    numbers = {end: dataset.rows[rows] for end, rows in ends.items()}
    classes = {f"{end}_class": dataset.class_of(rows) for end, rows in ends.items()}
    return table.assign(**numbers, **classes)

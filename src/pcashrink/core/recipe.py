"""The usual recipe for single-cell counts, as in scanpy: equal totals, log1p and variable genes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from pcashrink.arrays import Array
from pcashrink.core.moments import column_moments
from pcashrink.parallel import ordered_map
from pcashrink.sparse import SparseRows, times_by_row, with_values

VARIABLE_GENES = 2_000
FEWEST_CELLS = 3  # in which a gene must be seen
MEAN_BINS = 20
CLIP = 10.0  # deviations above the mean


@dataclass(frozen=True)
class Recipe:
    """`ceiling` and `scale` are of the chosen `genes`. Unless they are standardized: inf and 1."""

    target_sum: float
    genes: Array
    ceiling: Array
    scale: Array

    @classmethod
    def unscaled(cls, target_sum: float, genes: Array) -> "Recipe":
        return cls(target_sum, genes, np.full(len(genes), np.inf), np.ones(len(genes)))

    def apply(self, counts: SparseRows, threads: int = 1) -> SparseRows:
        totals = counts.row_sums

        def of_block(block: slice) -> csr_array:
            values = log_normalized(
                counts.matrix[block][:, self.genes], totals[block], self.target_sum
            )
            clipped = np.minimum(values.data, self.ceiling[values.indices])
            return with_values(values, (clipped / self.scale[values.indices]).astype(np.float32))

        return counts.like(vstack(list(ordered_map(of_block, counts.blocks(), threads)), "csr"))


def fit_recipe(counts: SparseRows, rows: Array, scaling: str, threads: int = 1) -> Recipe:
    """It sees only `rows`, so that no other cell helps to choose the genes."""
    totals = counts.row_sums[rows]
    target_sum = float(np.median(totals[totals > 0])) if totals.any() else 1.0
    factors = np.zeros(len(counts))
    factors[rows] = np.divide(target_sum, totals, where=totals > 0, out=0 * totals)
    recipe = Recipe.unscaled(target_sum, _variable_genes(counts, factors, len(rows), threads))
    if scaling == "raw":
        return recipe
    moments = column_moments(recipe.apply(counts, threads), rows, threads=threads)
    scale = np.where(moments.deviation > 1e-6 * moments.mean, moments.deviation, 1.0)
    return replace(recipe, ceiling=moments.mean + CLIP * scale, scale=scale)


def log_normalized(counts: csr_array, totals: Array, target_sum: float) -> csr_array:
    """`totals` are over all genes, and not only over these. An empty cell stays empty."""
    values = times_by_row(counts, target_sum / np.where(totals > 0, totals, 1))
    np.log1p(values.data, out=values.data)
    return values


def _variable_genes(counts: SparseRows, factors: Array, cells: int, threads: int) -> Array:
    """Seurat's rule: the log of variance over mean, as a z-score among genes of a like mean."""

    def sums(block: slice) -> Array:
        values, own = counts.matrix[block].astype(float, copy=False), factors[block]
        squares, seen = (with_values(values, v) for v in (values.data**2, np.sign(values.data)))
        return np.array([own @ values, own**2 @ squares, np.sign(own) @ seen])

    total, squares, seen = sum(ordered_map(sums, counts.blocks(), threads), np.zeros((3, 1)))
    genes = np.flatnonzero(seen >= min(FEWEST_CELLS, seen.max()))
    if len(genes) <= VARIABLE_GENES:
        return genes
    mean = total[genes] / cells
    variance = (squares[genes] - cells * mean**2) / max(1, cells - 1)
    dispersion = np.log(pd.Series(variance / mean.clip(min=1e-12)).where(variance > 0))
    by_bin = pd.Series(dispersion).groupby(pd.cut(np.log1p(mean), MEAN_BINS).codes)
    z = (dispersion - by_bin.transform("mean")) / by_bin.transform("std")
    z = z.mask(by_bin.transform("count") == 1, 1.0)  # as in scanpy
    return np.sort(genes[np.argsort(-z.fillna(-np.inf).to_numpy(), kind="stable")[:VARIABLE_GENES]])

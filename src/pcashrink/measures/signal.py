"""At each k, how well a row's neighbours predict what the projection never saw of it.

Too few components lose real differences, and too many let noise pick the neighbours. Of counts,
a share of the molecules is held out. Of other data, a share of the columns is.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pcashrink.arrays import Array, Computed, Rows, blocks, sample_rows, sums_by
from pcashrink.core.analysis import Analysis
from pcashrink.core.fitting import fit_projection
from pcashrink.core.pca import fit_to_rows
from pcashrink.core.projected import Projected
from pcashrink.core.recipe import Recipe
from pcashrink.core.scaling import fit_scaler
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.errors import InputError
from pcashrink.kernels.knn.neighbors import map_neighbors
from pcashrink.kernels.knn.pooling import pooled_products
from pcashrink.kernels.knn.tiles import NeighborSearch
from pcashrink.parallel import ordered_map
from pcashrink.progress import with_progress
from pcashrink.sparse import Matrix, SparseRows, take_columns, with_values

COLUMNS = ["k", "score", "score_se"]
NEIGHBORS = 15  # scanpy's default
PARTS = 5  # one of which is held out
MOST_QUERIES = 3_000  # fewer rows are split several times, up to `PARTS`
FEW_COLUMNS = 100  # of which each takes a turn, as one fifth would be a poor sample
FEWEST_UNITS = 20
POOLED_QUERIES = 64  # whose neighbours' targets are read together


@dataclass(frozen=True)
class Signal:
    """By independent unit and k, the sums of t·m, m·m and t·t: see `pooled_products`."""

    sums: Array

    @property
    def correlation(self) -> Array:
        both, predicted, actual = self.sums.sum(axis=0).T
        return np.asarray(both / np.sqrt(predicted * actual).clip(min=1e-300))

    @property
    def correlation_se(self) -> Array:
        """By the delta method. Rows that are each other's neighbours count twice, so it doubles."""
        totals = self.sums.sum(axis=0).clip(min=[-np.inf, 1e-150, 1e-150])
        both = self.sums[..., 0] / np.sqrt(totals[:, 1] * totals[:, 2])
        influence = both - self.correlation * (self.sums[..., 1:] / totals[:, 1:]).mean(axis=2)
        return np.asarray(np.sqrt(2 * np.sum(influence**2, axis=0)))

    @property
    def score(self) -> Array:
        """R² with one free scale, which may not be negative."""
        return np.asarray(self.correlation.clip(min=0) ** 2)

    def table(self) -> pd.DataFrame:
        """The columns of signal.csv."""
        r, se = self.correlation.clip(min=0), self.correlation_se
        ks = np.arange(1, len(r) + 1)
        return pd.DataFrame({"k": ks, "score": self.score, "score_se": se * (2 * r + se)})


def held_out_molecules(analysis: Analysis) -> Signal:
    """Genes are chosen, and PCA is fitted, on the molecules that are kept."""
    data, threads, counts = analysis.data, analysis.threads, analysis.data.X
    assert isinstance(counts, SparseRows)

    def one_split(turn: int) -> Array:
        kept = _thinned(counts, (analysis.settings.seed, turn), threads)
        metric, max_k = analysis.settings.metric, analysis.max_k
        pca = fit_projection(replace(data, X=kept), analysis.scaling, metric, threads, max_k)
        scores = pca.first(max_k).transform(pca.preprocessed(kept, threads), threads)
        values = kept.matrix.data  # the other molecules take their place in memory
        np.subtract(counts.matrix.data, values, out=values)
        held_out = counts.like(kept.matrix)
        assert pca.recipe is not None
        plain = Recipe.unscaled(pca.recipe.target_sum / (PARTS - 1), pca.recipe.genes)
        return _predict(analysis, scores, plain.apply(held_out, threads), analysis.scaling)

    return _over_splits(analysis, map(one_split, range(_turns(analysis))), _turns(analysis))


def held_out_columns(analysis: Analysis) -> Signal:
    X, metric, threads = analysis.X, analysis.settings.metric, analysis.threads
    scaling, everyone = _own_scaling(analysis), np.arange(analysis.rows)

    def one_split(held_out: Array) -> Array:
        kept = _some_columns(X, np.setdiff1d(np.arange(X.shape[1]), held_out))
        pca = fit_to_rows(
            kept, everyone, scaling, metric, threads, analysis.data.gaps, analysis.max_k
        )
        scores = pca.first(analysis.max_k).scores(kept) if pca.rank else np.zeros((len(X), 1))
        return _predict(analysis, scores, _some_columns(X, held_out), scaling)

    parts = _column_parts(analysis)
    return _over_splits(analysis, map(one_split, parts), len(parts))


def from_depth_alone(analysis: Analysis) -> Signal:
    """The held-out columns again, from neighbours that share only a cell's number of molecules.

    Normalising leaves a trace of that number in every gene, even in pure noise.
    """
    X = analysis.data.X
    assert isinstance(X, SparseRows)
    depth = X.row_sums if analysis.data.counts else np.diff(X.matrix.indptr)
    places, parts = np.log1p(depth.astype(float))[:, None], _column_parts(analysis)
    targets = (_some_columns(analysis.X, part) for part in parts)
    splits = (_predict(analysis, places, each, _own_scaling(analysis), False) for each in targets)
    return _over_splits(analysis, splits, len(parts))


def _own_scaling(analysis: Analysis) -> str:
    return "raw" if analysis.data.counts else analysis.scaling


def _turns(analysis: Analysis) -> int:
    return min(PARTS, ceil(MOST_QUERIES / analysis.rows))


def _column_parts(analysis: Analysis) -> list[Array]:
    varying = np.flatnonzero(analysis.projection.scaler.varies)
    if len(varying) < 2:
        raise InputError("`aim` is signal, which needs two columns that vary; choose another `aim`")
    shuffled = np.random.default_rng(analysis.settings.seed).permutation(varying)
    parts = np.array_split(shuffled, min(PARTS, len(varying)))
    return [np.sort(p) for p in parts[: PARTS if len(varying) <= FEW_COLUMNS else _turns(analysis)]]


def _some_columns(X: Matrix, columns: Array) -> Rows:
    if isinstance(X, SparseRows):
        return take_columns(X, columns)
    return Computed((len(X), len(columns)), lambda block: X[block][:, columns])


def _thinned(counts: SparseRows, seed: tuple[int, int], threads: int) -> SparseRows:
    """Each molecule is held out with a chance of one in `PARTS`. A fraction is split likewise."""
    values = counts.matrix.data
    kept = np.empty_like(values)

    def fill(block: slice) -> None:
        molecules = np.ceil(values[block]).astype(np.int64)
        drawn = np.random.default_rng([*seed, block.start]).binomial(molecules, 1 / PARTS)
        kept[block] = (molecules - drawn) * (values[block] / molecules.clip(min=1))

    list(ordered_map(fill, blocks(len(values), 2**18), threads))
    return counts.like(with_values(counts.matrix, kept))


def _over_splits(analysis: Analysis, splits: Iterator[Array], count: int) -> Signal:
    by_split = list(with_progress(splits, [1] * count, f"{analysis.scaling} signal"))
    ks = analysis.ks[: max(each.shape[1] for each in by_split)]
    sums = np.sum([each.take(ks - 1, axis=1, mode="clip") for each in by_split], axis=0)
    queries, units = _queries(analysis), _units(analysis)
    codes = np.unique(queries if units is None else units[queries], return_inverse=True)[1]
    return Signal(sums_by(codes, sums, codes.max() + 1))


def _units(analysis: Analysis) -> Array | None:
    """Groups, such as a row's copies. A few large ones are batches, and could give no error."""
    units = analysis.data.units
    return units if units is not None and units.max() + 1 >= FEWEST_UNITS else None


def _queries(analysis: Analysis) -> Array:
    count = analysis.rows if analysis.settings.exact else MOST_QUERIES
    return sample_rows(analysis.rows, count, analysis.settings.seed)


def _predict(
    analysis: Analysis, scores: Rows, held_out: Rows, scaling: str, by_metric: bool = True
) -> Array:
    """A row's neighbours are of other groups, since a copy would know its held-out values."""
    queries, units, threads = _queries(analysis), _units(analysis), analysis.threads
    everyone, gaps = np.arange(analysis.rows), analysis.data.gaps
    scaler, _ = fit_scaler(held_out, everyone, scaling, "euclidean", gaps, threads)
    scaled = ScaledSparse.of(held_out, scaler) if isinstance(held_out, SparseRows) else None
    offset = np.zeros(held_out.shape[1]) if scaled is None else scaled.offset

    def read(rows: Array) -> csr_array:
        return csr_array(scaler.apply(held_out[rows])) if scaled is None else scaled.stored(rows)

    def pooled(found: Array, block: slice) -> Array:
        parts = []
        for part in blocks(len(found), POOLED_QUERIES):
            near, own = found[part], queries[block][part]
            rows = np.union1d(near[near >= 0], own)
            places = np.where(near < 0, -1, np.searchsorted(rows, near))
            parts.append(pooled_products(read(rows), offset, np.searchsorted(rows, own), places))
        return np.concatenate(parts)

    own, dot = queries if units is None else units[queries], by_metric and analysis.by_inner_product
    search = NeighborSearch.of(
        Projected.complete(scores), scores[queries], own, units, dot, threads
    )
    return map_neighbors(pooled, search, min(NEIGHBORS, analysis.rows - 1))

"""The paper's theorems, and PCA's defining properties, as checks that can fail.

Every check sets what the pipeline computed against distances and residuals that are taken afresh
from the scaled input rows. Errors are relative to the size of the data.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcashrink.arrays import Array, sums_beyond, thinning_grid
from pcashrink.core.linalg import random_rotation
from pcashrink.core.pca import PCA
from pcashrink.core.projected import Projected
from pcashrink.core.sparse.scaled import ScaledSparse
from pcashrink.kernels.pairs.distances import distances, distances_by_k, true_distances
from pcashrink.kernels.residuals import Residuals, residuals_of
from pcashrink.kernels.work import sample_pairs
from pcashrink.sparse import Matrix, SparseRows, is_implicit

TOLERANCE = 1e-9
SPARSE_TOLERANCE = 2e-6  # sums of squares keep half the digits, and Lanczos stops there too
CHECKED_PAIRS = 2_000
RANDOM_SUBSPACES = 10
FALSE_ALARM = 1e-9  # the chance that sampled pairs fail the identity when it holds


@dataclass(frozen=True)
class Check:
    check: str
    worst: float
    covers: str
    allowance: float = 0.0  # for sampling, beyond round-off
    mean_slack: float = np.nan
    correlation: float = np.nan


def theorem_table(
    X: Matrix, pca: PCA, scores: Projected, shrinkage: pd.DataFrame, seed: int = 0, threads: int = 1
) -> pd.DataFrame:
    """The columns of theorems.csv."""
    residuals = residuals_of(X, pca, scores, seed, threads)
    checks = [
        *_theorem_1(X, pca, residuals),
        *_pair_theorems(X, pca, scores, residuals, seed),
        _identity(pca, len(X), shrinkage, residuals),
        *_spectral_checks(pca, residuals),
        *(_eigenvectors(X, pca, residuals, threads) if is_implicit(X) else ()),
        *_against_other_axes(pca, residuals, seed),
    ]
    table = pd.DataFrame(checks)
    # Components at the input's round-off are discarded, so rows may move by that much.
    round_off = 4 * np.linalg.norm(pca.scaler.round_off) / np.sqrt(residuals.total)
    tolerance = SPARSE_TOLERANCE if is_implicit(X) else TOLERANCE
    table["tolerance"] = max(tolerance, float(round_off)) + table["allowance"]
    table["holds"] = table["worst"] <= table["tolerance"]
    return table[["check", "holds", "worst", "tolerance", "covers", "mean_slack", "correlation"]]


def require_theorems(table: pd.DataFrame, scaling: str) -> None:
    """A failed check means that the numbers are wrong, so it stops the run."""
    if len(failed := table[~table["holds"]]):
        errors = (f"{f.check} ({f.worst:.2g} > {f.tolerance:.2g})" for f in failed.itertuples())
        raise ArithmeticError(f"checks failed on the {scaling} projection: {', '.join(errors)}")


def _shrinking_rows(rows: Array, scores: Array, pca: PCA) -> Iterator[Array]:
    """The residual vectors at each k of the grid, updated in place."""
    ks = thinning_grid(pca.n_components)
    for start, stop in zip([0, *ks], ks, strict=False):
        rows -= scores[:, start:stop] @ pca.components[start:stop]
        yield rows


def _full_transform(pca: PCA) -> str:
    return "k = rank" if pca.is_complete else f"k = {pca.n_components} with the residual"


def _grid(residuals: Residuals) -> str:
    ks = residuals.ks
    return "every k" if len(ks) == ks[-1] else "k = " + " ".join(map(str, ks))


def _theorem_1(X: Matrix, pca: PCA, residuals: Residuals) -> Iterator[Check]:
    if residuals.largest_unexplained is not None:
        error = np.sqrt(residuals.largest_unexplained) / residuals.longest
        yield Check("theorem_1_inverse", error, f"{_full_transform(pca)}; every row")
    if pca.n_components > 1:
        row = pca.scaler.apply(X[:1])
        witness = np.vstack([row, row + residuals.longest * pca.components[-1]])
        pair = np.array([0]), np.array([1])
        after = distances(witness @ pca.components[:-1].T, *pair) / distances(witness, *pair)
        last = "the rank" if pca.is_complete else pca.n_components
        covers = f"every k below {last}; the first row and that row moved along the last axis"
        yield Check("theorem_1_collision", after[0], covers)


def _pair_theorems(
    X: Matrix, pca: PCA, scores: Projected, residuals: Residuals, seed: int
) -> Iterator[Check]:
    count = min(CHECKED_PAIRS, max(4 if is_implicit(X) else 50, 2_000_000 // X.shape[1]))
    used, places = np.unique(sample_pairs(len(X), count, seed), return_inverse=True)
    first, second = places.reshape(2, -1)
    rows, points = pca.scaler.apply(X[used]), scores.take(used)
    kept, full = points.coordinates[:][:, : pca.n_components], distances(rows, first, second)
    by_k = np.array(list(distances_by_k(kept, first, second)))
    shrinkage = (full - by_k) / residuals.longest
    pairs = f"{len(first)} seeded pairs" if len(first) == count else "every pair"
    transformed = true_distances(points, first, second)[0]
    error = np.abs(full - transformed).max() / residuals.longest
    yield Check("theorem_2_isometry", error, f"{_full_transform(pca)}; {pairs}")
    yield Check("theorem_2_no_lengthening", -shrinkage.min(), f"every k; {pairs}")

    loose, tight = [], []
    for residual in _shrinking_rows(rows, kept, pca):
        length = np.linalg.norm(residual, axis=1)
        loose.append(length[first] + length[second])
        tight.append(distances(residual, first, second))
    shrinkage, lossy = shrinkage[residuals.ks - 1], residuals.ks < pca.rank
    for name, bounds in ("theorem_3_bound", loose), ("tighter_bound", tight):
        bound = np.array(bounds) / residuals.longest
        worst = (shrinkage - bound).max()
        slack, correlation = _tightness(shrinkage[lossy], bound[lossy])
        yield Check(name, worst, f"{_grid(residuals)}; {pairs}", 0.0, slack, correlation)


def _tightness(shrinkage: Array, bound: Array) -> tuple[float, float]:
    """Medians over k of the share of the bound that goes unused, and of Pearson's r over pairs."""
    varied = [
        (1 - s.mean() / b.mean(), np.corrcoef(s, b)[0, 1])
        for s, b in zip(shrinkage, bound, strict=True)
        if min(s.std(), b.std()) > TOLERANCE
    ]
    slack, correlation = np.median(varied, axis=0) if varied else (np.nan, np.nan)
    return slack, correlation


def _identity(pca: PCA, rows: int, shrinkage: pd.DataFrame, residuals: Residuals) -> Check:
    loss = shrinkage["mean_squared_loss"].to_numpy()
    # Uncentred scores have a mean, which adds to the error but moves no pair.
    variances, residual_variance = pca.eigenvalues, pca.residual_variance
    if pca.scaler.metric != "euclidean":
        variances = variances - residuals.score_mean**2
        residual_variance -= np.sum(residuals.residual_mean**2)
    discarded = (sums_beyond(variances) + residual_variance).clip(min=0.0)
    expected = 2 * rows / (rows - 1) * discarded
    error = np.abs(loss - expected)
    if shrinkage["exact"].iloc[0]:
        return Check("identity", error.max() / residuals.total, "every k; every pair")
    # Bernstein's inequality: one pair's loss lies between 0 and (2 x the largest residual)^2.
    pairs, grid = int(shrinkage["pairs"].iloc[0]), residuals.ks - 1
    reach = 4 * residuals.largest_square * np.log(2 * len(grid) / FALSE_ALARM) / pairs
    allowed = np.sqrt(2 * reach * expected[grid]) + reach
    lossy = np.count_nonzero(residuals.ks < pca.rank)
    closest = np.argmax((error[grid] - allowed)[: max(1, lossy)])
    worst, allowance = np.array([error[grid][closest], allowed[closest]]) / residuals.total
    return Check("identity", worst, f"{_grid(residuals)}; {pairs} seeded pairs", allowance)


def _score_covariance(pca: PCA, residuals: Residuals) -> Array:
    centre = residuals.score_mean * (pca.scaler.metric == "euclidean")
    return np.asarray(residuals.score_moments - np.outer(centre, centre))


def _spectral_checks(pca: PCA, residuals: Residuals) -> Iterator[Check]:
    total, grid = residuals.total, residuals.ks - 1
    error = np.abs(_score_covariance(pca, residuals) - np.diag(pca.eigenvalues)).max() / total
    yield Check("uncorrelated_scores", error, "every pair of components; every row")

    error = np.abs(residuals.mean_square - pca.reconstruction_error[grid]).max() / total
    yield Check("reconstruction_error", error, f"{_grid(residuals)}; every row")


def _eigenvectors(X: SparseRows, pca: PCA, residuals: Residuals, threads: int) -> Iterator[Check]:
    axes, variances = pca.components[residuals.ks - 1].T, pca.eigenvalues[residuals.ks - 1]
    images = ScaledSparse.of(X, pca.scaler, threads=threads).scatter_times(axes) / len(X)
    error = np.linalg.norm(images - axes * variances, axis=0).max() / residuals.total
    yield Check("eigenvectors", error, f"{_grid(residuals)}; every row")


def _against_other_axes(pca: PCA, residuals: Residuals, seed: int) -> Iterator[Check]:
    if (moments := residuals.row_moments) is None:
        return
    total, grid, listed = residuals.total, residuals.ks - 1, pca.n_components
    covariance = _score_covariance(pca, residuals)
    reference = np.linalg.eigvalsh(moments)[::-1]
    error = np.abs(reference[:listed] - pca.eigenvalues[: len(reference)]).max() / total
    yield Check("eigendecomposition_equals_svd", error, "every k; every row")

    rng = np.random.default_rng(seed)
    bases = (random_rotation(len(moments), rng) for _ in range(RANDOM_SUBSPACES))
    kept = np.max([np.cumsum(np.sum(q * (moments @ q), axis=0)) for q in bases], axis=0)
    subspaces = f"{RANDOM_SUBSPACES} random subspaces at each"
    gain = (kept[:listed] - np.cumsum(np.diag(covariance))).max() / total
    yield Check("maximum_variance", gain, f"every k; {subspaces}")
    gain = (residuals.mean_square - (np.trace(moments) - kept[grid])).max() / total
    yield Check("minimum_reconstruction_error", gain, f"{_grid(residuals)}; {subspaces}")

"""The usual rules for k, which look at the spectrum and never at a goal."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import lgamma

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import eigvalsh

from pcashrink.arrays import Array, Rows, sample_rows, sums_beyond
from pcashrink.core.analysis import Analysis
from pcashrink.core.pca import PCA, components_for_variance
from pcashrink.parallel import ordered_map
from pcashrink.sparse import is_implicit

PERMUTED_CELLS = 10_000_000
MOST_RESHUFFLED_CELLS = 50_000
SINGLE_PRECISION = 1e-5  # of the largest eigenvalue: more than its round-off moves any
USUAL_K, PLOTTED_K = 30, 50  # for cells: what tutorials keep, and how many scanpy computes
CENTRED_RULES = ("kaiser", "parallel_analysis", "gavish_donoho", "minka", "ppca_likelihood")


@dataclass(frozen=True)
class Choice:
    """A rule's k. None if the rule does not apply, and then `note` says why."""

    k: int | None
    note: str = ""


BEYOND_THE_CAP = Choice(None, "beyond max_k")


def classic_rules(analysis: Analysis, log_likelihood: Array) -> dict[str, Choice]:
    X, pca = analysis.X, analysis.computed
    eigenvalues, rows, features = pca.eigenvalues, len(X), int(pca.scaler.varies.sum())
    choices = {f"variance_{percent}": _keeping(pca, percent / 100) for percent in (90, 95, 99)}
    if pca.scaler.metric == "dot":
        reason = Choice(None, "assumes centred data, and dot products are kept uncentred")
        return choices | dict.fromkeys(CENTRED_RULES, reason)
    likeliest = ppca_likelihood(log_likelihood)
    if analysis.is_capped and likeliest.k == analysis.n_components:
        likeliest = BEYOND_THE_CAP
    if is_implicit(X):
        reason = Choice(None, "needs every component, which sparse rows this wide do not get")
        return choices | dict.fromkeys(CENTRED_RULES, reason) | {"ppca_likelihood": likeliest}
    if pca.scaler.metric == "cosine":  # these rules speak of variance about the mean
        eigenvalues, features = _centred_spectrum(pca)
    centred = (
        kaiser(eigenvalues, features),
        parallel_analysis(X, pca, len(eigenvalues), analysis.settings.seed, analysis.threads),
        gavish_donoho(eigenvalues, rows, features),
        minka(eigenvalues, rows, features),
        likeliest,
    )
    return choices | dict(zip(CENTRED_RULES, centred, strict=True))


def habits(analysis: Analysis) -> dict[str, Choice]:
    """What single-cell analyses do: read an elbow plot, or take 30."""
    fixed = Choice(min(USUAL_K, analysis.rank))
    return {"elbow": elbow(analysis.computed.eigenvalues[:PLOTTED_K]), "fixed_30": fixed}


def elbow(eigenvalues: Array) -> Choice:
    """The point of the plot that lies farthest below the line between its ends."""
    if len(eigenvalues) < 3:
        return Choice(None, "needs at least three components")
    chord = np.linspace(eigenvalues[0], eigenvalues[-1], len(eigenvalues))
    return Choice(int(np.argmax(chord - eigenvalues)) + 1)


def _keeping(pca: PCA, share: float) -> Choice:
    k = components_for_variance(np.append(pca.eigenvalues, pca.residual_variance), share)
    return Choice(k) if k <= pca.n_components else BEYOND_THE_CAP


def _centred_spectrum(pca: PCA) -> tuple[Array, int]:
    """The eigenvalues about the mean of an uncentred projection, and the columns that vary."""
    mean = pca.components @ (pca.scaler.centroid / pca.scaler.scale)
    eigenvalues = np.linalg.eigvalsh(np.diag(pca.eigenvalues) - np.outer(mean, mean))[::-1]
    real = eigenvalues > max(np.max(pca.scaler.round_off) ** 2, 1e-13 * pca.eigenvalues[0])
    real[0] = True
    return eigenvalues[real], int(np.count_nonzero(pca.scaler.round_off))


def kaiser(eigenvalues: Array, features: int) -> Choice:
    """Eigenvalues above the mean variance of a column, which is 1 after standardizing."""
    return _count(eigenvalues > eigenvalues.sum() / features * (1 + 1e-12))


def parallel_analysis(X: Rows, pca: PCA, rank: int, seed: int, threads: int) -> Choice:
    """Leading eigenvalues above the 95th percentile of tables with each column shuffled."""
    taken = sample_rows(len(X), max(5_000, PERMUTED_CELLS // X.shape[1]), seed)
    columns = np.ascontiguousarray(pca.scaler.apply(X[taken]).T)
    columns -= columns.mean(axis=1, keepdims=True)

    # Single precision takes half the time. Where it leaves a doubt, double precision decides.
    rough = (columns / (np.abs(columns).max() or 1)).astype(np.float32)
    observed, null = _beside_shuffled(rough, rank, seed, threads)
    deciding = slice(np.logical_and.accumulate(observed > null).sum() + 1)
    if np.any(np.abs(observed - null)[deciding] <= SINGLE_PRECISION * observed[0]):
        observed, null = _beside_shuffled(columns, rank, seed, threads)
    above = observed > null * (1 + 1e-9)
    choice = _count(np.logical_and.accumulate(above))
    if len(taken) < len(X):
        return Choice(choice.k, f"on {len(taken):,} seeded rows. {choice.note}".strip(". "))
    return choice


def _beside_shuffled(columns: Array, rank: int, seed: int, threads: int) -> tuple[Array, Array]:
    """The table's spectrum, and the 95th percentile of those with each column shuffled."""

    def spectrum(table: Array) -> Array:
        gram = table @ table.T if len(table) <= table.shape[1] else table.T @ table
        return np.asarray(eigvalsh(gram, driver="evd", check_finite=False)[::-1][:rank], float)

    # The 95th of 99, or the largest of 19, makes an exact test at 5%.
    draws = 99 if columns.size <= 200_000 else 19
    is_small = columns.size <= MOST_RESHUFFLED_CELLS
    table = partial(_shuffled, columns, seed) if is_small else _roller(columns, seed)
    null = np.sort(list(ordered_map(lambda d: spectrum(table(d)), range(draws), threads)), axis=0)
    return spectrum(columns), null[(draws + 1) * 19 // 20 - 1]


def _shuffled(columns: Array, seed: int, draw: int) -> Array:
    return np.random.default_rng([seed, draw]).permuted(columns, axis=1)


def _roller(columns: Array, seed: int) -> Callable[[int], Array]:
    """In a large table, to roll shuffled columns past each other is as good as to shuffle anew."""
    count, rows = columns.shape
    rolls = sliding_window_view(np.tile(_shuffled(columns, seed, 0), 2), rows, axis=1)

    def rolled(draw: int) -> Array:
        offsets = np.random.default_rng([seed, draw + 1]).integers(rows, size=count)
        return np.asarray(rolls[np.arange(count), offsets])

    return rolled


def gavish_donoho(eigenvalues: Array, rows: int, features: int) -> Choice:
    """The optimal hard threshold for white noise of unknown level (Gavish and Donoho, 2014)."""
    size = max(len(eigenvalues), min(rows - 1, features))
    if size < 3:
        return Choice(None, "needs at least three components to estimate the noise")
    beta = size / max(rows, features)
    omega = 0.56 * beta**3 - 0.95 * beta**2 + 1.82 * beta + 1.43
    # The median is of all singular values, the zeros of dependent columns included.
    singular = np.sqrt(np.pad(eigenvalues, (0, size - len(eigenvalues))))
    return _count(singular > omega * np.median(singular))


def minka(eigenvalues: Array, rows: int, features: int) -> Choice:
    """The k with the most evidence under Minka's (2000) Laplace approximation."""
    size = len(eigenvalues)
    if rows < features:
        return Choice(None, "needs at least as many rows as columns")
    if size < features:  # no noise is left at the rank, so its evidence is infinite
        return Choice(size, "some columns follow exactly from others, so the rule keeps the rank")
    if size < 2 or np.any(-np.diff(eigenvalues) <= 1e-12 * eigenvalues[1:]):
        return Choice(None, "needs at least two eigenvalues, and no two equal")
    ks = np.arange(1, size)
    logs, rest = np.log(eigenvalues), size - ks
    noise = sums_beyond(eigenvalues)[:-1] / rest
    log_gammas = np.array([lgamma((each + 1) / 2) for each in rest])
    prior = np.cumsum(log_gammas - np.log(np.pi) * (rest + 1) / 2 - np.log(2))
    fit = -rows / 2 * (np.cumsum(logs)[:-1] + rest * np.log(noise))
    parameters = size * ks - ks * (ks + 1) / 2
    # The Hessian's log-determinant, as running sums over the kept components.
    gaps = np.cumsum([np.log(eigenvalues[k - 1] - eigenvalues[k:]).sum() for k in ks])
    kept = np.cumsum([np.log(1 / eigenvalues[k - 1] - 1 / eigenvalues[: k - 1]).sum() for k in ks])
    across = rest * [np.log(1 / noise[k - 1] - 1 / eigenvalues[:k]).sum() for k in ks]
    hessian = gaps + kept + across + parameters * np.log(rows)
    evidence = prior + fit + np.log(2 * np.pi) * (parameters + ks) / 2
    return Choice(int(np.argmax(evidence - hessian / 2 - ks * np.log(rows) / 2)) + 1)


def ppca_likelihood(log_likelihood: Array) -> Choice:
    """The k at which probabilistic PCA gives held-out rows the highest likelihood."""
    if np.isnan(log_likelihood).all():
        return Choice(None, "no k leaves any noise variance, so the model has no density")
    # k = p - 1 and k = p are one model, and must not be told apart by round-off.
    best = np.nanmax(log_likelihood)
    return Choice(int(np.argmax(log_likelihood >= best - 1e-9 * (1 + abs(best)))) + 1)


def _count(passes: Array) -> Choice:
    k = int(passes.sum())
    return Choice(k, "" if k else "nothing stands out from noise")

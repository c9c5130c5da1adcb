"""Principal components, of a whole table or of the training part of a split."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pcashrink.arrays import EPSILON, Array, Rows, SomeRows, row_blocks, sums_beyond
from pcashrink.errors import InputError
from pcashrink.parallel import ordered_map
from pcashrink.projection.linalg import product, span_coordinates, triangular_factor
from pcashrink.projection.scaling import Scaler, fit_scaler


@dataclass(frozen=True)
class PCA:
    """One component a row of `components`, up to the numerical rank. Eigenvalues use 1/N."""

    scaler: Scaler
    components: Array
    eigenvalues: Array

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "PCA":
        """The inverse of `dataclasses.asdict`, once every value has been through an array."""
        scaler = Scaler(**{**arrays["scaler"], "metric": str(arrays["scaler"]["metric"])})
        return cls(scaler, arrays["components"], arrays["eigenvalues"])

    @property
    def rank(self) -> int:
        return len(self.eigenvalues)

    def transform(self, X: Rows, threads: int = 1) -> Array:
        """The scores, N x rank, stored component by component as the kernels read them."""
        scores = np.empty((self.rank, len(X)))

        def fill(block: slice) -> None:
            np.matmul(self.components, self.scaler.apply(X[block]).T, out=scores[:, block])

        list(ordered_map(fill, row_blocks(X), threads))
        return scores.T


@dataclass(frozen=True)
class ProjectedSplit:
    """Both parts of a split, projected by a PCA that saw only the training part."""

    train: Array
    test: Array
    test_rows: Array  # the held-out rows before projection, up to a rotation
    eigenvalues: Array


def fit_pca(X: Array, scaling: str = "raw", metric: str = "euclidean", threads: int = 1) -> PCA:
    """Fit PCA to a table in which something varies."""
    pca = _fit(X, fit_scaler(X, scaling, metric, np.isnan(X.min()), threads), threads)
    if pca.rank == 0:
        raise InputError("no column varies beyond round-off, so PCA has nothing to find")
    return pca


def project_split(
    X: Array, train: Array, test: Array, scaling: str, metric: str, threads: int = 1
) -> ProjectedSplit:
    """Fit scaling and PCA on the training rows, and project both parts."""
    fitted_on = SomeRows(X, train)
    scaler = fit_scaler(fitted_on, scaling, metric, np.isnan(X.min()), threads)
    if X.shape[1] <= len(X):
        pca = _fit(fitted_on, scaler, threads)
        components, eigenvalues = pca.components, pca.eigenvalues
        scores = pca.transform(fitted_on, threads)
        test_rows = scaler.apply_by_block(SomeRows(X, test), threads)
    else:
        # A rotation into the rows' own span changes no score, and spares the long loadings.
        rows = scaler.apply_by_block(SomeRows(X, np.concatenate([train, test])), threads)
        rows[: len(train), ~scaler.varies] = 0.0
        train_rows, test_rows = np.split(span_coordinates(rows, threads), [len(train)])
        round_off = np.full(train_rows.shape[1], np.sqrt(np.mean(scaler.round_off**2)))
        components, eigenvalues = _decompose(train_rows, fitted_on.shape, round_off)
        scores = product(train_rows, components.T)
    if len(eigenvalues) == 0:  # identical training rows: all that is left is one point
        return ProjectedSplit(
            np.zeros((len(train), 1)), np.zeros((len(test), 1)), test_rows, np.zeros(1)
        )
    return ProjectedSplit(scores, product(test_rows, components.T, threads), test_rows, eigenvalues)


def spectrum_table(eigenvalues: Array) -> pd.DataFrame:
    """The columns of spectrum.csv."""
    kept = np.cumsum(eigenvalues)
    return pd.DataFrame(
        {
            "k": np.arange(1, len(eigenvalues) + 1),
            "eigenvalue": eigenvalues,
            "explained_variance": kept / kept[-1],
            "reconstruction_error": sums_beyond(eigenvalues),
        }
    )


def components_for_variance(eigenvalues: Array, share: float) -> int:
    """The smallest k that keeps this share of the variance."""
    kept = np.cumsum(eigenvalues)
    return int(np.argmax(kept >= share * kept[-1] * (1 - 1e-12))) + 1


def _fit(X: Rows, scaler: Scaler, threads: int) -> PCA:
    def read(block: slice) -> Array:
        rows = scaler.apply(X[block])
        rows[:, ~scaler.varies] = 0.0
        return rows

    tall = len(X) > X.shape[1]
    factor = triangular_factor(read, X.shape, threads) if tall else read(slice(None))
    return PCA(scaler, *_decompose(factor, X.shape, scaler.round_off))


def _decompose(factor: Array, shape: tuple[int, ...], round_off: Array) -> tuple[Array, Array]:
    """The components that stand above round-off, with their eigenvalues."""
    rows, columns = shape
    axes, singular, _ = np.linalg.svd(factor.T, full_matrices=False)  # LAPACK is faster when tall
    components, deviation = axes.T, singular / np.sqrt(rows)
    # Noise of one size in every cell reaches 1 + sqrt(p/N) times that size in a component.
    of_input = np.sqrt(components**2 @ round_off**2) * (1 + np.sqrt(columns / rows))
    of_solver = 4 * EPSILON * np.sqrt(rows + columns) * deviation[0]
    real = deviation > np.maximum(of_input, of_solver)
    return orient(components[real]), deviation[real] ** 2


def orient(axes: Array) -> Array:
    """Make each axis's largest loading positive; among tied loadings, the first column's."""
    size = np.abs(axes)
    first = np.argmax(size >= size.max(axis=1, keepdims=True) * (1 - 1e-9), axis=1)
    oriented: Array = axes * np.sign(axes[np.arange(len(axes)), first])[:, None]
    return oriented

"""PCA that picks its own number of components, as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pcashrink import inputs
from pcashrink.api import RandomState, one_blas_thread
from pcashrink.arrays import Array
from pcashrink.findings.goals import PAIR_SHARE, Goals
from pcashrink.geometry.neighbors import query_recall
from pcashrink.geometry.pairs import relative_quantiles
from pcashrink.geometry.work import query_rows
from pcashrink.projection.pca import PCA, fit_pca


class BudgetPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the fewest principal components that meet a budget on the rows given to `fit`.

    Parameters
    ----------
    max_shrinkage : float, optional
        95% of pairwise distances shrink by at most this share. 0.05 if no budget is given.
    min_recall : float, optional
        The share of each row's nearest neighbours that survives. With both budgets, both are met.
    n_neighbors : int, default=10
    scaling : {"raw", "standardized"}, default="raw"
    metric : {"euclidean", "cosine", "dot"}, default="euclidean"
        Search the output by dot product under "dot", and by Euclidean distance otherwise.
    n_jobs : int, optional
    random_state : int, RandomState or None, default=0
        Seeds the sample of pairs, and of queries beyond the work limit.

    Attributes
    ----------
    n_components_ : int
    components_ : ndarray of shape (n_components_, n_features)
    explained_variance_ratio_ : ndarray of shape (n_components_,)
    mean_, scale_ : ndarray of shape (n_features,)
    """

    def __init__(
        self,
        max_shrinkage: float | None = None,
        min_recall: float | None = None,
        *,
        n_neighbors: int = 10,
        scaling: str = "raw",
        metric: str = "euclidean",
        n_jobs: int | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.max_shrinkage = max_shrinkage
        self.min_recall = min_recall
        self.n_neighbors = n_neighbors
        self.scaling = scaling
        self.metric = metric
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit PCA and choose the number of components. `y` is ignored."""
        precisions = [np.float64, np.float32, np.float16]
        X = validate_data(self, X, dtype=precisions, ensure_min_samples=2, ensure_all_finite=False)
        X = inputs.as_matrix(X, self.scaling, self.metric, fewest_rows=2)
        threads = inputs.as_threads(self.n_jobs)
        with one_blas_thread():
            pca = fit_pca(X, self.scaling, self.metric, threads)
            k = int(np.argmax(self._within_budget(pca.transform(X, threads), threads))) + 1
        self._pca = PCA(pca.scaler, pca.components[:k].copy(), pca.eigenvalues[:k])
        self.n_components_ = self._n_features_out = k
        self.components_ = self._pca.components
        self.explained_variance_ratio_ = pca.eigenvalues[:k] / pca.eigenvalues.sum()
        self.mean_, self.scale_ = pca.scaler.mean, pca.scaler.scale
        return self

    def transform(self, X: Any) -> Array:
        """Project rows onto the chosen components."""
        check_is_fitted(self)
        return self._pca.transform(validate_data(self, X, dtype=np.float64, reset=False))

    def inverse_transform(self, X: Any) -> Array:
        """Reconstruct rows from their scores. Under "cosine" their length is not restored."""
        check_is_fitted(self)
        return np.asarray(check_array(X) @ self.components_ * self.scale_ + self.mean_)

    def _within_budget(self, scores: Array, threads: int) -> Array:
        rows, rank = scores.shape
        seed, within = inputs.as_seed(self.random_state), np.ones(rank, dtype=bool)
        if self.max_shrinkage is not None or self.min_recall is None:
            budget = Goals.shrinkage if self.max_shrinkage is None else self.max_shrinkage
            inputs.check_share("max_shrinkage", budget)
            within &= relative_quantiles(scores, [PAIR_SHARE], seed)[0] <= budget
        if self.min_recall is not None:
            inputs.check_share("min_recall", self.min_recall)
            inputs.check_neighbors(self.n_neighbors)
            own = query_rows(rows, rank, False, seed)
            recall = query_recall(scores, scores[own], own, self.n_neighbors, self.metric, threads)
            within &= recall.mean(axis=0) >= self.min_recall
        within[-1] = True  # all components lose nothing
        return within

"""PCA that picks its own number of components, as a scikit-learn transformer."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pcashrink.arrays import Array
from pcashrink.blas import one_blas_thread
from pcashrink.certify.budgets import common_k
from pcashrink.certify.geometry_goals import recall_goal, shrinkage_goal
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.refitting import search_accuracy
from pcashrink.certify.sentences import joint_sentence
from pcashrink.config.settings import Goals, Metric, Scoring, Settings
from pcashrink.core.analysis import Analysis
from pcashrink.errors import InputError
from pcashrink.measures.predictions import score_models
from pcashrink.request import (
    CrossValidator,
    ModelChoice,
    RandomState,
    Request,
    ScalingChoice,
    as_models,
    is_continuous,
    listed,
)

DEFAULT = Settings()


class BudgetPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the fewest principal components that meet a budget on new rows, with 95% confidence.

    It gives the k of `choose_k`. With several budgets it meets them all, and with none it takes
    `max_shrinkage=0.05`. Where the rows cannot certify a smaller k, it keeps every component.

    Parameters
    ----------
    max_shrinkage : float, optional
        95% of the distances between new rows shrink by less than this share.
    min_recall : float, optional
        The share of a new row's nearest neighbours that survives, on average.
    max_accuracy_loss : float, optional
        The accuracy, or R², that may be lost. It needs `y`.
    scoring, classifiers, cv, n_neighbors, scaling, metric, n_jobs, random_state
        As in `choose_k`. Under "cosine" and "dot", search the output by inner product.

    Attributes
    ----------
    n_components_ : int
    certified_ : bool
        Whether a k below the rank is certified for every budget.
    fallback_ : dict or None
        If not, and for a single budget, a smaller `k` and the `loss` that can be promised for it.
    sentence_ : str
        The answer in plain words.
    components_ : ndarray of shape (n_components_, n_features)
    explained_variance_ratio_ : ndarray of shape (n_components_,)
    mean_, scale_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> pca = BudgetPCA(max_accuracy_loss=0.01).fit(*load_digits(return_X_y=True))
    >>> pca.n_components_, pca.certified_
    (14, True)
    """

    # With metadata routing on, a Pipeline then passes `groups` on without being told to.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        max_shrinkage: float | None = None,
        min_recall: float | None = None,
        *,
        max_accuracy_loss: float | None = None,
        scoring: Scoring | None = None,
        classifiers: Sequence[ModelChoice] = DEFAULT.classifiers,
        cv: CrossValidator = None,
        n_neighbors: int = DEFAULT.neighbors,
        scaling: ScalingChoice = "raw",
        metric: Metric = "euclidean",
        n_jobs: int | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.max_shrinkage = max_shrinkage
        self.min_recall = min_recall
        self.max_accuracy_loss = max_accuracy_loss
        self.scoring = scoring
        self.classifiers = classifiers
        self.cv = cv
        self.n_neighbors = n_neighbors
        self.scaling = scaling
        self.metric = metric
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Fit PCA and choose k. Only `max_accuracy_loss` reads `y`. Groups stay in one fold."""
        if self.max_accuracy_loss is not None and y is None:
            raise InputError("max_accuracy_loss requires y to be passed, but the target y is None")
        with one_blas_thread():
            analysis = self._request(X, y, groups).analysis()
            outcomes = list(self._outcomes(analysis))
            k = common_k(analysis, outcomes)
        pca = analysis.projection
        self._pca = pca.first(k)
        self.n_components_ = self._n_features_out = k
        self.certified_, self.sentence_ = k < pca.rank, joint_sentence(analysis, outcomes, k)
        fallback = outcomes[0].answer.fallback if len(outcomes) == 1 else None
        self.fallback_ = fallback and {"k": fallback.k, "loss": fallback.loss}
        self.components_ = self._pca.components
        self.explained_variance_ratio_ = self._pca.eigenvalues / pca.eigenvalues.sum()
        self.mean_, self.scale_ = pca.scaler.mean, pca.scaler.scale
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Project rows onto the chosen components."""
        check_is_fitted(self)
        with one_blas_thread():
            return self._pca.transform(self._validated(X, reset=False))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Reconstruct rows from their scores. Under "cosine" their length is not restored."""
        check_is_fitted(self)
        with one_blas_thread():
            return np.asarray(check_array(X) @ self.components_ * self.scale_ + self.mean_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.max_accuracy_loss is not None
        return tags

    def _validated(self, X: ArrayLike, **checks: object) -> Array:
        if np.ma.is_masked(X):  # scikit-learn would read what lies under the mask
            raise InputError(
                "X is a masked array with hidden values; fill them, or drop their rows"
            )
        precisions = [np.float64, np.float32, np.float16]
        return np.asarray(validate_data(self, X, dtype=precisions, **checks))

    def _request(self, X: ArrayLike, y: ArrayLike | None, groups: ArrayLike | None) -> Request:
        budgets = {
            "accuracy": self.max_accuracy_loss,
            "recall": self.min_recall,
            "shrinkage": self.max_shrinkage,
        }
        return Request(
            self._validated(X, ensure_min_samples=2, ensure_all_finite=False),
            None if self.max_accuracy_loss is None else y,
            is_continuous(y, self.scoring, listed(self.classifiers)),
            groups=groups,
            duplicates="auto",
            cv=self.cv,
            scaling=self.scaling,
            metric=self.metric,
            scoring=self.scoring,
            goals=Goals.model_construct(
                None, **{aim: level for aim, level in budgets.items() if level is not None}
            ),
            n_neighbors=self.n_neighbors,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
            fewest_rows=2,
        )

    def _outcomes(self, analysis: Analysis) -> Iterator[Outcome]:
        if self.max_accuracy_loss is not None:
            models = as_models(listed(self.classifiers), analysis.data.continuous)
            named = [model for model in models if model.estimator is None]
            yield search_accuracy(analysis, models, score_models(analysis, named))
        if self.min_recall is not None:
            yield recall_goal(analysis)
        no_budget = self.max_accuracy_loss is None and self.min_recall is None
        if self.max_shrinkage is not None or no_budget:
            yield shrinkage_goal(analysis)

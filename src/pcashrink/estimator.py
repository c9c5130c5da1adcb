"""PCA that picks its own number of components, as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import eye_array, issparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pcashrink.arguments.clean_arrays import is_continuous, refuse_masked
from pcashrink.arguments.own_models import ModelChoice, listed
from pcashrink.arguments.own_splits import CrossValidator
from pcashrink.arrays import Array
from pcashrink.blas import one_blas_thread
from pcashrink.config.reading import Duplicates
from pcashrink.config.settings import Aim, Metric, Order, Scoring, Settings
from pcashrink.core.scaling import Scaler
from pcashrink.errors import InputError
from pcashrink.io.sparse.named import sparse_rows
from pcashrink.sklearn_style import RandomState, ScalingChoice, analyze_arrays, default_scaling
from pcashrink.steps.choose import meet_all

DEFAULT = Settings()


class BudgetPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the fewest principal components that meet a budget on new rows, with 95% confidence.

    It gives the k of `choose_k`. With several budgets it meets them all, and with none it takes
    `max_shrinkage=0.05`. Where the rows cannot certify a smaller k, it keeps every component.
    Where even those do worse than the columns, as for trees, it passes the columns through.
    It does so too where no k up to `max_k` is certified. Sparse rows are never made dense.

    Parameters
    ----------
    max_shrinkage : float, optional
        95% of the distances between new rows shrink by less than this share.
    min_recall : float, optional
        The share of a new row's nearest neighbours that survives, on average.
    max_accuracy_loss : float, optional
        The accuracy, or R², that may be lost. It needs `y`.
    scaling : {"raw", "standardized", "auto"}, optional
        By default "auto" if `fit` is given a target, as in a `Pipeline`, and otherwise "raw".
    scoring, classifiers, cv, duplicates, order, n_neighbors, metric, max_k, n_jobs, random_state
        As in `choose_k`. Under "cosine" and "dot", search the output by inner product.

    Attributes
    ----------
    n_components_ : int
    certified_ : bool
        Whether a k below the rank is certified for every budget.
    use_pca_ : bool
        False if the columns pass through. The components are then the columns themselves.
    informative_ : bool
        False if no model predicts `y`.
    fallback_ : dict or None
        For a single budget, a smaller `k` and the larger `loss` that can be promised for it.
    notes_ : list of str
        Whether the rows were taken as a series, or as copies of each other.
    scaling_ : {"raw", "standardized"}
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
        duplicates: Duplicates = "auto",
        order: Order = "auto",
        n_neighbors: int = DEFAULT.neighbors,
        scaling: ScalingChoice | None = None,
        metric: Metric = "euclidean",
        max_k: int | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.max_shrinkage = max_shrinkage
        self.min_recall = min_recall
        self.max_accuracy_loss = max_accuracy_loss
        self.scoring = scoring
        self.classifiers = classifiers
        self.cv = cv
        self.duplicates = duplicates
        self.order = order
        self.n_neighbors = n_neighbors
        self.scaling = scaling
        self.metric = metric
        self.max_k = max_k
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Fit PCA and choose k. Only `max_accuracy_loss` reads `y`. Groups stay in one fold."""
        if self.max_accuracy_loss is not None and y is None:
            raise InputError("max_accuracy_loss requires y to be passed, but the target y is None")
        budgets = self._budgets()
        scaled = analyze_arrays(
            self._validated(X, ensure_min_samples=2, ensure_all_finite=False),
            y if "accuracy" in budgets else None,
            continuous=is_continuous(y, self.scoring, listed(self.classifiers)),
            classifiers=self.classifiers if "accuracy" in budgets else None,
            scoring=self.scoring,
            goals=budgets,
            neighbors=self.n_neighbors,
            cv=self.cv,
            groups=groups,
            duplicates=self.duplicates,
            order=self.order,
            scaling=default_scaling(self.scaling, y),
            metric=self.metric,
            max_k=self.max_k,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
            fewest_rows=2,
        )
        answer, self.sentence_ = meet_all(scaled, list(budgets))
        pca, fallback = scaled.projection, answer.fallback
        self.certified_, self.use_pca_ = answer.certified, answer.use_pca
        self.informative_, self.notes_ = answer.informative, list(scaled.dataset.notes)
        self.fallback_ = fallback and {"k": fallback.k, "loss": fallback.loss}
        if answer.use_pca:
            self._pca, self.scaling_ = pca.first(answer.k), scaled.scaling
            scaler, self.components_ = pca.scaler, self._pca.components
            total = pca.eigenvalues.sum() + pca.residual_variance
            self.explained_variance_ratio_ = self._pca.eigenvalues / total
        else:
            rows, self.scaling_ = scaled.dataset.X, "raw"
            scaler = Scaler.identity(columns := rows.shape[1])
            self.components_ = eye_array(columns, format="csr") if issparse(X) else np.eye(columns)
            variances = scaler.moments(rows, np.arange(len(rows))).deviation ** 2
            self.explained_variance_ratio_ = variances / variances.sum()
        self.n_components_ = self._n_features_out = self.components_.shape[0]
        self.mean_, self.scale_ = scaler.mean, scaler.scale
        return self

    def transform(self, X: ArrayLike) -> Any:
        """Project rows onto the chosen components, or pass their columns through."""
        check_is_fitted(self)
        rows = self._validated(X, reset=False)
        if not self.use_pca_:
            return rows.astype(float)
        with one_blas_thread():
            return self._pca.transform(sparse_rows(rows) if issparse(rows) else rows)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Columns that pass through keep their names."""
        check_is_fitted(self)
        names = ClassNamePrefixFeaturesOutMixin if self.use_pca_ else OneToOneFeatureMixin
        return np.asarray(names.get_feature_names_out(self, input_features))

    def inverse_transform(self, X: ArrayLike) -> Any:
        """Reconstruct rows from their scores. Under "cosine" their length is not restored."""
        check_is_fitted(self)
        if not self.use_pca_:
            return check_array(X, accept_sparse=True, dtype=float, copy=True)
        with one_blas_thread():
            return np.asarray(check_array(X) @ self.components_ * self.scale_ + self.mean_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.max_accuracy_loss is not None
        tags.input_tags.sparse = True
        return tags

    def _validated(self, X: ArrayLike, **checks: object) -> Any:
        refuse_masked(X, "X")
        precisions = [np.float64, np.float32, np.float16]
        return validate_data(self, X, accept_sparse="csr", dtype=precisions, **checks)

    def _budgets(self) -> dict[Aim, float]:
        levels: dict[Aim, float | None] = {
            "accuracy": self.max_accuracy_loss,
            "recall": self.min_recall,
            "shrinkage": self.max_shrinkage,
        }
        given = {aim: level for aim, level in levels.items() if level is not None}
        return given or {"shrinkage": DEFAULT.goals.shrinkage}

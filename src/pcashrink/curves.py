"""One table at a time: clean arrays in, and the workflow's table out."""

from collections.abc import Sequence

import pandas as pd
from numpy.typing import ArrayLike

from pcashrink.arguments.clean_arrays import is_continuous
from pcashrink.arguments.own_models import ModelChoice, listed
from pcashrink.arguments.own_splits import CrossValidator
from pcashrink.config.reading import Duplicates
from pcashrink.config.settings import Metric, Order, Scoring, Settings
from pcashrink.sklearn_style import (
    RandomState,
    ScalingChoice,
    analyze_arrays,
    default_scaling,
)
from pcashrink.steps.outputs import Scaled

DEFAULT = Settings()
ON_REQUEST = ("label_variance_lost", "label_variance", "roc_auc", "roc_auc_se", "ndcg")


def shrinkage_curve(
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    scaling: ScalingChoice = "raw",
    metric: Metric = "euclidean",
    max_k: int | None = None,
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Reconstruction error and the shrinkage of pairwise distances, for every k.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        Finite numbers. Nothing is dropped or encoded.
    y : array-like of shape (n_samples,), optional
        A target adds `label_variance_lost`. Classes also add the shrinkage within and between them.
    scaling : {"raw", "standardized", "auto"}, default="raw"
        "auto" standardizes columns that look to be in different units, as the workflow does.
    metric : {"euclidean", "cosine", "dot"}, default="euclidean"
        Under "cosine" and "dot" the projection is uncentred, and is searched by inner product.
    max_k : int, optional
        Stop at this k. The curve is the start of the whole one. Sparse rows of over 512 columns
        stop at 100 by default.
    exact : bool, default=False
        Take no sample, even beyond the work limit.
    n_jobs : int, optional
        Threads, counted as in scikit-learn. They change no digit.
    random_state : int, RandomState or None, default=0
        Seeds every sample.

    Returns
    -------
    DataFrame
        One row a k, with the columns of spectrum.csv and shrinkage.csv.

    Raises
    ------
    InputError
        A `ValueError` that names what is unusable, and where.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> shrinkage_curve(load_iris().data)["mean_shrinkage"].round(3).tolist()
    [0.226, 0.071, 0.017, 0.0]
    """
    scaled = analyze_arrays(
        X,
        y,
        scaling=scaling,
        metric=metric,
        max_k=max_k,
        exact=exact,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    return _labelled(scaled, scaled["spectrum"].merge(scaled["shrinkage"]))


def neighbor_curve(
    X: ArrayLike,
    *,
    queries: ArrayLike | None = None,
    n_neighbors: int = DEFAULT.neighbors,
    metric: Metric = "euclidean",
    scaling: ScalingChoice = "raw",
    max_k: int | None = None,
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Recall, trustworthiness and continuity, for every k.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows to search. A mapped array is read a block at a time, in its own precision.
    queries : array-like of shape (n_queries, n_features), optional
        Measure recall for these, and leave the rank measures empty. By default each row is
        searched among the others.
    n_neighbors : int, default=10
    metric, scaling, max_k, exact, n_jobs, random_state
        As in `shrinkage_curve`.

    Returns
    -------
    DataFrame
        One row a k, with the columns of neighbors.csv.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X = load_digits().data
    >>> curve = neighbor_curve(X[100:], queries=X[:100], metric="cosine")
    >>> int(curve.query("recall >= 0.9")["k"].min())
    29
    """
    scaled = analyze_arrays(
        X,
        queries=queries,
        neighbors=n_neighbors,
        scaling=scaling,
        metric=metric,
        max_k=max_k,
        exact=exact,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    return _labelled(scaled, scaled["neighbors"])


def accuracy_curve(
    X: ArrayLike,
    y: ArrayLike,
    *,
    classifier: ModelChoice = "knn",
    cv: CrossValidator = 5,
    groups: ArrayLike | None = None,
    duplicates: Duplicates = "auto",
    order: Order = "auto",
    scoring: Scoring | None = None,
    scaling: ScalingChoice = "raw",
    metric: Metric = "euclidean",
    max_k: int | None = None,
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Cross-validated accuracy for every k, with scaling and PCA fitted inside each fold.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        Class labels.
    classifier : str or estimator, default="knn"
        "knn", "lda" and "naive_bayes" are scored at every k. "logistic", "svm",
        "random_forest", "boosted_trees" and any scikit-learn classifier are refitted on a grid.
    cv : int, splitter or iterable of splits, default=5
        As in scikit-learn: a number, or None, gives stratified and unshuffled folds.
    groups : array-like of shape (n_samples,), optional
        Rows that stay in one fold, and count as one unit in the errors.
    duplicates : {"auto", "exact", "together", "apart"}, default="auto"
        Whether copies and near copies of a row stay in one fold. Your own splits stand as they are.
    order : {"auto", "time", "none"}, default="auto"
        Whether the rows are a series, whose errors count stretches of it.
    scoring : {"accuracy", "balanced_accuracy", "roc_auc"}, optional
        "roc_auc" adds the columns of that name. The other two are always given.
    scaling, metric, max_k, exact, n_jobs, random_state
        As in `shrinkage_curve`.

    Returns
    -------
    DataFrame
        One row a k, with the columns of accuracy.csv.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> accuracy_curve(X, y, classifier="lda")["accuracy"].round(2).tolist()
    [0.93, 0.96, 0.99, 0.98]
    """
    scaled = analyze_arrays(
        X,
        y,
        continuous=False,
        classifiers=[classifier],
        scoring=scoring or "accuracy",
        cv=5 if cv is None else cv,
        groups=groups,
        duplicates=duplicates,
        order=order,
        scaling=scaling,
        metric=metric,
        max_k=max_k,
        exact=exact,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    return _labelled(scaled, scaled["accuracy"])


def regression_curve(
    X: ArrayLike,
    y: ArrayLike,
    *,
    model: ModelChoice = "linear",
    cv: CrossValidator = 5,
    groups: ArrayLike | None = None,
    duplicates: Duplicates = "auto",
    order: Order = "auto",
    scaling: ScalingChoice = "raw",
    metric: Metric = "euclidean",
    max_k: int | None = None,
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Cross-validated R² for every k, with scaling and PCA fitted inside each fold.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        Numbers.
    model : str or estimator, default="linear"
        "linear", which is principal component regression, and "knn" are scored at every k. "svm",
        "random_forest", "boosted_trees" and any scikit-learn regressor are refitted on a grid.
    cv, groups, duplicates, order
        As in `accuracy_curve`, but the folds are not stratified.
    scaling, metric, max_k, exact, n_jobs, random_state
        As in `shrinkage_curve`.

    Returns
    -------
    DataFrame
        One row a k, with the columns of regression.csv. R² is that of all folds' predictions
        together.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> curve = regression_curve(*load_diabetes(return_X_y=True))
    >>> curve["r2"].round(2).tolist()[:4]
    [0.3, 0.33, 0.36, 0.49]
    """
    scaled = analyze_arrays(
        X,
        y,
        continuous=True,
        classifiers=[model],
        cv=5 if cv is None else cv,
        groups=groups,
        duplicates=duplicates,
        order=order,
        scaling=scaling,
        metric=metric,
        max_k=max_k,
        exact=exact,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    return _labelled(scaled, scaled["regression"])


def choose_k(
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    scaling: ScalingChoice | None = None,
    metric: Metric = "euclidean",
    groups: ArrayLike | None = None,
    duplicates: Duplicates = "auto",
    order: Order = "auto",
    queries: ArrayLike | None = None,
    cv: CrossValidator = None,
    scoring: Scoring | None = None,
    max_accuracy_loss: float = DEFAULT.goals.accuracy,
    min_recall: float = DEFAULT.goals.recall,
    max_shrinkage: float = DEFAULT.goals.shrinkage,
    n_neighbors: int = DEFAULT.neighbors,
    classifiers: Sequence[ModelChoice] = DEFAULT.classifiers,
    max_k: int | None = None,
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """The k that meets each goal on new rows with 95% confidence, beside the classic rules' k.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        Class labels or a continuous target. `scoring` settles which, where the guess is wrong.
    scaling : {"raw", "standardized", "auto"}, optional
        By default "auto" with a target, as in `analyze`, and "raw" without one.
    queries : array-like of shape (n_queries, n_features), optional
        The recall goal then holds for new queries of their kind.
    cv : int, splitter or iterable of splits, optional
        As in `accuracy_curve`. By default the workflow's folds: 3 repeats of 5, which are shuffled
        unless the rows are a series.
    scoring : {"accuracy", "balanced_accuracy", "roc_auc", "r2"}, optional
        What the accuracy goal measures. By default accuracy, ROC AUC where a class is rare, or R²
        for a continuous target.
    max_accuracy_loss : float, default=0.01
    min_recall : float, default=0.9
    max_shrinkage : float, default=0.05
        95% of distances must shrink by less than this share.
    classifiers : sequence of str or estimators, default=("knn", "lda", "naive_bayes")
        The accuracy goal follows whichever does best. They are regressors for a continuous
        target. Your own estimators are refitted only at the ks that the search needs.
    metric, groups, duplicates, order, n_neighbors, max_k, exact, n_jobs, random_state
        As in `accuracy_curve` and `neighbor_curve`.

    Returns
    -------
    DataFrame
        One row a rule, with the columns of choices.csv. Where no smaller k can be `certified`, a
        goal's k is the rank or `max_k`, and `fallback_k` loses at most `fallback_loss`.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> choices = choose_k(*load_digits(return_X_y=True)).set_index("rule")
    >>> int(choices["k"]["accuracy"]), bool(choices["certified"]["accuracy"])
    (14, True)
    """
    models = listed(classifiers)
    scaled = analyze_arrays(
        X,
        y,
        continuous=is_continuous(y, scoring, models),
        classifiers=models,
        scoring=scoring,
        goals={"accuracy": max_accuracy_loss, "recall": min_recall, "shrinkage": max_shrinkage},
        neighbors=n_neighbors,
        queries=queries,
        cv=cv,
        groups=groups,
        duplicates=duplicates,
        order=order,
        scaling=default_scaling(scaling, y),
        metric=metric,
        max_k=max_k,
        exact=exact,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    return _labelled(scaled, scaled["choices"])


def _labelled(scaled: Scaled, table: pd.DataFrame) -> pd.DataFrame:
    """With the scaling, and without those of the files' columns that were not asked for."""
    kept = [name for name in table if name not in ON_REQUEST or table[name].notna().any()]
    return table.assign(scaling=scaled.scaling)[["scaling", *kept]]

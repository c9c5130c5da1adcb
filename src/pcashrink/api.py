"""The library's functions: arrays or data frames in, the pipeline's tables out.

In all of them `scaling` is "raw" or "standardized", and `metric` is "euclidean", "cosine" or
"dot". `n_jobs` and `random_state` mean what they mean in scikit-learn. `exact=True` visits every
pair even beyond the work limit. Unusable input raises `InputError`, a `ValueError`.
"""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from pcashrink import inputs
from pcashrink.classify.accuracy import Scorer, accuracy_table, cross_validate
from pcashrink.classify.folds import assign_folds, splits_of
from pcashrink.classify.methods import compare_methods
from pcashrink.classify.nested import NESTED
from pcashrink.classify.refitted import REFITTED
from pcashrink.errors import listing
from pcashrink.findings.choices import choice_table
from pcashrink.findings.classic_rules import classic_rules
from pcashrink.findings.goals import Chooser, Goals
from pcashrink.geometry.neighbors import neighbor_sums, neighbor_table
from pcashrink.geometry.shrinkage import pair_sums, shrinkage_table
from pcashrink.projection.pca import fit_pca, spectrum_table

RandomState = int | np.random.RandomState | None
_controller = cache(ThreadpoolController)


def one_blas_thread() -> Any:
    """BLAS rounds differently on different thread counts, so all threading is our own."""
    return _controller().limit(limits=1, user_api="blas")


def shrinkage_curve(
    X: Any,
    y: Any = None,
    *,
    scaling: str = "raw",
    metric: str = "euclidean",
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Reconstruction error and the shrinkage of pairwise distances, for every k.

    Returns the columns of spectrum.csv and shrinkage.csv. Labels `y` add the shrinkage within
    and between classes.
    """
    X = inputs.as_matrix(X, scaling, metric)
    y = None if y is None else inputs.as_labels(y, len(X))
    seed, threads = inputs.as_seed(random_state), inputs.as_threads(n_jobs)
    with one_blas_thread():
        pca = fit_pca(X, scaling, metric, threads)
        scores = pca.transform(X, threads)
        sums = pair_sums(scores, y, exact=exact, seed=seed, threads=threads)
        table = shrinkage_table(scores, y, [sums], exact=exact, seed=seed)
    return _labelled(spectrum_table(pca.eigenvalues).merge(table), scaling=scaling)


def accuracy_curve(
    X: Any,
    y: Any,
    *,
    classifier: Any = "knn",
    cv: Any = 5,
    groups: Any = None,
    scaling: str = "raw",
    metric: str = "euclidean",
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Cross-validated accuracy for every k, with scaling and PCA fitted inside each fold.

    `classifier` is "knn", "lda" or "naive_bayes", scored at every k; or "logistic", "svm",
    "random_forest" or any scikit-learn classifier, refitted on a grid of k. `cv` is a number of
    stratified folds, a splitter or an iterable of splits. With a number, `groups` keeps each
    group in one fold. Returns the columns of accuracy.csv.
    """
    from sklearn.model_selection import StratifiedGroupKFold, check_cv

    X = inputs.as_matrix(X, scaling, metric)
    codes = inputs.as_labels(y, len(X))
    labels = np.ravel(y)[np.unique(codes, return_index=True)[1]]
    groups = None if groups is None else inputs.as_codes(groups, len(X), "groups")
    if isinstance(classifier, str):
        inputs.check_choice("classifier", classifier, (*NESTED, *REFITTED))
    if groups is not None and isinstance(cv, int):
        cv = StratifiedGroupKFold(cv)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # named below instead
        folds = check_cv(cv, codes, classifier=True).split(X, codes, groups)
        splits = [(np.arange(len(X))[train], np.arange(len(X))[test]) for train, test in folds]
    if unseen := sorted({c for train, _ in splits for c in np.setdiff1d(codes, codes[train])}):
        names = listing(labels[unseen])
        warnings.warn(f"classes {names} are absent from a training fold", stacklevel=2)
    name = classifier if isinstance(classifier, str) else type(classifier).__name__
    seed, threads = inputs.as_seed(random_state), inputs.as_threads(n_jobs)
    with one_blas_thread():
        rank = fit_pca(X, scaling, metric, threads).rank
        scorer = Scorer(codes, rank, groups, exact, seed, threads, labels)
        tally = cross_validate(X, scorer, splits, {name: classifier}, scaling, metric)[name]
    return _labelled(accuracy_table(tally), scaling=scaling, classifier=name)


def neighbor_curve(
    X: Any,
    *,
    n_neighbors: int = 10,
    metric: str = "euclidean",
    scaling: str = "raw",
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Recall, trustworthiness and continuity for every k: the columns of neighbors.csv."""
    X = inputs.as_matrix(X, scaling, metric)
    inputs.check_neighbors(n_neighbors)
    seed, threads = inputs.as_seed(random_state), inputs.as_threads(n_jobs)
    with one_blas_thread():
        scores = fit_pca(X, scaling, metric, threads).transform(X, threads)
        sums = neighbor_sums(
            scores, neighbors=n_neighbors, metric=metric, exact=exact, seed=seed, threads=threads
        )
    return _labelled(neighbor_table(sums, len(X), n_neighbors), scaling=scaling)


def choose_k(
    X: Any,
    y: Any = None,
    *,
    scaling: str = "raw",
    metric: str = "euclidean",
    groups: Any = None,
    max_accuracy_loss: float = Goals.accuracy,
    min_recall: float = Goals.recall,
    max_shrinkage: float = Goals.shrinkage,
    n_neighbors: int = 10,
    classifiers: Sequence[str] = tuple(NESTED),
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """The k of each goal and each classic rule, and what it costs: the columns of choices.csv.

    The accuracy goal follows whichever of `classifiers` does best with all components.
    """
    X = inputs.as_matrix(X, scaling, metric)
    y = None if y is None else inputs.as_labels(y, len(X))
    groups = None if groups is None else inputs.as_codes(groups, len(X), "groups")
    inputs.check_share("1 - max_accuracy_loss", 1 - max_accuracy_loss)
    inputs.check_share("min_recall", min_recall)
    inputs.check_share("max_shrinkage", max_shrinkage)
    for name in classifiers:
        inputs.check_choice("classifiers", name, (*NESTED, *REFITTED))
    goals = Goals(max_accuracy_loss, min_recall, max_shrinkage)
    seed, threads = inputs.as_seed(random_state), inputs.as_threads(n_jobs)
    space: dict[str, Any] = {"scaling": scaling, "metric": metric}
    shared = {**space, "exact": exact, "n_jobs": n_jobs, "random_state": seed}
    neighbors = neighbor_curve(X, n_neighbors=n_neighbors, **shared)[["k", "recall"]]
    curves = shrinkage_curve(X, y, **shared).merge(neighbors)
    splits = splits_of(assign_folds(len(X), y, groups, 5, 3, seed))
    with one_blas_thread():
        pca = fit_pca(X, scaling, metric, threads)
        accuracy = pd.DataFrame()
        if y is not None:
            scorer = Scorer(y, pca.rank, groups, exact, seed, threads)
            tallies = cross_validate(X, scorer, splits, {c: c for c in classifiers}, **space)
            accuracy = pd.concat(accuracy_table(t).assign(classifier=c) for c, t in tallies.items())
        ppca = compare_methods(
            X, pca.eigenvalues, None, splits, **space, seed=seed, threads=threads
        )[1]
        classic = classic_rules(X, pca, ppca["log_likelihood"].to_numpy(), seed, threads)
        by_goal = Chooser(
            X, y, groups, pca.rank, scaling, metric, goals, n_neighbors, classifiers, seed, threads
        ).choose()
    table = choice_table(by_goal, classic, curves, accuracy, goals.accuracy)
    return _labelled(table, scaling=scaling)


def _labelled(table: pd.DataFrame, **labels: str) -> pd.DataFrame:
    return table.assign(**labels)[[*labels, *table.columns]]

"""From a library call's arguments to an analysis. Everything is checked here, once."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from pcashrink import inputs
from pcashrink.arrays import Array
from pcashrink.certify.auto_scaling import choose_scaling
from pcashrink.config.catalog import CLASSIFIERS, REGRESSORS, Model
from pcashrink.config.settings import Goals, Metric, Scaling, Scoring, Settings
from pcashrink.core.analysis import Analysis, Folds
from pcashrink.core.dataset import Dataset
from pcashrink.core.folds import Split, given_splits
from pcashrink.errors import InputError, listing
from pcashrink.io.clean.copies import fold_groups
from pcashrink.io.matrix import numeric_matrix


class Splitter(Protocol):
    def split(
        self, X: Array, y: Array | None, groups: Array | None
    ) -> Iterable[tuple[Array, Array]]: ...


CrossValidator = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]] | None
RandomState = int | np.random.RandomState | None
ScalingChoice = Scaling | Literal["auto"]
Duplicates = Literal["auto", "together", "apart"]
ModelChoice: TypeAlias = str | BaseEstimator


@dataclass(frozen=True)
class Request:
    """The arguments that the library's functions share, as the caller gave them."""

    X: ArrayLike
    y: ArrayLike | None = None
    continuous: bool | None = None  # None leaves it to the values of y
    groups: ArrayLike | None = None
    duplicates: Duplicates = "apart"
    queries: ArrayLike | None = None
    cv: CrossValidator = None  # None stands for the workflow's folds
    scaling: ScalingChoice = "raw"
    metric: Metric = "euclidean"
    scoring: Scoring | None = None
    goals: Goals = field(default_factory=Goals)
    n_neighbors: int = Settings().neighbors
    exact: bool = False
    n_jobs: int | None = None
    random_state: RandomState = 0
    fewest_rows: int = 3

    def analysis(self) -> Analysis:
        """Call it under `one_blas_thread`."""
        settings = self._settings()
        data, scaling = self._data(settings.seed), self.scaling
        if scaling == "auto":
            scaling = choose_scaling(data.X, self.metric, get_args(Scaling))[0]
        folds = Folds(data, settings, () if self.cv is None else self._splits(data))
        return Analysis(data, settings, scaling, inputs.as_threads(self.n_jobs), folds=folds)

    def _settings(self) -> Settings:
        inputs.check_choice("scaling", self.scaling, (*get_args(Scaling), "auto"))
        inputs.check_choice("duplicates", self.duplicates, get_args(Duplicates))
        inputs.check_choice("scoring", self.scoring or "accuracy", get_args(Scoring))
        inputs.check_neighbors(self.n_neighbors)
        inputs.check_share("1 - max_accuracy_loss", 1 - self.goals.accuracy)
        inputs.check_share("min_recall", self.goals.recall)
        inputs.check_share("max_shrinkage", self.goals.shrinkage)
        return Settings.model_construct(
            neighbors=self.n_neighbors,
            metric=self.metric,
            goals=self.goals,
            scoring=self.scoring,
            exact=self.exact,
            seed=inputs.as_seed(self.random_state),
        )

    def _data(self, seed: int) -> Dataset:
        X = inputs.as_matrix(self.X, self.metric, fewest_rows=self.fewest_rows)
        y = classes = groups = None
        if self.y is not None:
            y = inputs.as_target(self.y, X, self.continuous)
            if y.dtype.kind != "f":
                classes = np.asarray(self.y).ravel()[np.unique(y, return_index=True)[1]]
                if inputs.has_fractions(classes):  # which scikit-learn's classifiers would refuse
                    classes = np.array([f"{code:02}: {each}" for code, each in enumerate(classes)])
        if self.groups is not None:
            groups = inputs.as_codes(self.groups, len(X), "groups")
            if groups.max() == 0:
                raise InputError("groups has one value, so no group can be held out; leave it out")
        if self.cv is None or _is_count(self.cv):  # a caller's own splits stand as they are
            groups = fold_groups(X, y, groups, self.duplicates, seed)
        return Dataset(
            X, y, groups, self._queries(X), classes=() if classes is None else list(classes)
        )

    def _queries(self, X: Array) -> Array | None:
        if self.queries is None:
            return None
        queries = numeric_matrix(self.queries)
        if len(queries) == 0 or queries.shape[1] != X.shape[1]:
            raise InputError(
                f"queries has shape {queries.shape}; give rows of {X.shape[1]} columns, as X has"
            )
        if not (finite := np.isfinite(queries)).all():
            row, column = np.argwhere(~finite)[0]
            raise InputError(
                f"queries holds NaN or infinity in row {row}, column {column}; remove it"
            )
        if self.metric == "cosine" and not (nonzero := queries.any(axis=1)).all():
            row = np.argmin(nonzero)
            raise InputError(f"row {row} of queries is all zeros, so it has no cosine; remove it")
        return queries

    def _splits(self, data: Dataset) -> list[Split]:
        cv, stratified, rows = self.cv, data.labels is not None, np.arange(len(data.X))
        try:
            if data.groups is not None and _is_count(cv):
                cv = (StratifiedGroupKFold if stratified else GroupKFold)(cv)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The least populated class")  # named below
                splitter = check_cv(cv, data.y, classifier=stratified)
                pairs = splitter.split(data.X, data.y, data.groups)
                splits = given_splits(((rows[a], rows[b]) for a, b in pairs), len(rows))
        except (ValueError, IndexError) as error:
            raise InputError(f"cv cannot split these rows: {error}") from None
        if not splits or not all(len(s.test) and len(s.train(len(rows))) for s in splits):
            raise InputError("cv gives no split, or one with an empty part; give it more rows")
        _warn_of_splits(splits, data)
        return splits


def listed(choices: ModelChoice | Sequence[ModelChoice]) -> list[ModelChoice]:
    """A lone name or estimator stands for a list of one."""
    return [choices] if isinstance(choices, str) or hasattr(choices, "fit") else list(choices)


def as_models(choices: Sequence[ModelChoice], continuous: bool) -> list[Model]:
    """Names and estimators as models. For a continuous target a classifier's name gives its kin."""
    models: dict[str, Model] = {}
    for choice in choices:
        if isinstance(choice, str):
            model = _named_model(choice, continuous)
        else:
            _check_estimator(choice, continuous)
            name = type(choice).__name__
            name += f"_{len(models) + 1}" if name in models else ""
            model = Model(name, name, colour="", source="", estimator=choice)
        models[model.name] = model
    if not models:
        raise InputError("classifiers is empty; give at least one name or estimator")
    return list(models.values())


def is_continuous(
    y: ArrayLike | None, scoring: Scoring | None, choices: Sequence[ModelChoice]
) -> bool | None:
    """What a score or a model of the caller's says about the target; None if nothing."""
    if scoring is not None:
        return scoring == "r2"
    estimators = [each for each in choices if isinstance(each, BaseEstimator)]
    if any(map(is_classifier, estimators)):
        return False
    names = {each for each in choices if isinstance(each, str)}
    regresses = any(map(is_regressor, estimators)) or names & (REGRESSORS.keys() - CLASSIFIERS)
    return True if regresses and inputs.has_fractions(np.asarray(y)) else None


def _named_model(name: str, continuous: bool) -> Model:
    inputs.check_choice(
        "model" if continuous else "classifier",
        name,
        CLASSIFIERS | (REGRESSORS if continuous else {}),
    )
    if not continuous:
        return CLASSIFIERS[name]
    return REGRESSORS.get(name) or REGRESSORS[CLASSIFIERS[name].regressor]


def _check_estimator(estimator: BaseEstimator, continuous: bool) -> None:
    name = getattr(estimator, "__name__", type(estimator).__name__)
    if isinstance(estimator, type) or not hasattr(estimator, "predict"):
        raise InputError(f"{name} is no estimator that predicts; pass one such as SVC()")
    tagged = hasattr(estimator, "__sklearn_tags__")
    if tagged and continuous and is_classifier(estimator):
        raise InputError(f"{name} is a classifier, but y is continuous; pass a regressor")
    if tagged and not continuous and is_regressor(estimator):
        raise InputError(
            f"{name} is a regressor, but y holds classes; pass a classifier or, to predict y as a "
            'number, use regression_curve or scoring="r2"'
        )


def _is_count(cv: CrossValidator) -> bool:
    return isinstance(cv, int | np.integer)


def _warn_of_splits(splits: Sequence[Split], data: Dataset) -> None:
    trains = [split.train(len(data.X)) for split in splits]
    if data.labels is not None and len(data.classes):
        counts = [np.bincount(data.labels[t], minlength=len(data.classes)) for t in trains]
        if len(absent := np.asarray(data.classes)[np.min(counts, axis=0) == 0]):
            warnings.warn(
                f"classes {listing(absent)} are absent from a training fold", stacklevel=5
            )
    if (groups := data.groups) is not None:
        parts = zip(trains, splits, strict=True)
        if any(np.isin(groups[split.test], groups[train]).any() for train, split in parts):
            warnings.warn(
                "cv puts rows of one group on both sides of a split, which flatters the score; "
                "pass a number of folds, or a splitter such as GroupKFold",
                stacklevel=5,
            )

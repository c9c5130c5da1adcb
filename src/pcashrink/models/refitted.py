"""Any scikit-learn estimator, fitted anew for each k."""

from collections.abc import Iterator
from pkgutil import resolve_name

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.preprocessing import StandardScaler

from pcashrink.arrays import Array, held
from pcashrink.config.catalog import Model
from pcashrink.errors import InputError
from pcashrink.models.fitted import Training
from pcashrink.parallel import ordered_map


def estimator_of(model: Model, seed: int, continuous: bool) -> BaseEstimator:
    if model.estimator is not None:
        return model.estimator
    estimator = resolve_name(model.source)(**model.options)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    if continuous:  # or a margin such as the SVM's would depend on the target's units
        return TransformedTargetRegressor(estimator, transformer=StandardScaler())
    return estimator


class Refitted:
    """`names` are the classes' labels, sorted, for an estimator that refers to them.

    `unfit` marks the ks below `baseline_k` at which it cannot be fitted, and predicts nothing real.
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        training: Training,
        ks: Array,
        baseline_k: int,
        names: Array | None,
    ) -> None:
        self.training, self.ks, self.names = training, ks.tolist(), names
        scores, y = held(training.scores(training.rows), training.threads), training.targets
        if names is not None:
            y = names[y]
            if (y == y[0]).all():  # most classifiers refuse a fold with one class
                estimator = DummyClassifier()

        def fit(k: int) -> BaseEstimator | None:
            try:
                return clone(estimator).fit(scores[:, :k], y)
            except (ValueError, IndexError) as error:
                if k < baseline_k:
                    return None
                name = type(estimator).__name__
                raise InputError(
                    f"{name} cannot be fitted to all {baseline_k} components: {error}"
                ) from error

        fits = list(ordered_map(fit, self.ks, training.threads))
        self.unfit = np.array([each is None for each in fits])
        stand_in = DummyRegressor() if names is None else DummyClassifier()
        self.fits = [stand_in.fit(scores, y) if each is None else each for each in fits]

    def predict(self, rows: Array) -> Array:
        predicted = np.column_stack(list(self._call(["predict"] * len(self.ks), rows)))
        return predicted if self.names is None else np.searchsorted(self.names, predicted)

    def evidence(self, rows: Array) -> Iterator[Array]:
        assert self.names is not None
        methods = [_evidence_method(each) for each in self.fits]
        present = np.searchsorted(self.names, self.fits[0].classes_)
        for values in self._call(methods, rows):
            evidence = np.zeros((len(rows), len(self.names)))
            evidence[:, present] = values if values.ndim == 2 else np.outer(values, [-1, 1])
            yield evidence

    def _call(self, methods: list[str], rows: Array) -> Iterator[Array]:
        scores = held(self.training.scores(rows), self.training.threads)

        def call(place: int) -> Array:
            method = getattr(self.fits[place], methods[place])
            return np.asarray(method(scores[:, : self.ks[place]]))

        return ordered_map(call, range(len(self.ks)), self.training.threads)


def _evidence_method(fitted: BaseEstimator) -> str:
    for method in "predict_proba", "decision_function":
        if hasattr(fitted, method):
            return method
    raise InputError(
        f"{type(fitted).__name__} has neither predict_proba nor decision_function, so it has no "
        "ROC AUC; choose another `scoring`"
    )

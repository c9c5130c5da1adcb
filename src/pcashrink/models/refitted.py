"""Any scikit-learn estimator, fitted anew for each k."""

from collections.abc import Iterator
from operator import methodcaller
from pkgutil import resolve_name

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectPercentile, VarianceThreshold, f_classif, f_regression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import get_tags

from pcashrink.arrays import Array, blocks
from pcashrink.blas import one_openmp_thread
from pcashrink.config.catalog import Model
from pcashrink.errors import InputError
from pcashrink.models.fitted import Training
from pcashrink.parallel import ordered_map

PREDICTED_AT_ONCE = 8_192  # rows. With a single k, the threads share these blocks


def estimator_of(model: Model, seed: int, continuous: bool) -> BaseEstimator:
    if model.estimator is not None:
        return model.estimator
    estimator = resolve_name(model.source)(**model.options)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    if continuous:  # or a margin such as the SVM's would depend on the target's units
        return TransformedTargetRegressor(estimator, transformer=StandardScaler())
    return estimator


def screened(estimator: BaseEstimator, share: float, continuous: bool) -> BaseEstimator:
    """On this share of the columns: those that say most of the target, each on its own."""
    selector = SelectPercentile(f_regression if continuous else f_classif, percentile=100 * share)
    return make_pipeline(VarianceThreshold(), selector, estimator)


def for_sparse_rows(
    model: Model, estimator: BaseEstimator, share: float, continuous: bool
) -> BaseEstimator:
    """One that takes none, and has a limit on its columns, gets those made dense."""
    if model.most_columns:
        dense = make_pipeline(FunctionTransformer(methodcaller("toarray")), estimator)
        return screened(dense, share, continuous)
    if model.estimator is not None and not get_tags(estimator).input_tags.sparse:
        raise InputError(
            f"{model.label} takes no sparse rows, so it has no score on your own columns to "
            "certify a k against; pass an estimator that does"
        )
    return estimator


class Refitted:
    """`names` are the classes' labels, sorted, for an estimator that refers to them.

    `unfit` marks the ks at which it cannot be fitted, and predicts nothing real. It must be fitted
    to all the components that are `listed`.
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        training: Training,
        ks: Array,
        listed: int,
        names: Array | None,
    ) -> None:
        scores, y = training.matrix(training.rows), training.targets
        self.training, self.names = training, names
        self.ks = [scores.shape[1]] if training.on_columns else ks.tolist()
        if names is not None:
            y = names[y]
            if (y == y[0]).all():  # most classifiers refuse a fold with one class
                estimator = DummyClassifier()

        def fit(k: int) -> BaseEstimator | None:
            try:
                with one_openmp_thread():
                    return clone(estimator).fit(scores[:, :k], y)
            except (ValueError, IndexError) as error:
                if k < listed or training.on_columns:
                    return None
                name = type(estimator).__name__
                raise InputError(
                    f"{name} cannot be fitted to all {listed} components: {error}"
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
        for method, values in zip(methods, self._call(methods, rows), strict=True):
            evidence = np.zeros((len(self.names), len(rows)))
            if method == "predict":
                evidence[:] = values == self.names[:, None]
            else:
                evidence[present] = values.T if values.ndim == 2 else np.outer([-1, 1], values)
            yield evidence

    def _call(self, methods: list[str], rows: Array) -> Iterator[Array]:
        scores = self.training.matrix(rows)

        def at_k(place: int) -> Array:
            method, columns = getattr(self.fits[place], methods[place]), scores[:, : self.ks[place]]

            def of_block(block: slice) -> Array:
                with one_openmp_thread():
                    return np.asarray(method(columns[block]))

            parts = blocks(len(rows), PREDICTED_AT_ONCE)
            return np.concatenate(list(ordered_map(of_block, parts, self.training.threads)))

        return ordered_map(at_k, range(len(self.ks)), self.training.threads)


def ranks_rows(estimator: object) -> bool:
    return _evidence_method(estimator) != "predict"


def _evidence_method(estimator: object) -> str:
    ranking = (name for name in ("predict_proba", "decision_function") if hasattr(estimator, name))
    return next(ranking, "predict")

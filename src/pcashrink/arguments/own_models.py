"""A caller's models: names, and scikit-learn estimators. That library loads only for the second."""

from collections.abc import Sequence
from typing import Any

from pcashrink.config.catalog import CLASSIFIERS, REGRESSORS, Model, models_for
from pcashrink.errors import InputError, listing

ModelChoice = Any  # a name or an estimator


def listed(choices: ModelChoice | Sequence[ModelChoice]) -> list[ModelChoice]:
    """A lone name or estimator stands for a list of one."""
    return [choices] if isinstance(choices, str) or hasattr(choices, "fit") else list(choices)


def as_models(choices: Sequence[ModelChoice], continuous: bool) -> list[Model]:
    models: dict[str, Model] = {}
    for choice in choices:
        if isinstance(choice, str):
            model = _named_model(choice, continuous)
        else:
            _check_estimator(choice, continuous)
            name = type(choice).__name__
            name += f"_{len(models) + 1}" if name in models else ""
            model = Model(name, name, colour="", source="", estimator=choice, feels_rotation=True)
        models[model.name] = model
    return list(models.values())


def kind_of(choice: ModelChoice) -> str | None:
    """ "classifier" or "regressor", if the model can only be the one."""
    if isinstance(choice, str):
        return "regressor" if choice in REGRESSORS.keys() - CLASSIFIERS else None
    if isinstance(choice, type) or not hasattr(choice, "__sklearn_tags__"):
        return None
    from sklearn.utils import get_tags

    kind: str | None = get_tags(choice).estimator_type
    return kind


def _named_model(name: str, continuous: bool) -> Model:
    known = CLASSIFIERS | REGRESSORS if continuous else CLASSIFIERS
    if name not in known:
        role = "model" if continuous else "classifier"
        raise InputError(f"{role}={name!r} is not one of {listing(known)}")
    return models_for([name], continuous)[0] if name in CLASSIFIERS else REGRESSORS[name]


def _check_estimator(estimator: object, continuous: bool) -> None:
    name = getattr(estimator, "__name__", type(estimator).__name__)
    if isinstance(estimator, type) or not hasattr(estimator, "predict"):
        raise InputError(f"{name} is no estimator that predicts; pass one such as SVC()")
    if continuous and kind_of(estimator) == "classifier":
        raise InputError(f"{name} is a classifier, but y is continuous; pass a regressor")
    if not continuous and kind_of(estimator) == "regressor":
        raise InputError(
            f"{name} is a regressor, but y holds classes; pass a classifier or, to predict y as a "
            'number, use regression_curve, scoring="r2" or, in analyze, target_is="continuous"'
        )

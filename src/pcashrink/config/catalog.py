"""Every model that a config may name, each declared once. Importing this loads no library."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Model:
    """`source` names a scikit-learn estimator or, if `nested`, a function that serves every k."""

    name: str
    label: str
    colour: str
    source: str
    options: Mapping[str, object] = field(default_factory=dict)
    nested: bool = False
    quadratic: bool = False  # beyond the work limit, it predicts a sample of the rows
    most_rows: int | None = None  # that it is trained on, unless `exact`
    regressor: str = "linear"  # what stands in for a classifier when the target is continuous
    estimator: object = None  # a user's own, in place of `source`


def _by_name(*models: Model) -> dict[str, Model]:
    return {model.name: model for model in models}


CLASSIFIERS = _by_name(
    Model(
        name="knn",
        label="5-NN",
        colour="#009E73",
        source="pcashrink.models.neighbors:Vote",
        nested=True,
        quadratic=True,
        regressor="knn",
    ),
    Model("lda", "LDA", "#CC79A7", "pcashrink.models.gaussian:lda", nested=True),
    Model(
        name="naive_bayes",
        label="Naive Bayes",
        colour="#E69F00",
        source="pcashrink.models.gaussian:naive_bayes",
        nested=True,
    ),
    Model(
        name="logistic",
        label="Logistic regression",
        colour="#56B4E9",
        source="sklearn.linear_model:LogisticRegression",
        options={"max_iter": 1000},
    ),
    Model(
        name="svm",
        label="SVM",
        colour="#000000",
        source="sklearn.svm:SVC",
        quadratic=True,
        most_rows=10_000,
        regressor="svm",
    ),
    Model(
        name="random_forest",
        label="Random forest",
        colour="#999933",
        source="sklearn.ensemble:RandomForestClassifier",
        regressor="random_forest",
    ),
)

REGRESSORS = _by_name(
    Model(
        name="linear",
        label="Linear regression",
        colour="#CC79A7",
        source="pcashrink.models.linear:least_squares",
        nested=True,
    ),
    Model(
        name="knn",
        label="5-NN",
        colour="#009E73",
        source="pcashrink.models.neighbors:Average",
        nested=True,
        quadratic=True,
    ),
    Model("svm", "SVM", "#000000", "sklearn.svm:SVR", quadratic=True, most_rows=10_000),
    Model("random_forest", "Random forest", "#999933", "sklearn.ensemble:RandomForestRegressor"),
)

MODELS = REGRESSORS | CLASSIFIERS


def models_for(classifiers: Iterable[str], continuous: bool) -> list[Model]:
    """The classifiers of these names or, for a continuous target, their kin."""
    if not continuous:
        return [CLASSIFIERS[name] for name in classifiers]
    kin = dict.fromkeys(CLASSIFIERS[name].regressor for name in classifiers)
    return [REGRESSORS[name] for name in kin]

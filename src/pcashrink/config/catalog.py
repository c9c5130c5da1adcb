"""Every model that a config may name, each declared once. Importing this loads no library."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Model:
    """`source` names a scikit-learn estimator or, if `nested`, a function that serves every k."""

    name: str
    label: str
    colour: str
    source: str
    options: Mapping[str, object] = field(default_factory=dict)
    nested: bool = False
    on_sparse: str = ""  # for a nested model, its function for sparse columns without PCA
    quadratic: bool = False  # beyond the work limit, it predicts a sample of the rows
    most_rows: int | None = None  # that it is trained on, unless `exact`
    most_columns: int | None = None  # of the user's own that it is given, unless `exact`
    regressor: str = "linear"  # what stands in for a classifier when the target is continuous
    estimator: object = None  # a user's own, in place of `source`
    feels_rotation: bool = False  # so all components need not do as well as the columns
    on_columns: bool = False
    in_words: str = ""  # for a reader who does not know the label

    @property
    def without_pca(self) -> "Model":
        """The same model on the user's own columns."""
        return replace(self, name=f"{self.name} on the columns", on_columns=True)


# Least squares has no answer on more columns than rows, or a poor one.
RIDGE = "pcashrink.models.sparse:ridge"
# Its early stopping would split the rows at random, and so would leak in a series.
QUICK_BOOSTING = {
    "max_iter": 30,
    "learning_rate": 0.2,
    "max_leaf_nodes": 16,
    "max_bins": 64,
    "l2_regularization": 1.0,
    "early_stopping": False,
}


def _by_name(*models: Model) -> dict[str, Model]:
    return {model.name: model for model in models}


CLASSIFIERS = _by_name(
    Model(
        name="knn",
        label="5-NN",
        in_words="a nearest-neighbour model (5-NN)",
        colour="#009E73",
        source="pcashrink.models.neighbors:Vote",
        on_sparse="pcashrink.models.neighbors:Vote",
        nested=True,
        quadratic=True,
        regressor="knn",
    ),
    Model(
        name="lda",
        label="LDA",
        in_words="a linear classifier (LDA)",
        colour="#CC79A7",
        source="pcashrink.models.gaussian:lda",
        on_sparse=RIDGE,
        nested=True,
    ),
    Model(
        name="naive_bayes",
        label="Naive Bayes",
        in_words="a naive Bayes classifier",
        colour="#E69F00",
        source="pcashrink.models.gaussian:naive_bayes",
        on_sparse="pcashrink.models.sparse:naive_bayes",
        nested=True,
        feels_rotation=True,
    ),
    Model(
        name="logistic",
        label="Logistic regression",
        in_words="a logistic regression",
        colour="#56B4E9",
        source="sklearn.linear_model:LogisticRegression",
        options={"max_iter": 1000},
    ),
    Model(
        name="svm",
        label="SVM",
        in_words="a support vector machine (SVM)",
        colour="#000000",
        source="sklearn.svm:SVC",
        quadratic=True,
        most_rows=10_000,
        regressor="svm",
    ),
    Model(
        name="random_forest",
        label="Random forest",
        in_words="a random forest",
        colour="#999933",
        source="sklearn.ensemble:RandomForestClassifier",
        regressor="random_forest",
        feels_rotation=True,
    ),
    Model(
        name="boosted_trees",
        label="Boosting",
        in_words="a model of boosted trees",
        colour="#882255",
        source="sklearn.ensemble:HistGradientBoostingClassifier",
        options=QUICK_BOOSTING,
        most_rows=10_000,
        most_columns=1_000,
        regressor="boosted_trees",
        feels_rotation=True,
    ),
)

REGRESSORS = _by_name(
    Model(
        name="linear",
        label="Linear regression",
        in_words="a linear regression",
        colour="#CC79A7",
        source="pcashrink.models.linear:least_squares",
        on_sparse=RIDGE,
        nested=True,
    ),
    Model(
        name="knn",
        label="5-NN",
        in_words="a nearest-neighbour model (5-NN)",
        colour="#009E73",
        source="pcashrink.models.neighbors:Average",
        on_sparse="pcashrink.models.neighbors:Average",
        nested=True,
        quadratic=True,
    ),
    replace(CLASSIFIERS["svm"], source="sklearn.svm:SVR"),
    replace(CLASSIFIERS["random_forest"], source="sklearn.ensemble:RandomForestRegressor"),
    replace(CLASSIFIERS["boosted_trees"], source="sklearn.ensemble:HistGradientBoostingRegressor"),
)

MODELS = REGRESSORS | CLASSIFIERS


def models_for(classifiers: Iterable[str], continuous: bool) -> list[Model]:
    """The classifiers of these names or, for a continuous target, their kin."""
    if not continuous:
        return [CLASSIFIERS[name] for name in classifiers]
    kin = dict.fromkeys(CLASSIFIERS[name].regressor for name in classifiers)
    return [REGRESSORS[name] for name in kin]

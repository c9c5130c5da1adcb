"""The keys that decide what is measured. A study sets them, and a dataset may override any."""

from typing import Annotated, Literal

from pydantic import Field

from pcashrink.config.catalog import CLASSIFIERS
from pcashrink.config.engines import Engine, Precision
from pcashrink.config.keys import Choices, Integer, Keys, Number, key

Scaling = Literal["raw", "standardized"]
Metric = Literal["euclidean", "cosine", "dot"]
Aim = Literal["accuracy", "recall", "shrinkage", "signal"]
Order = Literal["auto", "time", "none"]
Scoring = Literal["accuracy", "balanced_accuracy", "roc_auc", "r2"]

MOST_NEIGHBORS = 1_000  # the kernels keep each list sorted by insertion
LONGEST_SHORTLIST = 10_000


class CrossValidation(Keys):
    folds: Annotated[Integer, Field(ge=2, le=1_000)] = key(5, "Folds in each repeat.")
    repeats: Annotated[Integer, Field(ge=1, le=100)] = key(3, "Repeats, each shuffled anew.")


class Goals(Keys):
    accuracy: Annotated[Number, Field(ge=0, lt=1)] = key(
        0.01, "The score that may be lost, as a share: 0.01 is one point of accuracy, or of R²."
    )
    recall: Annotated[Number, Field(gt=0, le=1)] = key(
        0.9, "The share of neighbours that must survive, on average over rows or queries."
    )
    shrinkage: Annotated[Number, Field(gt=0, le=1)] = key(
        0.05, "95% of pairs must shrink by less than this share."
    )

    def tolerance(self, aim: Aim) -> float:
        """The loss that a goal allows."""
        return 1 - self.recall if aim == "recall" else float(getattr(self, aim))


class Settings(Keys):
    scalings: Choices[Scaling] = key(
        ("raw", "standardized"),
        "Which PCA to run. `raw` only centres, as the paper does; `standardized` also divides "
        "each column by its standard deviation.",
    )
    max_k: Annotated[Integer, Field(ge=1)] | None = key(
        None,
        "The most components to list. Every cost is still measured against the whole rows. By "
        "default 100 for cells and for sparse data of over 512 columns, and otherwise all.",
    )
    classifiers: Choices[Literal[*CLASSIFIERS]] = key(  # type: ignore[valid-type]
        ("knn", "lda", "naive_bayes"),
        "`knn`, `lda` and `naive_bayes` are scored at every k. `logistic`, `svm`, "
        "`random_forest` and `boosted_trees` are refitted on a grid of k, and are much slower. For "
        "a continuous target, each gives way to its kin among the regressors.",
    )
    cv: CrossValidation = key(CrossValidation.model_construct(), "Stratified cross-validation.")
    order: Order = key(
        "auto",
        "Whether the rows are a series in `time`, whose folds are stretches of it, or in `none`. "
        "`auto` looks at a column of dates, and at the rows themselves.",
    )
    neighbors: Annotated[Integer, Field(ge=1, le=MOST_NEIGHBORS)] = key(
        10, "The size of a neighbourhood for recall, trustworthiness and continuity."
    )
    metric: Metric = key(
        "euclidean",
        "How neighbours are searched: `euclidean`, `cosine` or `dot`. It also decides the "
        "projection.",
    )
    engine: Engine | None = key(
        None,
        "Where the vectors will be stored: `faiss`, `qdrant` or `pgvector`. By default `faiss` for "
        "a collection of vectors, while a table gets no index.",
    )
    precisions: Choices[Precision] | None = key(
        None, "Those that the cheapest index may have. By default all that the engine has."
    )
    shortlist: Annotated[Integer, Field(ge=0, le=LONGEST_SHORTLIST)] | None = key(
        None,
        "How many results of an index are ranked again by the full vectors. 0 is none, and the "
        "default is four times `neighbors`.",
    )
    goals: Goals = key(Goals.model_construct(), "Thresholds for the choice of k.")
    aim: Aim | None = key(
        None,
        "What the answer serves: the goal `accuracy`, `recall` or `shrinkage`, or `signal`, the k "
        "at which neighbours best predict held-out data. By default `signal` for cells; `recall` "
        "under `cosine` or `dot`, with `queries` or with no target; and otherwise `accuracy`.",
    )
    scoring: Scoring | None = key(
        None,
        "What the `accuracy` goal measures: `accuracy`, `balanced_accuracy` or `roc_auc`. By "
        "default `roc_auc` where a class is rare, and otherwise `accuracy`. A continuous target "
        "always gets `r2`.",
    )
    exact: bool = key(False, "Visit every pair and score every row, even beyond the work limit.")
    shards: Annotated[Integer, Field(ge=1, le=10_000)] = key(
        1,
        "Split shrinkage, neighbours, search and cross-validation into this many jobs each. The "
        "result is the same.",
    )
    seed: Annotated[Integer, Field(ge=0, lt=2**32)] = key(
        0, "Seeds the folds, every sample and the controls."
    )

"""`analyze` under scikit-learn's names and conventions, for the curves and for `BudgetPCA`."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from pcashrink.api import analyze
from pcashrink.arguments.clean_arrays import as_dataset
from pcashrink.arguments.own_splits import CrossValidator, is_count
from pcashrink.config.reading import Duplicates
from pcashrink.config.resolve import RefusedValue
from pcashrink.config.settings import Metric, Order, Scaling
from pcashrink.errors import InputError, listing
from pcashrink.steps.outputs import Scaled

RandomState = int | np.random.RandomState | None
ScalingChoice = Scaling | Literal["auto"]
SCALINGS = {"auto": get_args(Scaling), **{name: (name,) for name in get_args(Scaling)}}
ARGUMENT_OF = {
    "goals.accuracy": "max_accuracy_loss",
    "goals.recall": "min_recall",
    "goals.shrinkage": "max_shrinkage",
    "neighbors": "n_neighbors",
    "seed": "random_state",
}


def analyze_arrays(
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    scaling: ScalingChoice,
    metric: Metric,
    n_jobs: int | None,
    random_state: RandomState,
    continuous: bool | None = None,
    groups: ArrayLike | None = None,
    duplicates: Duplicates = "apart",
    order: Order = "none",
    queries: ArrayLike | None = None,
    cv: CrossValidator = None,
    fewest_rows: int = 3,
    **keys: Any,
) -> Scaled:
    """The outputs under the one scaling that is asked for, or that "auto" picks."""
    if scaling not in SCALINGS:
        raise InputError(f"scaling={scaling!r} is not one of {listing(SCALINGS)}")
    dataset = as_dataset(
        X,
        y,
        metric=metric,
        continuous=continuous,
        groups=groups,
        queries=queries,
        fewest_rows=fewest_rows,
    )
    keys |= {"scalings": SCALINGS[scaling], "seed": _seed(random_state)}
    keys["duplicates"] = duplicates if cv is None or is_count(cv) else "apart"  # own splits stand
    try:
        result = analyze(dataset, metric=metric, order=order, cv=cv, n_jobs=n_jobs, **keys)
    except RefusedValue as refusal:
        argument = ARGUMENT_OF.get(refusal.key, refusal.key)
        raise InputError(f"{argument}={refusal.value!r} is refused: {refusal.cause}") from None
    return result.outputs.answered


def default_scaling(scaling: ScalingChoice | None, y: object) -> ScalingChoice:
    return scaling or ("raw" if y is None else "auto")


def _seed(random_state: RandomState) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int((random_state or np.random).randint(2**31))

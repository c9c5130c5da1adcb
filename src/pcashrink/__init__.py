"""Measure what PCA costs, for every number of components."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pcashrink.api import analyze
    from pcashrink.curves import (
        accuracy_curve,
        choose_k,
        neighbor_curve,
        regression_curve,
        shrinkage_curve,
    )
    from pcashrink.errors import InputError
    from pcashrink.estimator import BudgetPCA
    from pcashrink.result import Result
    from pcashrink.transform.projection import Projection, load_projection

__all__ = [
    "BudgetPCA",
    "InputError",
    "Projection",
    "Result",
    "accuracy_curve",
    "analyze",
    "choose_k",
    "load_projection",
    "neighbor_curve",
    "regression_curve",
    "shrinkage_curve",
]

_HOMES = {
    "BudgetPCA": "estimator",
    "InputError": "errors",
    "Projection": "transform.projection",
    "Result": "result",
    "analyze": "api",
    "load_projection": "transform.projection",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that a step pays only for the libraries that it needs.
    if name not in __all__:
        raise AttributeError(f"module 'pcashrink' has no attribute {name!r}")
    return getattr(import_module(f"pcashrink.{_HOMES.get(name, 'curves')}"), name)

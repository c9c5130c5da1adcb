"""Measure what PCA costs, for every number of components."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pcashrink.api import (
        accuracy_curve,
        choose_k,
        neighbor_curve,
        regression_curve,
        shrinkage_curve,
    )
    from pcashrink.errors import InputError
    from pcashrink.estimator import BudgetPCA

__all__ = [
    "BudgetPCA",
    "InputError",
    "accuracy_curve",
    "choose_k",
    "neighbor_curve",
    "regression_curve",
    "shrinkage_curve",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a step pays only for the libraries that it needs.
    if name not in __all__:
        raise AttributeError(f"module 'pcashrink' has no attribute {name!r}")
    module = {"BudgetPCA": "estimator", "InputError": "errors"}.get(name, "api")
    return getattr(import_module(f"pcashrink.{module}"), name)

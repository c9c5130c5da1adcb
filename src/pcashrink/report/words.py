"""How names and numbers read, in figures, on pages and on the terminal."""

from collections.abc import Mapping
from math import floor, isnan, log10
from typing import Any, get_args

from pcashrink.config.catalog import MODELS
from pcashrink.config.engines import ENGINE_NAMES, Precision
from pcashrink.config.scores import SCORES

LABELS = {
    "pca": "PCA",
    "whitened": "Whitened PCA",
    "random": "Random projection",
    "variance_90": "90% of variance",
    "variance_95": "95% of variance",
    "variance_99": "99% of variance",
    "fixed_30": "A fixed 30",
    "gavish_donoho": "Gavish–Donoho",
    "ppca_likelihood": "PPCA likelihood",
    "relative_error": "Error (variance lost)",
    "mean_relative_shrinkage": "Relative shrinkage",
    "eigendecomposition_equals_svd": "Eigendecomposition equals SVD",
    "r2": "R²",
    "roc_auc": "ROC AUC",
    **{name: name for name in get_args(Precision)},
    "pq": "PQ",
    "rabitq": "RaBitQ",
    **ENGINE_NAMES,
} | {name: model.label for name, model in MODELS.items()}


def label(name: str) -> str:
    return LABELS.get(name) or name[:1].upper() + name[1:].replace("_", " ")


def phrase(name: str) -> str:
    """The label as it reads inside a sentence."""
    return SCORES.get(name) or label(name).lower()


def number(value: float | None, form: str = ".3f") -> str:
    """A dash where there is no value, and a true minus sign, but none before zero."""
    if value is None or isnan(value):
        return "–"
    return format(float(value), "z" + form).replace("-", "−")


def percent(value: float | None) -> str:
    return number(value, ".1%")


def share(value: float) -> str:
    """A percentage that does not round to nothing, or to everything."""
    if 0 < value < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if 0.9995 <= value < 1 - 1e-12 else percent(value)


def value_in_units(value: float, digits: int = 4) -> str:
    """A number of any size, such as a value of the user's data."""
    return number(value, ",.0f" if 10 ** (digits - 1) <= abs(value) < 1e12 else f".{digits}g")


def told_apart(value: float, other: float) -> tuple[str, str]:
    """Both, with the digits that it takes to show how they differ."""
    size, difference = max(abs(value), abs(other)), abs(value - other)
    if difference == 0:
        return value_in_units(value), value_in_units(other)
    digits = min(9, 3 + max(0, int(log10(size / difference))))
    rounded = round(other, max(0, digits - 1 - floor(log10(size))))  # 0.0007 beside 1 is 0
    return value_in_units(value, max(4, digits)), value_in_units(rounded, digits)


def points(share: float | None) -> str:
    """A difference of two shares, in percentage points."""
    return number(None if share is None else 100 * share, ".1f")


def scores_file(description: Mapping[str, Any]) -> str:
    """What a suggested `pcashrink transform` writes."""
    return "reduced.h5ad" if description["cells"] else "scores.csv"

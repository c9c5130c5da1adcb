"""How names and numbers read, in figures, on pages and on the terminal."""

from collections.abc import Mapping
from math import isnan
from typing import Any, get_args

from pcashrink.config.catalog import MODELS
from pcashrink.config.engines import ENGINE_NAMES, Precision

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
    return LABELS[name] if name in ("r2", "roc_auc") else label(name).lower()


def number(value: float | None, form: str = ".3f") -> str:
    """A dash where there is no value, and a true minus sign, but none before zero."""
    if value is None or isnan(value):
        return "–"
    return format(float(value), "z" + form).replace("-", "−")


def percent(value: float | None) -> str:
    return number(value, ".1%")


def share(value: float) -> str:
    """A percentage that does not round to nothing."""
    return "under 0.1%" if value < 0.001 else percent(value)


def points(share: float | None) -> str:
    """A difference of two shares, in percentage points."""
    return number(None if share is None else 100 * share, ".1f")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def scores_file(description: Mapping[str, Any]) -> str:
    """What a suggested `pcashrink transform` writes."""
    return "reduced.h5ad" if description["cells"] else "scores.csv"

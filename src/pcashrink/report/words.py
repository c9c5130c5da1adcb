"""How names and numbers read, in figures, on pages and on the terminal."""

from math import isnan

LABELS = {
    "knn": "5-NN",
    "lda": "LDA",
    "naive_bayes": "Naive Bayes",
    "logistic": "Logistic regression",
    "svm": "SVM",
    "pca": "PCA",
    "whitened": "Whitened PCA",
    "fisher": "Fisher",
    "random": "Random projection",
    "variance_90": "90% of variance",
    "variance_95": "95% of variance",
    "variance_99": "99% of variance",
    "gavish_donoho": "Gavish–Donoho",
    "ppca_likelihood": "PPCA likelihood",
    "relative_error": "Share of variance lost",
    "eigendecomposition_equals_svd": "Eigendecomposition equals SVD",
}


def label(name: str) -> str:
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def number(value: float | None, form: str = ".3f") -> str:
    """A dash where there is no value, and a true minus sign, but none before zero."""
    if value is None or isnan(value):
        return "–"
    return format(float(value), "z" + form).replace("-", "−")


def percent(value: float | None) -> str:
    return number(value, ".1%")

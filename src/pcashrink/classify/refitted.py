"""Any scikit-learn classifier, fitted anew for each k of a grid."""

from typing import Any

import numpy as np

from pcashrink.arrays import Array
from pcashrink.parallel import ordered_map

REFITTED = ("logistic", "svm", "random_forest")
SVM_TRAINING_ROWS = 10_000  # its fit is at least quadratic, and is repeated for each k


def make_estimator(name: str, seed: int) -> Any:
    # Imported here because scikit-learn takes longer to load than a small dataset takes to run.
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC

    return {
        "logistic": LogisticRegression(max_iter=1000),
        "svm": SVC(),
        "random_forest": RandomForestClassifier(random_state=seed),
    }[name]


def refit(estimator: Any, train: Array, y: Array, test: Array, ks: Array, threads: int) -> Array:
    """Predictions, held-out rows x ks."""
    from sklearn.base import clone

    if (y == y[0]).all():  # most estimators refuse a fold with one class
        return np.full((len(test), len(ks)), y[0])

    def predict(k: int) -> Array:
        return np.asarray(clone(estimator).fit(train[:, :k], y).predict(test[:, :k]))

    return np.column_stack(list(ordered_map(predict, ks.tolist(), threads)))

"""Datasets that need no file: the controls, and scikit-learn's copies of five classic ones."""

import numpy as np
import pandas as pd

from pcashrink.io.table import Table, column_names

CONTROL_ROWS = 600
LOW_RANK_FACTORS = 3
KNOWN_ANSWERS = {
    "isotropic": "Gaussian noise with random labels. Error tracks shrinkage with no structure "
    "at all, and accuracy stays at chance.",
    "low_rank": f"{LOW_RANK_FACTORS} strong factors that carry the class, plus noise. The rules "
    f"for k should find {LOW_RANK_FACTORS}.",
    "hidden_signal": "The class lies in the direction of least variance. 99% of the variance "
    "keeps only chance accuracy.",
}
UCI = "UCI Machine Learning Repository"
BUNDLED = {
    "iris": ("Iris", ["R. A. Fisher"], UCI, "10.24432/C56C76"),
    "wine": ("Wine", ["Stefan Aeberhard", "M. Forina"], UCI, "10.24432/C5PC7J"),
    "breast_cancer": (
        "Breast Cancer Wisconsin (Diagnostic)",
        ["William Wolberg", "Olvi Mangasarian", "Nick Street", "W. Street"],
        UCI,
        "10.24432/C5DW2B",
    ),
    "digits": (
        "Optical Recognition of Handwritten Digits",
        ["E. Alpaydin", "C. Kaynak"],
        UCI,
        "10.24432/C50P49",
    ),
    "diabetes": (
        "The diabetes data of Least Angle Regression",
        ["Bradley Efron", "Trevor Hastie", "Iain Johnstone", "Robert Tibshirani"],
        "The Annals of Statistics",
        "10.1214/009053604000000067",
    ),
}


def bundled(name: str) -> tuple[Table, pd.Series, dict[str, object]]:
    """The table, its labels and its source."""
    from sklearn import datasets

    if name == "diabetes":
        data = datasets.load_diabetes(scaled=False)  # in its own units, or `raw` would not be raw
        labels = pd.Series(data.target, name="progression")
    else:
        data = getattr(datasets, f"load_{name}")()
        labels = pd.Series(data.target_names[data.target], name="class")
    frame = pd.DataFrame(data.data, columns=column_names(data.feature_names))
    title, creators, publisher, doi = BUNDLED[name]
    source: dict[str, object] = {
        "kind": "bundled",
        "title": title,
        "creators": creators,
        "publisher": publisher,
        "doi": doi,
    }
    return Table(frame, features_only=True), labels, source


def control(name: str, seed: int) -> tuple[Table, pd.Series, dict[str, object]]:
    """The table, its labels and its source."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(CONTROL_ROWS) % (3 if name == "low_rank" else 2)
    X = rng.normal(size=(CONTROL_ROWS, 20))
    if name == "low_rank":
        factors = rng.normal(size=(CONTROL_ROWS, LOW_RANK_FACTORS)) + 3 * np.eye(3)[y]
        # Uncorrelated factors and loadings of one size leave the noise white when standardized.
        factors = np.linalg.qr(factors - factors.mean(axis=0)).Q * np.sqrt(CONTROL_ROWS)
        X += 2 * factors @ rng.choice([-1, 1], size=(LOW_RANK_FACTORS, 20))
    elif name == "hidden_signal":
        X = X[:, :8] * np.append(np.linspace(3, 2, 7), 0.02)
        X[:, -1] += 0.3 * y
        # Every column mixes every direction equally, so standardizing does not uncover the class.
        pair = np.array([[1, 1], [1, -1]])
        X = X @ np.kron(pair, np.kron(pair, pair)) / np.sqrt(8)
    frame = pd.DataFrame(X, columns=column_names([""] * X.shape[1]))
    source: dict[str, object] = {
        "kind": "control",
        "title": name,
        "known_answer": KNOWN_ANSWERS[name],
    }
    labels = pd.Series(np.array(["a", "b", "c"])[y], name="class")
    return Table(frame, features_only=True), labels, source

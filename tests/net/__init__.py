"""Small studies of invented data, and the results that they must go on giving."""

import numpy as np
import pandas as pd
from support import blob_frame, blobs, rng

TABLES = [
    *("spectrum", "shrinkage", "neighbors", "folds", "accuracy", "methods", "ppca", "choices"),
    *("collisions", "loadings", "column_correlations", "correlations"),
    *("regression", "search", "theorems"),
]


def datasets(folder):
    """Writes their files, and returns their entries."""
    blob_frame(rows=400, columns=5).to_csv(folder / "plain.csv", index=False)
    visits = blob_frame(rows=90, columns=4).assign(who=np.arange(90) // 3)
    visits.iloc[::7, 1] = np.nan
    visits.to_csv(folder / "visits.csv", index=False)
    amounts = blob_frame(rows=150, columns=5, seed=3).rename(columns={"kind": "site"})
    amounts["amount"] = amounts["x0"] - amounts["x3"] + rng(4).normal(size=150).round(3)
    amounts.to_csv(folder / "amounts.csv", index=False)
    vectors = rng(5).normal(size=(260, 12)) * 0.6 ** np.arange(12) + 0.2
    np.savez(folder / "vectors.npz", documents=vectors[:200], queries=vectors[200:])
    X, y = blobs(300, 5, seed=1)
    arrays = {
        "skewed": (X * 10.0 ** np.arange(-4, 6, 2) + 1e3, y),
        "collinear": (np.c_[X, X[:, 0] - X[:, 1], np.ones(300)], y),
        "wide": (rng(2).normal(size=(15, 40)) + y[:15, None] % 2, y[:15] % 2),
        "dot": (X[:80] + 1, y[:80]),
    }
    for name, (rows, labels) in arrays.items():
        np.save(folder / f"{name}.npy", rows)
        pd.Series(labels).to_csv(folder / f"{name}.txt", index=False, header=False)
    files = {name: {"path": f"{name}.npy", "labels": f"{name}.txt"} for name in arrays}
    return [
        {"name": "plain", "path": "plain.csv", "target": "kind"},
        {
            "name": "visits",
            "path": "visits.csv",
            "target": "kind",
            "groups": "who",
            "missing": "median",
        },
        {"name": "skewed", **files["skewed"]},
        {"name": "collinear", **files["collinear"], "scalings": ["standardized"]},
        {"name": "wide", **files["wide"]},
        {"name": "dot", **files["dot"], "metric": "dot"},
        {
            "name": "amounts",
            "path": "amounts.csv",
            "target": "amount",
            "classifiers": ["lda", "svm"],
            "goals": {"accuracy": 0.05},
        },
        {
            "name": "vectors",
            "path": "vectors.npz",
            "vectors": "documents",
            "query_vectors": "queries",
            "metric": "cosine",
            "scalings": ["raw"],
        },
    ]

"""Small studies of invented data, and the tables that version 0.1.0 wrote for them."""

import numpy as np
import pandas as pd
from support import blob_frame, blobs, rng

TABLES = [
    *("spectrum", "shrinkage", "neighbors", "folds", "accuracy", "methods", "ppca", "choices"),
    *("collisions", "loadings", "column_correlations", "correlations"),
]


def datasets(folder):
    """Writes their files, and returns their entries."""
    blob_frame(rows=400, columns=5).to_csv(folder / "plain.csv", index=False)
    visits = blob_frame(rows=90, columns=4).assign(who=np.arange(90) // 3)
    visits.iloc[::7, 1] = np.nan
    visits.to_csv(folder / "visits.csv", index=False)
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
    ]

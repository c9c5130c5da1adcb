"""One cell of the grid, in a folder that holds its data. It prints the seconds that it took.

It runs in a process of its own, on whichever revision of pcashrink is on the path.
"""

import sys
import time
from pathlib import Path

import numpy as np
import scipy.sparse

CORES = 2
SCALING = "raw"  # as in the peer. The default differs between revisions
TRIED_KS = 8
SPARSE_K = 100
WARMING_ROWS, WARMING_COLUMNS = 150, 12


def read_data():
    X = np.load("X.npy") if Path("X.npy").exists() else scipy.sparse.load_npz("X.npz")
    y, queries = (np.load(n) if Path(n).exists() else None for n in ("y.npy", "queries.npy"))
    return X, y, queries


def analyze(X, y, queries):
    import pcashrink

    search = {} if queries is None else {"metric": "cosine", "queries": queries}
    return pcashrink.analyze(X, y, scalings=[SCALING], n_jobs=CORES, **search).k


def choose_k(X, y, queries):
    import pcashrink

    search = {} if queries is None else {"metric": "cosine", "queries": queries}
    return pcashrink.choose_k(X, y, scaling=SCALING, n_jobs=CORES, **search)


def budget_pca(X, y, queries):
    import pcashrink

    budget = {"min_recall": 0.9, "metric": "cosine"} if y is None else {"max_accuracy_loss": 0.01}
    return pcashrink.BudgetPCA(scaling=SCALING, n_jobs=CORES, **budget).fit(X, y)


def scikit_learn(X, y, queries):
    """What a user would write: one measure at a few values of k, under one scaling."""
    from sklearn.decomposition import PCA
    from sklearn.model_selection import GridSearchCV
    from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
    from sklearn.pipeline import make_pipeline

    most = min(X.shape[1], 4 * X.shape[0] // 5 - 2)
    most = min(most - 1, SPARSE_K) if scipy.sparse.issparse(X) else most
    ks = np.unique(np.geomspace(1, most, TRIED_KS).round().astype(int)).tolist()
    if y is not None:
        pipeline = make_pipeline(PCA(), KNeighborsClassifier(n_jobs=CORES))
        return GridSearchCV(pipeline, {"pca__n_components": ks}, refit=False).fit(X, y)
    pca = PCA().fit(X)
    scores, asked = pca.transform(X), pca.transform(queries)
    search = NearestNeighbors(n_neighbors=10, n_jobs=CORES)
    return [search.fit(scores[:, :k]).kneighbors(asked[:, :k]) for k in ks]


if __name__ == "__main__":
    work, (X, y, queries) = globals()[sys.argv[1]], read_data()
    corner = slice(WARMING_ROWS), slice(None if scipy.sparse.issparse(X) else WARMING_COLUMNS)
    # Imports and compiled kernels are loaded once in a session, so they are not timed.
    work(X[corner], y if y is None else y[corner[0]], None if queries is None else queries[corner])
    start = time.perf_counter()
    work(X, y, queries)
    print(time.perf_counter() - start)

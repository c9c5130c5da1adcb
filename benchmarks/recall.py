"""Recall at every k, PCA included, in units of one exact faiss search for the same queries."""

import argparse
from functools import partial

import faiss
import numpy as np
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits
from timing import publish, race

import pcashrink

NEIGHBORS = 10
TARGETS = {"euclidean": 6, "cosine": 8}  # searches, for 250,000 × 384 on one thread


def generated(rows, columns, clusters=2_000):
    """Like text embeddings: a common mean, uneven topics, and variances that fall as 1/k."""
    rng = np.random.default_rng(0)
    spread = np.arange(1, columns + 1, dtype=np.float32) ** -0.5
    axes = np.linalg.qr(rng.normal(size=(columns, columns))).Q.astype(np.float32)
    centres = 0.5 * rng.normal(size=columns) + rng.normal(size=(clusters, columns))
    topics = rng.choice(clusters, size=rows, p=rng.dirichlet(np.ones(clusters)))
    X = rng.standard_normal((rows, columns), dtype=np.float32)
    for start in range(0, rows, 10_000):
        block = slice(start, start + 10_000)
        X[block] = ((X[block] + centres[topics[block]]).astype(np.float32) * spread) @ axes
    return X


def exact_search(X, queries, metric):
    kind = faiss.METRIC_L2 if metric == "euclidean" else faiss.METRIC_INNER_PRODUCT
    return faiss.knn(queries, X, NEIGHBORS, metric=kind)[1]


def recall_by_faiss(X, queries, truth, metric, k):
    """One point of the curve, as a user of faiss would get it."""
    mean = X.mean(axis=0, dtype=np.float64) if metric == "euclidean" else np.zeros(X.shape[1])
    moments = (X.T @ X) / len(X) - np.outer(mean, mean)
    axes = np.linalg.eigh(moments).eigenvectors[:, -k:].astype(np.float32)
    found = exact_search(X @ axes, queries @ axes, metric)
    return np.mean(found[:, :, None] == truth[:, None]) * NEIGHBORS


def measure(X, queries, metric, threads, rounds):
    ours = partial(pcashrink.neighbor_curve, metric=metric, n_neighbors=NEIGHBORS, n_jobs=threads)
    ours(X[:2_000], queries=queries)  # compiles the kernels
    rows, asked = X, queries
    if metric == "cosine":
        rows, asked = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (X, queries))
    (theirs, seconds), (truth, table) = race(
        rounds, partial(exact_search, rows, asked, metric), partial(ours, X, queries=queries)
    )
    k = X.shape[1] // 4
    assert_allclose(
        table["recall"][k - 1], recall_by_faiss(rows, asked, truth, metric, k), atol=0.01
    )
    return {
        "Work": f"{len(X):,} × {X.shape[1]}, {len(queries):,} queries, {metric}",
        "Threads": threads,
        "faiss (s)": theirs,
        "Ours (s)": seconds,
        "Searches": seconds / theirs,
        "Target": TARGETS[metric],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", help="a .npy file; by default, vectors are generated")
    parser.add_argument("--shape", type=int, nargs=2, default=(250_000, 384), help="if generated")
    parser.add_argument("--queries", type=int, default=1_000, help="rows set aside to search with")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.vectors:
        vectors = np.load(arguments.vectors).astype(np.float32)
    else:
        vectors = generated(arguments.shape[0] + arguments.queries, arguments.shape[1])
    asked = np.random.default_rng(0).choice(len(vectors), arguments.queries, replace=False)
    X, queries = np.delete(vectors, asked, axis=0), vectors[asked]
    del vectors
    with threadpool_limits(arguments.threads):
        rows = [measure(X, queries, each, arguments.threads, arguments.rounds) for each in TARGETS]
    publish("recall", rows)


if __name__ == "__main__":
    main()

"""pcashrink beside each peer: the same work, on one thread, with the answers compared.

Our times are those of the public functions, PCA included. The geometry peers get the scores free.
"""

import argparse

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from timing import OUTPUT, publish, timed, warm
from zadu import ZADU

import pcashrink

ROWS = 5_000
ESTIMATORS = {
    "knn": KNeighborsClassifier(),
    "lda": LinearDiscriminantAnalysis(),
    "naive_bayes": GaussianNB(),
}


def row(work, peer, theirs, ours):
    return {
        "Work": work,
        "Peer": peer,
        "Peer (s)": theirs,
        "Ours (s)": ours,
        "Ratio": theirs / ours,
    }


def decaying(columns):
    X = np.random.default_rng(0).normal(size=(ROWS, columns)) / np.arange(1, columns + 1) ** 0.5
    return X, PCA(svd_solver="full").fit_transform(X)


def pdist_for_each_k(scores):
    """Mean shrinkage and stress, which is less than our table holds."""
    full, results = pdist(scores), []
    for k in range(1, scores.shape[1] + 1):
        shrinkage = pdist(np.ascontiguousarray(scores[:, :k]))
        np.subtract(full, shrinkage, out=shrinkage)
        results.append((shrinkage.mean(), np.sqrt(shrinkage @ shrinkage / (full @ full))))
    return np.array(results)


def tiled_numpy(scores, tile=160):
    """The same two columns from a running sum, in tiles that stay in cache."""
    columns, sums, total = scores.T.copy(), np.zeros((scores.shape[1], 2)), 0.0
    for i in range(0, ROWS, tile):
        for j in range(i, ROWS, tile):
            weight = 0.5 if i == j else 1.0  # a tile on the diagonal holds each pair twice
            full = cdist(scores[i : i + tile], scores[j : j + tile])
            running, work = np.zeros_like(full), np.empty_like(full)
            total += weight * np.vdot(full, full)
            for k, column in enumerate(columns):
                np.subtract.outer(column[i : i + tile], column[j : j + tile], out=work)
                running += np.square(work, out=work)
                np.subtract(full, np.sqrt(running, out=work), out=work)
                sums[k] += weight * work.sum(), weight * np.vdot(work, work)
    return np.column_stack([sums[:, 0] / (ROWS * (ROWS - 1) / 2), np.sqrt(sums[:, 1] / total)])


def shrinkage_64():
    X, scores = decaying(64)
    work = "Shrinkage, 5,000 × 64"
    ours, table = warm(lambda: pcashrink.shrinkage_curve(X))
    for name, peer in ("pdist for each k", pdist_for_each_k), ("tiled NumPy", tiled_numpy):
        seconds, answer = timed(lambda peer=peer: peer(scores))
        assert_allclose(table[["mean_shrinkage", "stress"]], answer, atol=1e-10)
        yield row(work, name, seconds, ours)
    values, out = np.random.default_rng(0).random((2, 2**14))
    seconds, _ = warm(lambda: [np.sqrt(values, out=out) for _ in range(2_000)])
    terms = int(table["pairs"].sum())
    yield row(work, "np.sqrt alone, in cache (scaled)", seconds * terms / (2_000 * len(out)), ours)
    two, same = warm(lambda: pcashrink.shrinkage_curve(X, n_jobs=2))
    assert same.equals(table)
    yield row(f"{work}, two threads", "ourselves on one", ours, two)


def zadu_sweep(specification, X, scores, ks):
    """Seconds to build one ZADU object, seconds for the sweep, and its results."""
    setup, zadu = timed(lambda: ZADU([specification], X))
    embeddings = (np.ascontiguousarray(scores[:, :k]) for k in ks)
    sweep, results = timed(lambda: [r.result[0] for r in zadu.iter_measure_many(embeddings)])
    return setup, sweep, pd.DataFrame(results)


def shrinkage_384():
    X, scores = decaying(384)
    ours, table = warm(lambda: pcashrink.shrinkage_curve(X), 2)
    ks = np.arange(8, 384, 16)  # the middle of each run of 16, as the cost is linear in k
    setup, sweep, answer = zadu_sweep({"id": "stress", "params": {}}, X, scores, ks)
    assert_allclose(table["stress"][ks - 1], answer["stress"], rtol=1e-6)
    peer = "ZADU (extrapolated from 24 values of k)"
    yield row("Shrinkage and stress, 5,000 × 384", peer, setup + 16 * sweep, ours)


def neighbors():
    X = load_digits().data
    ours, table = warm(lambda: pcashrink.neighbor_curve(X))
    scores = PCA(svd_solver="full").fit_transform(X)
    setup, sweep, answer = zadu_sweep({"id": "tnc", "params": {"k": 10}}, X, scores, table["k"])
    # Pixels are whole numbers, so distances tie, and ZADU breaks ties by position.
    assert_allclose(table[list(answer)], answer, atol=5e-4)
    yield row("Trustworthiness and continuity, digits", "ZADU", setup + sweep, ours)


def accuracy(name, X, y, classifier):
    ours, table = warm(lambda: pcashrink.accuracy_curve(X, y, classifier=classifier))
    pipeline = make_pipeline(PCA(svd_solver="covariance_eigh"), ESTIMATORS[classifier])
    search = GridSearchCV(pipeline, {"pca__n_components": table["k"].tolist()}, refit=False)
    seconds, _ = timed(lambda: search.fit(X, y))
    # Some folds have a lower rank, and there scikit-learn takes round-off for a component.
    assert_allclose(table["accuracy"][:-3], search.cv_results_["mean_test_score"][:-3], atol=1e-3)
    return row(f"{classifier} accuracy, {name}", "GridSearchCV", seconds, ours)


def draw(rows):
    figure = Figure(figsize=(9, 1 + 0.4 * len(rows)), layout="constrained")
    axes = figure.subplots()
    ratios = [each["Ratio"] for each in rows]
    names = [f"{each['Work']}\nagainst {each['Peer']}" for each in rows]
    bars = axes.barh(names, np.subtract(ratios, 1), left=1, color="#0072B2")
    axes.bar_label(bars, [f"{ratio:.3g}×" for ratio in ratios], padding=3)
    axes.set(
        xscale="log", xlim=(min(1, *ratios), 1.6 * max(ratios)), xlabel="Peer's time / our time"
    )
    axes.set_title("Every k at once, against each peer")
    axes.invert_yaxis()
    axes.tick_params(axis="y", labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(OUTPUT / "peers.png", dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--optdigits", help="the CSV of UCI dataset 80, such as downloads/uci-80.csv"
    )
    optdigits = parser.parse_args().optdigits
    with threadpool_limits(1):
        rows = [*shrinkage_384(), *shrinkage_64(), *neighbors()]
        rows += [accuracy("digits", *load_digits(return_X_y=True), name) for name in ESTIMATORS]
        if optdigits:
            table = pd.read_csv(optdigits).to_numpy(float)
            rows.append(accuracy("Optdigits", table[:, :-1], table[:, -1], "knn"))
        else:
            print("Optdigits is left out: run the UCI study first, which downloads it.")
    publish("peers", rows)
    draw(rows)


if __name__ == "__main__":
    main()

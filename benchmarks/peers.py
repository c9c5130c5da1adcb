"""pcashrink beside each peer: the same work, on one thread, with the answers compared.

Our times are those of the public functions, PCA included. The geometry peers get the scores free.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numba import njit
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from timing import OUTPUT, publish, race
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


@njit(fastmath={"reassoc", "nsz"}, error_model="numpy")
def square_roots(values, rounds):
    """The floor for shrinkage: one vectorised root for each pair and k, and little else."""
    total = 0.0
    for shift in range(rounds):
        for place in range(len(values)):
            total += np.sqrt(values[place] + shift)
    return total


def shrinkage_64():
    X, scores = decaying(64)
    work, ours = "Shrinkage, 5,000 × 64", partial(pcashrink.shrinkage_curve, X)
    table = ours()
    for name, peer in ("pdist for each k", pdist_for_each_k), ("tiled NumPy", tiled_numpy):
        seconds, (answer, _) = race(3, partial(peer, scores), ours)
        assert_allclose(table[["mean_shrinkage", "stress"]], answer, atol=1e-10)
        yield row(work, name, *seconds)
    values = np.random.default_rng(0).random(2**11)
    rounds = table["pairs"].sum() // len(values)
    seconds, _ = race(10, partial(square_roots, values, rounds), ours)
    yield row(work, "a compiled loop of as many square roots, in cache", *seconds)
    seconds, (_, threaded) = race(10, ours, partial(ours, n_jobs=2))
    assert threaded.equals(table)
    yield row(f"{work}, two threads", "ourselves on one", *seconds)


def zadu_sweep(zadu, scores, ks):
    embeddings = (np.ascontiguousarray(scores[:, :k]) for k in ks)
    return pd.DataFrame([each.result[0] for each in zadu.iter_measure_many(embeddings)])


def shrinkage_384():
    X, scores = decaying(384)
    ks = np.arange(16, 384, 32)  # the middle of each run of 32, as the cost is linear in k
    (setup,), (zadu,) = race(1, lambda: ZADU([{"id": "stress", "params": {}}], X))
    (sweep, ours), (answer, table) = race(
        3, lambda: zadu_sweep(zadu, scores, ks), lambda: pcashrink.shrinkage_curve(X)
    )
    assert_allclose(table["stress"][ks - 1], answer["stress"], rtol=1e-6)
    peer = f"ZADU (extrapolated from {len(ks)} values of k)"
    return row("Shrinkage and stress, 5,000 × 384", peer, setup + 32 * sweep, ours)


def neighbors():
    X = load_digits().data
    scores, ks = PCA(svd_solver="full").fit_transform(X), pcashrink.neighbor_curve(X)["k"]
    seconds, (answer, table) = race(
        3,
        lambda: zadu_sweep(ZADU([{"id": "tnc", "params": {"k": 10}}], X), scores, ks),
        lambda: pcashrink.neighbor_curve(X),
    )
    # Pixels are whole numbers, so distances tie, and ZADU breaks ties by position.
    assert_allclose(table[list(answer)], answer, atol=5e-4)
    return row("Trustworthiness and continuity, digits", "ZADU", *seconds)


def accuracy(name, X, y, classifier):
    ours = partial(pcashrink.accuracy_curve, X, y, classifier=classifier)
    table = ours()
    pipeline = make_pipeline(PCA(svd_solver="covariance_eigh"), ESTIMATORS[classifier])
    search = GridSearchCV(pipeline, {"pca__n_components": table["k"].tolist()}, refit=False)
    seconds, _ = race(3, lambda: search.fit(X, y), ours)
    # Some folds have a lower rank, and there scikit-learn takes round-off for a component.
    assert_allclose(table["accuracy"][:-3], search.cv_results_["mean_test_score"][:-3], atol=1e-3)
    return row(f"{classifier} accuracy, {name}", "GridSearchCV", *seconds)


def regression():
    X, _ = decaying(64)
    rng = np.random.default_rng(1)
    y = X @ rng.normal(size=64) + rng.normal(size=ROWS)
    pipeline = make_pipeline(PCA(svd_solver="covariance_eigh"), LinearRegression())
    grid = {"pca__n_components": range(1, 65)}
    search = GridSearchCV(pipeline, grid, scoring="neg_mean_squared_error", refit=False)
    seconds, (_, table) = race(
        3, lambda: search.fit(X, y), lambda: pcashrink.regression_curve(X, y)
    )
    assert_allclose(table["rmse"] ** 2, -search.cv_results_["mean_test_score"], rtol=1e-8)
    return row("Principal component regression, 5,000 × 64", "GridSearchCV", *seconds)


def draw(rows):
    figure = Figure(figsize=(9, 1 + 0.4 * len(rows)), layout="constrained")
    axes = figure.subplots()
    ratios = [each["Ratio"] for each in rows]
    names = [f"{each['Work']}\nagainst {each['Peer']}" for each in rows]
    bars = axes.barh(names, np.subtract(ratios, 1), left=1, color="#0072B2")
    axes.bar_label(bars, [f"{ratio:.3g}×" for ratio in ratios], padding=3)
    limits = min(1, *ratios) / 2, max(ratios) * 2
    axes.set(xscale="log", xlim=limits, xlabel="Peer's time / our time")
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
        rows = [*shrinkage_64(), shrinkage_384(), neighbors()]
        rows += [accuracy("digits", *load_digits(return_X_y=True), name) for name in ESTIMATORS]
        rows.append(regression())
        if optdigits:
            table = pd.read_csv(optdigits).to_numpy(float)
            rows.append(accuracy("Optdigits", table[:, :-1], table[:, -1], "knn"))
        else:
            print("Optdigits is left out: run the UCI study first, which downloads it.")
    publish("peers", rows)
    draw(rows)


if __name__ == "__main__":
    main()

"""The aim `signal` against labels that it never saw, and the promise under a cap on sparse rows.

    python benchmarks/calibrate_sparse.py [COUNTS.h5ad ...]

Each file has its cell types in obs["label"]. The real sets in PCASHRINK_TEST_DATA are taken too.
"""

import os
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import normalize
from timing import publish

import pcashrink
from pcashrink.certify.classic_rules import habits
from pcashrink.io.sparse.annotated import using_anndata
from pcashrink.steps import choose

GRID = [2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100]
SEEDS, GOAL = range(3), 0.02
MOST_MEAN_LOSS, MOST_LOSS = 1.0, 1.5  # points, on real cells


def real_sets():
    if folder := os.environ.get("PCASHRINK_TEST_DATA"):
        at = Path(folder, "sparse")
        yield at / "pbmc_facs.h5ad", {"target": "celltype"}
        yield at / "worm_neurons.h5ad", {"target": "cell_type"}
        yield at / "baron_mouse1_10x_mtx", {"labels": at / "baron_mouse1_labels.csv"}
        labels = {"labels": at / "rnamix_celseq2_labels.csv", "target": "mixture"}
        yield at / "rnamix_celseq2_10x.h5", labels
    yield from ((Path(name), {"target": "label"}) for name in sys.argv[1:])


def simulated(seed, types, dispersion, cells=1_500, normalised=False):
    """Negative binomial counts, in which each type moves a tenth of the genes."""
    rng = np.random.default_rng([seed, types, cells])
    genes, labels = rng.choice([600, 3_000]), rng.integers(types, size=cells)
    changes = (
        rng.uniform(0.6, 1) * rng.normal(size=(types, genes)) * (rng.random((types, genes)) < 0.1)
    )
    means = rng.lognormal(0, 1.3, genes) * np.exp(changes)
    depths = rng.choice([1_000, 4_000]) * rng.lognormal(0, rng.choice([0.1, 0.6]), cells)
    rates = normalize(means, "l1")[labels] * depths[:, None]
    if dispersion:
        rates *= rng.gamma(1 / dispersion, dispersion, rates.shape)
    X = sp.csr_matrix(rng.poisson(rates), dtype=np.float32)
    with using_anndata() as anndata:
        X = (1e3 * normalize(X, "l1")).log1p() if normalised else X
        return anndata.AnnData(X, {"label": labels.astype(str)})


def losses(data, keys, seed):
    """Points of 15-NN accuracy below the best k of the grid, for our k and the two habits."""
    scaled = pcashrink.analyze(data, scalings="raw", seed=seed, **keys).outputs.answered
    analysis, answer = scaled.analysis, choose.outcome(scaled).answer
    scores, y = analysis.projection.transform(analysis.X), analysis.data.y

    def accuracy(k):
        near = (
            NearestNeighbors(n_neighbors=15, algorithm="brute").fit(scores[:, :k]).kneighbors()[1]
        )
        return 100 * np.mean(np.eye(y.max() + 1, dtype="i1")[y[near]].sum(1).argmax(1) == y)

    ks = {"ours": answer.k} | {rule: choice.k for rule, choice in habits(analysis).items()}
    best = max(map(accuracy, [*GRID, *ks.values()]))
    lost = {rule: best - accuracy(k) for rule, k in ks.items()}
    return {"k": answer.k, "informative": answer.informative, **lost}


def signal_rows():
    runs = [
        {"data": path.name, **losses(path, keys, seed)}
        for (path, keys), seed in product(real_sets(), SEEDS)
    ]
    runs += [
        {"data": "simulated", **losses(simulated(seed, types, spread), {"target": "label"}, seed)}
        for seed, types, spread in product(SEEDS, (3, 8, 20), (0, 0.2, 0.7))
    ]
    rules = {
        f"{r}, {how}": (r, how) for r in ("ours", "fixed_30", "elbow") for how in ("mean", "max")
    }
    counts = {"runs": ("k", "size"), "informative": ("informative", "sum")}
    ks = {"least k": ("k", "min"), "most k": ("k", "max")}
    return pd.DataFrame(runs).groupby("data", sort=False).agg(**counts, **ks, **rules).reset_index()


def false_alarms():
    cases = list(product(range(2), (100, 600, 4_000), (0, 0.5, 3), (False, True)))
    noise = [simulated(seed, 1, spread, cells, logs) for seed, cells, spread, logs in cases]
    shapes = product((40, 300, 3_000), (3, 10, 60), ("normal", "lognormal"), range(2))
    noise += [getattr(np.random.default_rng(s), law)(size=(n, p)) for n, p, law, s in shapes]
    results = (pcashrink.analyze(each, aim="signal", scalings="raw") for each in noise)
    return sum(choose.outcome(r.outputs.answered).answer.informative for r in results), len(noise)


def texts(seed, rows, more):
    """Bags of words of unit length. A text's class raises a few words, and so does a side topic."""
    rng = np.random.default_rng(seed)
    classes, words = rng.choice([2, 5, 12]), 1_500
    raised = np.exp(rng.uniform(1.5, 2.8) * (rng.random((classes + 30, words)) < 0.04))
    length, blocks, targets = rng.choice([25, 80]), [], []
    for count in rows, *[10_000] * (more // 10_000):
        labels, sides = rng.integers(classes, size=count), rng.integers(30, size=count)
        rates = normalize(
            raised[labels] * raised[classes + sides] / np.arange(20, words + 20), "l1"
        )
        blocks.append(sp.csr_matrix(rng.poisson(length * rates), dtype=float))
        targets.append(labels)
    return normalize(sp.vstack(blocks, "csr")), np.concatenate(targets)


def promise(seed, rows=2_500, fresh=60_000):
    """Whether a certified k misses its goal on fresh rows. None if no k is certified."""
    X, y = texts(seed, rows, fresh)
    keys = {"max_k": 60, "scalings": "raw", "scoring": "accuracy", "goals": {"accuracy": GOAL}}
    result = pcashrink.analyze(X[:rows], y[:rows], **keys)
    if not result.certified:
        return None
    name = choose.outcome(result.outputs.answered).evaluation.model.name
    models = {
        "knn": KNeighborsClassifier,
        "lda": LinearDiscriminantAnalysis,
        "naive_bayes": GaussianNB,
    }
    penalty = result.tables["spectrum"]["reconstruction_error"].iloc[-1]
    on_columns = RidgeClassifier(penalty) if name == "lda" else models[name]()
    at_k, whole = (
        model.fit(Z[:rows], y[:rows]).score(Z[rows:], y[rows:])
        for model, Z in (
            (models[name](), result.transform(X)),
            (on_columns, X if name == "lda" else X.toarray()),
        )
    )
    return whole - at_k > GOAL


if __name__ == "__main__":
    table = signal_rows()
    publish("signal", table.round(2).to_dict("records"))
    alarms, noise_sets = false_alarms()
    misses = [missed for missed in map(promise, range(30)) if missed is not None]
    counts = {"noise that is informative": (alarms, noise_sets)}
    counts["sparse certificates that miss"] = sum(misses), len(misses)
    publish("sparse", [{"check": name, "count": n, "of": of} for name, (n, of) in counts.items()])
    real = table[table["data"] != "simulated"]
    is_close = not (
        real["ours, mean"].mean() > MOST_MEAN_LOSS or real["ours, max"].max() > MOST_LOSS
    )
    sys.exit(not (is_close and all(n <= 0.05 * of for n, of in counts.values())))

"""Shapes of data through each interface, beside another revision and beside scikit-learn."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
from embeddings import write_collection
from grid_work import CORES
from scale import PCASHRINK, ROOT, RUN, before_other_paths, configure, unpacked
from timing import publish

WORK = Path(__file__).with_name("grid_work.py")
CLASSES = 5
QUICK_SECONDS = 10  # a cell that takes less is run twice, and its quicker time counts
PEERS_SECONDS = 100  # after which scikit-learn is stopped, and its time is given as inf
PLAIN_SCRIPT = """import pandas as pd
from sklearn.decomposition import PCA
PCA().fit(pd.read_csv("X.csv").drop(columns="y"))"""
PLAIN_TRANSFORM = """import joblib, numpy as np, sys
sys.path.insert(0, sys.argv[1])
from grid_work import read_data
np.save("plain.npy", joblib.load("pca.joblib").transform(read_data()[0]))"""


def table(rows, columns, folder, clustered=False):
    """Classes, under a falling spectrum. Clusters are a thousand times as far apart as wide."""
    rng = np.random.default_rng(0)
    y = rng.integers(CLASSES, size=rows)
    X = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(CLASSES, columns))[y]
    X /= np.arange(1, columns + 1) ** 0.7
    if clustered:
        X = X / 1000 + rng.normal(size=(50, columns))[rng.integers(50, size=rows)]
    np.save(folder / "X.npy", X)
    np.save(folder / "y.npy", y)
    return {"path": "X.npy", "labels": "y.npy"}


def small_csv(rows, columns, folder):
    table(rows, columns, folder)
    frame = pd.DataFrame(np.load(folder / "X.npy")).add_prefix("x")
    frame.assign(y=np.load(folder / "y.npy")).to_csv(folder / "X.csv", index=False)
    return {"path": "X.csv", "target": "y"}


def texts(rows, columns, folder):
    """Counts of 40 words a row, whose frequencies follow Zipf's law and the row's class."""
    rng = np.random.default_rng(0)
    y = rng.integers(CLASSES, size=rows)
    words = (rng.zipf(1.2, size=(rows, 40)) + 7 * y[:, None] * (np.arange(40) < 4)) % columns
    places = np.repeat(np.arange(rows), 40), words.ravel()
    X = scipy.sparse.csr_array((np.ones(words.size), places), shape=(rows, columns))
    scipy.sparse.save_npz(folder / "X.npz", X)
    np.save(folder / "y.npy", y)
    return {"path": "X.npz", "labels": "y.npy"}


def vectors(rows, columns, folder):
    write_collection(folder, rows, columns, queries=500)
    shards = sorted((folder / "shards").iterdir())
    np.save(folder / "X.npy", np.concatenate([np.load(shard) for shard in shards]))
    return {"path": "X.npy", "metric": "cosine", "queries": "queries.npy"}


SHAPES = {
    "tiny": (small_csv, 200, 12),
    "tall": (table, 100_000, 20),
    "square": (table, 1_000, 1_000),
    "wide": (table, 200, 20_000),
    "clustered": (partial(table, clustered=True), 20_000, 20),
    "sparse": (texts, 5_000, 10_000),
    "vectors": (vectors, 20_000, 256),
}


def commands(keys):
    """For each interface, ours and scikit-learn's. Those of `WORK` print their own time."""
    options = [part for key, value in keys.items() if key != "path" for part in (f"--{key}", value)]
    in_process = {name: [sys.executable, WORK, name] for name in ("analyze", "choose_k")}
    in_process["BudgetPCA"] = [sys.executable, WORK, "budget_pca"]
    search = [sys.executable, WORK, "scikit_learn"]
    plain = [sys.executable, "-c", PLAIN_SCRIPT] if keys["path"] == "X.csv" else search
    analyze = [PCASHRINK, "analyze", keys["path"], *options, "--out", "out", "--cores", str(CORES)]
    transform = [PCASHRINK, "transform", "out/results/datasets/X/projection.npz", keys["path"]]
    return {name: (command, search) for name, command in in_process.items()} | {
        "command": (analyze, plain),
        "transform": (
            [*transform, "--out", "scores.npy"],
            [sys.executable, "-c", PLAIN_TRANSFORM, WORK.parent],
        ),
        "workflow": (RUN, search),
    }


def seconds(command, folder, source, may_fail=False, limit=None):
    """None where an earlier revision has no such interface, or takes no such data."""
    environment = os.environ | {"PYTHONPATH": before_other_paths(source)}
    times = []
    while len(times) < 2 and sum(times) < QUICK_SECONDS:
        for made in ["results", "scores.npy", *(["out"] if "--cores" in command else [])]:
            remove(folder / made)
        start = time.perf_counter()
        try:
            run = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, timeout=limit
            )
        except subprocess.TimeoutExpired:
            return float("inf")
        if run.returncode:
            return None if may_fail else sys.exit(run.stderr)
        times.append(float(run.stdout) if WORK in command else time.perf_counter() - start)
    return min(times)


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def fit_plain_pca(folder):
    """For `PLAIN_TRANSFORM`, with as many components as our answer has."""
    import joblib
    from sklearn.decomposition import PCA

    k = len(np.load(folder / "out/results/datasets/X/projection.npz")["components"])
    X = scipy.sparse.load_npz(path) if (path := folder / "X.npz").exists() else None
    joblib.dump(PCA(k).fit(np.load(folder / "X.npy") if X is None else X), folder / "pca.joblib")


def time_shape(name, rows, columns, interfaces, sources, scratch):
    folders = {label: scratch / f"{name}-{rows}-{label}" for label in sources}
    for folder in folders.values():
        folder.mkdir()
        keys = SHAPES[name][0](rows, columns, folder)
        only_raw = {"scalings": ["raw"]} if "metric" in keys else {}
        configure(folder, {"name": "X", **keys, **only_raw})
    of_peers = {}
    for interface in interfaces:
        ours, peer = commands(keys)[interface]
        row = {"Shape": f"{name}, {rows:,} × {columns:,}", "Interface": interface}
        for label, source in sources.items():
            row[label] = seconds(ours, folders[label], source, may_fail=label != "Ours")
        if interface == "transform":
            fit_plain_pca(folders["Ours"])
        if (key := tuple(peer)) not in of_peers:
            of_peers[key] = seconds(peer, folders["Ours"], sources["Ours"], limit=PEERS_SECONDS)
        print(row := row | {"scikit-learn": of_peers[key]}, flush=True)
        yield row


def main():
    every_interface = list(commands({"path": ""}))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"of {', '.join(SHAPES)}; or as square=2000x2000")
    parser.add_argument("--interfaces", nargs="+", choices=every_interface, default=every_interface)
    parser.add_argument("--against", metavar="REVISION", help="also time this git revision")
    parser.add_argument("--times", type=int, default=1, help="as many rows")
    arguments = parser.parse_args()
    wanted = {*arguments.interfaces, *(["command"] if "transform" in arguments.interfaces else [])}
    interfaces, rows = [each for each in every_interface if each in wanted], []
    with tempfile.TemporaryDirectory() as folder:
        sources, scratch = {"Ours": ROOT / "src"}, Path(folder)
        if arguments.against:
            sources[arguments.against] = unpacked(arguments.against, scratch)
        for name in "tiny", "vectors":  # compiles the kernels
            list(time_shape(name, 300, 12, ["command"], sources, scratch))
        for shape in arguments.shapes or SHAPES:
            name, _, size = shape.partition("=")
            height, width = map(int, size.split("x")) if size else SHAPES[name][1:]
            rows += time_shape(name, arguments.times * height, width, interfaces, sources, scratch)
    publish("grid", rows)


if __name__ == "__main__":
    main()

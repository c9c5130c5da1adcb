"""All of `pcashrink analyze` on a large collection, in units of one exact faiss search."""

import argparse
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import faiss
import numpy as np
import psutil
from scale import PCASHRINK, ROOT, before_other_paths, unpacked
from timing import publish, race

SHARDS = 10
TOPICS = 2_000
NEIGHBORS = 10
TARGET = {"Searches": 40, "Private memory (MB)": 2_000}  # at the default size, on 2 cores


def write_collection(folder, rows, width, queries):
    """Unit vectors like a text model's: topics, a falling spectrum and a shared direction."""
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(width, width))).Q
    mixing = (axes / np.arange(8, width + 8)[:, None] ** 0.6).astype(np.float32)
    topics = rng.standard_normal((TOPICS, width), dtype=np.float32)
    topics[:, 0] += 4

    def draw(count):
        latent = topics[rng.integers(TOPICS, size=count)]
        vectors = (latent + rng.standard_normal(latent.shape, dtype=np.float32)) @ mixing
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    (folder / "shards").mkdir(parents=True)
    for shard in range(SHARDS):
        np.save(folder / f"shards/shard_{shard}.npy", draw(rows // SHARDS))
    np.save(folder / "queries.npy", draw(queries))


def faiss_seconds(folder, cores):
    """The fastest of two searches, with the vectors already in memory."""
    vectors = np.concatenate([np.load(path) for path in (folder / "shards").iterdir()])
    queries = np.load(folder / "queries.npy")
    faiss.omp_set_num_threads(cores)
    return race(2, lambda: faiss.knn(queries, vectors, NEIGHBORS, faiss.METRIC_INNER_PRODUCT))[0][0]


def private_bytes(process):
    """Of a process and all below it. Pages of mapped files are the system's to drop."""
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            memory = each.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total


def analyze(folder, cores, name, source, options):
    """The wall time of a run, and the peak of its private memory."""
    command = [PCASHRINK, "analyze", "shards", "--out", name, *options]
    command += ["--metric", "cosine", "--queries", "queries.npy", "--cores", str(cores)]
    environment = os.environ | {"PYTHONPATH": before_other_paths(source)}
    start, peak = time.perf_counter(), 0
    with (folder / "benchmark.log").open("w") as log:
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, private_bytes(process))
            time.sleep(0.1)
    if process.returncode:
        sys.exit((folder / "benchmark.log").read_text())
    return time.perf_counter() - start, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--width", type=int, default=768)
    parser.add_argument("--queries", type=int, default=1_000)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="work in this new folder, and keep it")
    parser.add_argument("--precisions", nargs="+", help="also time a run with only these")
    parser.add_argument("--against", metavar="REVISION", help="also time this git revision")
    arguments = parser.parse_args()
    rows, width, cores = arguments.rows, arguments.width, arguments.cores
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        runs = {"Ours": (ROOT / "src", [])}
        if precisions := arguments.precisions:
            options = [part for each in precisions for part in ("--precisions", each)]
            runs[" ".join(precisions)] = ROOT / "src", options
        if revision := arguments.against:
            runs[revision] = unpacked(revision, Path(scratch)), []
        write_collection(folder / "warm", 1_000, 32, 50)
        for name, run in runs.items():  # compiles the kernels, which is done once for an install
            analyze(folder / "warm", cores, name, *run)
        write_collection(folder, rows, width, arguments.queries)
        search = faiss_seconds(folder, cores)
        measured = {name: analyze(folder, cores, name, *run) for name, run in runs.items()}
    work = f"{rows:,} × {width:,}, {arguments.queries:,} queries, {cores} cores"
    results = [
        {
            "Work": f"{name}, {work}",
            "Seconds": seconds,
            "One faiss search (s)": search,
            "Searches": seconds / search,
            "Private memory (MB)": peak // 10**6,
        }
        for name, (seconds, peak) in measured.items()
    ]
    publish("embeddings", [*results, {"Work": "The target at 1,000,000 × 768", **TARGET}])


if __name__ == "__main__":
    main()

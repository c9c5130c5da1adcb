"""Time and memory of whole runs, as a user would start them, on 2 cores with kernels compiled."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml
from sklearn.datasets import load_wine
from timing import publish

ROOT = Path(__file__).parents[1]
PCASHRINK = str(Path(sys.executable).with_name("pcashrink"))
RUN = [PCASHRINK, "run", "--cores", "2"]
OTHER_PATHS = os.getenv("PYTHONPATH", "")


def measure(work, command, folder):
    """Wall time, and the peak resident memory of the largest process and of all together."""
    start, largest, together = time.perf_counter(), 0, 0
    with (folder / "benchmark.log").open("a") as log:
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log)
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.25)
                break
            with suppress(psutil.NoSuchProcess):
                sizes = [each.memory_info().rss for each in (process, *process.children(True))]
                largest, together = max(largest, *sizes), max(together, sum(sizes))
    seconds = time.perf_counter() - start
    if status:
        sys.exit((folder / "benchmark.log").read_text())
    sizes = {"Largest process (MB)": largest // 10**6, "All processes (MB)": together // 10**6}
    return {"Work": work, "Seconds": round(seconds, 1), **sizes}


def matrix(rows, columns):
    rng = np.random.default_rng(0)
    y = rng.integers(5, size=rows)
    X = rng.normal(size=(rows, columns)) / np.arange(1, columns + 1) ** 0.25
    X += 0.3 * rng.normal(size=(5, columns))[y]
    return X, y


def configure(folder, *datasets):
    (folder / "config.yaml").write_text(yaml.safe_dump({"datasets": list(datasets)}))


def default(folder):
    subprocess.run([PCASHRINK, "init"], cwd=folder, check=True, capture_output=True)
    yield measure("The default study", RUN, folder)
    yield measure("The same, with nothing to do", RUN, folder)


def small_csv(folder):
    load_wine(as_frame=True).frame.to_csv(folder / "wine.csv", index=False)
    command = [PCASHRINK, "analyze", "wine.csv", "--target", "target", "--cores", "2"]
    yield measure("analyze, a CSV of 178 × 13", command, folder)


def embeddings(folder):
    np.save(folder / "vectors.npy", matrix(20_000, 384)[0].astype(np.float32))
    command = [PCASHRINK, "analyze", "vectors.npy", "--metric", "cosine", "--cores", "2"]
    yield measure("analyze, 20,000 × 384 float32, cosine", command, folder)


def exact(rows, folder):
    np.save(folder / "X.npy", matrix(rows, 16)[0])
    configure(folder, {"name": "x", "path": "X.npy", "exact": True, "scalings": ["raw"]})
    command = [*RUN, "results/datasets/x/shrinkage.csv"]
    yield measure(f"Exact shrinkage, {rows:,} × 16", command, folder)


def workflow(rows, columns, folder):
    for name, values in zip(("X", "y"), matrix(rows, columns), strict=True):
        np.save(folder / f"{name}.npy", values)
    del values
    configure(folder, {"name": "x", "path": "X.npy", "labels": "y.npy"})
    yield measure(f"The whole workflow, {rows:,} × {columns:,}", RUN, folder)


def load(rows, columns, folder):
    X, y = matrix(rows, columns)
    pd.DataFrame(X.round(5)).add_prefix("x").assign(y=y).to_csv(folder / "X.csv", index=False)
    configure(folder, {"name": "x", "path": "X.csv", "target": "y"})
    command = [*RUN, "results/datasets/x/dataset.json"]
    yield measure(f"Loading a CSV, {rows:,} × {columns:,}", command, folder)


def dry_run(folder):
    configure(
        folder, *({"name": f"d{seed}", "control": "low_rank", "seed": seed} for seed in range(500))
    )
    yield measure("A dry run of 500 datasets", [*RUN, "--dry-run"], folder)


def uci(url, folder):
    command = [*RUN, "--configfile", ROOT / "studies/uci.yaml", "--config", f"uci_url={url}"]
    yield measure("The UCI study", command, folder)


CASES = {
    **{case.__name__: case for case in (default, small_csv, embeddings, dry_run)},
    **{f"exact_{rows}": partial(exact, rows) for rows in (20_000, 50_000, 200_000)},
    **{
        f"{case.__name__}_{rows}x{columns}": partial(case, rows, columns)
        for case in (load, workflow)
        for rows, columns in ((100_000, 100), (1_000_000, 100), (500, 5_000), (500, 50_000))
    },
}


def unpacked(revision, scratch):
    """That revision's package, which runs on the libraries that are installed now."""
    archive = subprocess.run(
        ["git", "archive", revision], cwd=ROOT, check=True, capture_output=True
    )
    (folder := scratch / "revision").mkdir()
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder / "src"


def before_other_paths(source):
    return os.pathsep.join(filter(None, [str(source), OTHER_PATHS]))


def run_case(case, source, folder):
    os.environ["PYTHONPATH"] = before_other_paths(source)
    folder.mkdir(parents=True)
    rows = list(case(folder))
    print(folder.name, rows, flush=True)
    return rows


def quickest_runs(case, name, sources, folder, rounds):
    """For each source, the rows of its quickest run. They take turns, to share any slow spell."""
    runs = [
        [run_case(case, source, folder / f"{name}{end}_{turn}") for end, source in sources.items()]
        for turn in range(1, rounds + 1)
    ]
    return [min(own, key=lambda rows: rows[0]["Seconds"]) for own in zip(*runs, strict=True)]


def beside(row, earlier, revision):
    return row | {
        f"{revision} (s)": earlier["Seconds"],
        f"{revision} (MB)": earlier["All processes (MB)"],
        "Ratio": earlier["Seconds"] / row["Seconds"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of: {', '.join(CASES)}, uci")
    parser.add_argument("--uci-url", help="the repository or mirror for the case `uci`")
    parser.add_argument("--keep", type=Path, help="keep each case's folder in here")
    parser.add_argument("--against", metavar="REVISION", help="also time this git revision")
    parser.add_argument("--rounds", type=int, default=1, help="the quickest of them counts")
    arguments = parser.parse_args()
    cases = CASES | ({"uci": partial(uci, arguments.uci_url)} if arguments.uci_url else {})
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        sources, folder = {"": ROOT / "src"}, arguments.keep or Path(scratch)
        if revision := arguments.against:
            sources[f"_{revision}"] = unpacked(revision, Path(scratch))
        for suffix, source in sources.items():
            run_case(small_csv, source, Path(scratch) / f"compiling{suffix}")
        for name in arguments.cases or cases:
            ours, *earlier = quickest_runs(cases[name], name, sources, folder, arguments.rounds)
            rows += (
                [beside(*two, revision) for two in zip(ours, *earlier, strict=True)]
                if earlier
                else ours
            )
    publish("scale", rows)


if __name__ == "__main__":
    main()

"""Reading and transforming at two sizes, ten times apart, beside the plain library call.

Time is CPU seconds without start-up. Memory is the peak of a fresh process.
"""

import multiprocessing
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
from tabulate import tabulate

from pcashrink import load_projection
from pcashrink.config.reading import ReadOptions
from pcashrink.core.pca import fit_pca
from pcashrink.io.encoding import Substitutions
from pcashrink.io.export import exported_arrays
from pcashrink.io.load import load_files
from pcashrink.transform.writers import write_scores

FILES = {"tall.csv": (50_000, 20), "wide.csv": (100, 2_000), "tall.parquet": (50_000, 20)}
FILES |= {"array.npy": (100_000, 100), "tall.xlsx": (10_000, 10)}
K = 5


def write(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(rows, columns)), rng.integers(3, size=rows)
    if path.suffix == ".npy":
        np.save(path, X)
        np.save(path.with_name("labels.npy"), y)
        return
    frame = pd.DataFrame(X.round(4)).add_prefix("x")
    frame = frame.assign(id=frame.index, site=rng.choice(["north", "south"], rows), y=y)
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(pyarrow.table(frame), path)
    elif path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    else:
        frame.to_parquet(path)


def read(path: Path) -> None:
    labels = {"labels": path.with_name("labels.npy")} if path.suffix == ".npy" else {}
    load_files({"path": path, **labels}, ReadOptions(target="y"), path.parent)


def peer(path: Path) -> None:
    readers = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".xlsx": pd.read_excel}
    readers.get(path.suffix, np.load)(path)


def export(path: Path) -> None:
    dataset = load_files({"path": path}, ReadOptions(), path.parent)
    arrays = exported_arrays(fit_pca(dataset.X[:99]), K, dataset)
    np.savez(path.with_name("k.npz"), **arrays)


def transform(path: Path) -> None:
    pieces = load_projection(path.with_name("k.npz")).transform_file(path, Substitutions())
    write_scores(path.with_name("scores.csv"), pieces, K)


def measured(step, *arguments) -> tuple[float, float]:
    start = time.process_time()
    step(*arguments)
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return time.process_time() - start, int(status["VmHWM"].split()[0]) / 1e3


def apart(step, *arguments) -> tuple[float, float]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measured, (step, *arguments))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(FILES)))
def main(names: tuple[str, ...]) -> None:
    results = []
    for name in names or FILES:
        for factor in 1, 10:
            rows, columns = FILES[name]
            shape = (rows * factor, columns) if rows > columns else (rows, columns * factor)
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, name), *shape)
                export(path)
                ours, theirs, applied = (apart(step, path) for step in (read, peer, transform))
            results.append(
                [name, "{:,} × {:,}".format(*shape), *ours, ours[0] / theirs[0], *applied]
            )
    headers = ["File", "Shape", "Read, s", "MB", "Times the peer", "Transform, s", "MB"]
    print(
        tabulate(results, headers, "github", floatfmt=("", "", ".2f", ".0f", ".1f", ".2f", ".0f"))
    )


if __name__ == "__main__":
    main()

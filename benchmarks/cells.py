"""Single cells: PCA beside scanpy's, and the memory and time of whole runs.

python benchmarks/cells.py [pca] [memory] [growth] [--keep FOLDER]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from timing import publish, race

import pcashrink
from pcashrink.io.sparse.annotated import using_anndata

GENES, TYPES, STATES = 17_000, 20, 200
# Imports and compiles all that a run needs, on a few cells, and then runs on the file.
WHOLE_RUN = """
import sys, psutil, pcashrink
pcashrink.analyze(sys.argv[1], "cell_type", max_k=3, cv={"repeats": 1}).save(sys.argv[3] + "/few")
before = psutil.Process().memory_info().rss
pcashrink.analyze(sys.argv[2], *sys.argv[4:]).save(sys.argv[3] + "/all")
print(1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) - before)
"""


def generated(cells):
    """Types with finer states, at about 1,300 molecules and 750 genes a cell, as in blood."""
    rng = np.random.default_rng(0)
    base, programs = rng.lognormal(0, 2, GENES), rng.normal(size=(TYPES + 60, GENES))
    programs *= rng.random(programs.shape) < 0.04
    blocks, labels = [], []
    for state, size in enumerate(rng.multinomial(cells, np.full(STATES, 1 / STATES))):
        rates = base * np.exp(
            1.2 * programs[state % TYPES] + 0.08 * rng.normal(size=60) @ programs[TYPES:]
        )
        totals = rng.lognormal(7.1, 0.4, size).astype(int)
        genes = rng.choice(GENES, 2**17, p=rates / rates.sum())[
            rng.integers(2**17, size=totals.sum())
        ]
        starts = np.append(0, np.cumsum(totals))
        blocks.append(sp.csr_matrix((np.ones(len(genes), "f4"), genes, starts), (size, GENES)))
        blocks[-1].sum_duplicates()
        labels += [f"type {state % TYPES}"] * size
    with using_anndata() as anndata:
        obs = pd.DataFrame({"cell_type": pd.Categorical(labels)}, map(str, range(cells)))
        return anndata.AnnData(sp.vstack(blocks, "csr"), obs)


def file_of(cells, folder):
    if not (path := folder / f"cells_{cells}.h5ad").exists():
        with using_anndata():
            generated(cells).write_h5ad(path)
    return path


def pca(folder):
    """Both sides get the same normalised matrix, and give the scores."""
    import scanpy

    with using_anndata():
        every_gene = scanpy.read_h5ad(file_of(50_000, folder))
        scanpy.pp.normalize_total(every_gene)
        scanpy.pp.log1p(every_gene)
        variable = every_gene.copy()
        scanpy.pp.highly_variable_genes(variable, n_top_genes=2_000, subset=True)
    for cells, rounds in (variable, 5), (every_gene, 1):

        def ours(X=cells.X):
            result = pcashrink.analyze(X, max_k=200, scalings="raw")
            result.transform(X, k=200)
            return result.tables["spectrum"]["eigenvalue"].to_numpy() * 50_000 / 49_999

        def theirs(cells=cells, **options):
            scanpy.pp.pca(cells, n_comps=200, **options)
            return cells.uns["pca"]["variance"]

        (seconds, of_scanpy), (values, _) = race(rounds, ours, theirs)
        cells.X = cells.X.astype(float)  # for a reference in double precision
        yield {
            "work": f"PCA to k = 200 of 50,000 × {cells.n_vars:,}, beside scanpy",
            "ours": f"{seconds:.2f} s",
            "beside": f"{of_scanpy:.2f} s",
            "ratio": of_scanpy / seconds,
            "note": f"eigenvalues within {np.abs(values / theirs() - 1).max():.0e}",
        }


def memory(folder):
    for cells, target in (50_000, []), (50_000, ["cell_type"]), (500_000, []):
        files = file_of(600, folder), file_of(cells, folder)
        with using_anndata() as anndata:
            X = anndata.read_h5ad(files[1]).X
        size, start = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes, time.perf_counter()
        with tempfile.TemporaryDirectory(dir=folder) as out:
            peak = int(
                subprocess.check_output([sys.executable, "-c", WHOLE_RUN, *files, out, *target])
            )
        yield {
            "work": f"Memory, {cells:,} cells{', with labels' * len(target)}, beside the matrix",
            "ours": f"{peak / 1e6:,.0f} MB",
            "beside": f"{size / 1e6:,.0f} MB",
            "ratio": peak / size,
            "note": f"{time.perf_counter() - start:.0f} s",
        }


def growth(folder):
    runs = [command(file_of(cells, folder)) for cells in (600, 50_000, 500_000)]
    _, (small, _), (large, silence) = runs
    yield {
        "work": "The command on 500,000 cells, beside 50,000",
        "ours": f"{large:.0f} s",
        "beside": f"{small:.0f} s",
        "ratio": large / small,
        "note": f"silent for at most {silence:.0f} s",
    }


def command(file):
    """Its seconds, and the most of them between two lines."""
    with tempfile.TemporaryDirectory(dir=file.parent) as out:
        arguments = [Path(sys.executable).with_name("pcashrink"), "analyze", file, "--out", out]
        times = [time.perf_counter()]
        process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        times += [time.perf_counter() for _ in process.stdout]
        assert process.wait() == 0
    return times[-1] - times[0], np.diff(times).max()


if __name__ == "__main__":
    CASES = {case.__name__: case for case in (pca, memory, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--keep", type=Path, help="a folder for the generated files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        place = options.keep or Path(temporary)
        publish("cells", [row for name in options.cases for row in CASES[name](place)])

"""Invented cells, and the files that Cell Ranger would write of them."""

import gzip

import h5py
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp
from support import rng

from pcashrink.io.sparse.annotated import using_anndata


def counts_of(cells, genes, types=4, seed=0, dispersion=0.0, depth_spread=0.3, depth=400):
    """Each type triples or more a tenth of the genes. One type is pure noise."""
    generator, labels = rng(seed), np.arange(cells) % types
    means = rng(99).lognormal(0, 1.2, genes) * np.where(rng(98).random((types, genes)) < 0.1, 5, 1)
    depths = depth * generator.lognormal(0, depth_spread, cells)
    rates = (means / means.sum(axis=1, keepdims=True))[labels] * depths[:, None]
    if dispersion:
        rates *= generator.gamma(1 / dispersion, dispersion, rates.shape)
    return sp.csr_matrix(generator.poisson(rates).astype(np.float32)), labels


def cells_of(counts, labels=None, **parts):
    with using_anndata() as anndata:
        obs = pd.DataFrame(index=[f"CELL{i}-1" for i in range(counts.shape[0])])
        var = pd.DataFrame(index=[f"Gene{j}" for j in range(counts.shape[1])])
        var["gene_ids"] = [f"ENSG{j:011}" for j in range(len(var))]
        if labels is not None:
            obs["cell_type"] = pd.Categorical([f"type {label}" for label in labels])
        return anndata.AnnData(counts, obs, var, **parts)


def write_h5ad(path, cells):
    with using_anndata():
        cells.write_h5ad(path)
    return path


def write_folder(folder, cells, old=False, prefix=""):
    folder.mkdir(parents=True, exist_ok=True)
    opener, packed = (open, "") if old else (gzip.open, ".gz")
    kind = "" if old else "\tGene Expression"
    lines = {
        "barcodes": cells.obs_names,
        "genes" if old else "features": [
            f"{i}\t{n}{kind}" for n, i in cells.var["gene_ids"].items()
        ],
    }
    for name, each in lines.items():
        with opener(folder / f"{prefix}{name}.tsv{packed}", "wt") as file:
            file.writelines(f"{line}\n" for line in each)
    with opener(folder / f"{prefix}matrix.mtx{packed}", "wb") as file:
        scipy.io.mmwrite(file, cells.X.T.astype(int))
    return folder


def write_10x_h5(path, cells, genomes=(), kinds=None):
    """With `genomes`, in the old layout."""
    ids, names = (np.array(list(e), "S") for e in (cells.var["gene_ids"], cells.var_names))
    kinds = np.array(kinds or ["Gene Expression"] * len(ids), "S")
    new = {"features/id": ids, "features/name": names, "features/feature_type": kinds}
    parts = {"genes": ids, "gene_names": names} if genomes else new
    parts |= {"data": cells.X.data.astype(np.int32), "indices": cells.X.indices.astype(np.int64)}
    parts |= {"indptr": cells.X.indptr, "shape": cells.shape[::-1]}
    parts["barcodes"] = np.array(list(cells.obs_names), "S")
    with h5py.File(path, "w") as file:
        for group in genomes or ["matrix"]:
            for name, values in parts.items():
                file[f"{group}/{name}"] = values
    return path


COUNTS, LABELS = counts_of(360, 900)
CELLS = cells_of(COUNTS, LABELS)
RAW = {"scalings": "raw", "max_k": 20}

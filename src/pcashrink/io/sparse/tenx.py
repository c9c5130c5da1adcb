"""Cell Ranger's output, of both generations: an .h5 file, or a folder of three files."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pcashrink.config.reading import ReadOptions
from pcashrink.errors import InputError, listing
from pcashrink.extras import require
from pcashrink.io import limits
from pcashrink.io.read.files import explained
from pcashrink.io.sparse.layout import tenx_files
from pcashrink.io.sparse.named import NamedMatrix, gene_names, sparse_rows
from pcashrink.io.sparse.plain import read_market
from pcashrink.io.table import first_match

GENES = "Gene Expression"


def read_folder(path: Path, options: ReadOptions) -> NamedMatrix:
    files = tenx_files(path)
    features, barcodes = _lines(files.features, options), _lines(files.barcodes, options)
    with explained(files.matrix, options):
        matrix = read_market(files.matrix, transpose=True)
    for file, table, size in (
        (files.barcodes, barcodes, matrix.shape[0]),
        (files.features, features, matrix.shape[1]),
    ):
        if len(table) != size:
            raise InputError(
                f"{file.name} has {len(table):,} lines, and {files.matrix.name} has "
                f"{matrix.shape[1]:,} genes (rows) and {matrix.shape[0]:,} cells (columns); give "
                "the three files of one run, with no header"
            )
    ids = features[0]
    return _named(matrix, barcodes[0], ids, features.get(1, ids), features.get(2))


def read_h5(path: Path, options: ReadOptions) -> NamedMatrix:
    with require("h5py", "cells").File(path, "r") as file:
        groups = [name for name in file if f"{name}/barcodes" in file and f"{name}/indptr" in file]
        if not groups:
            raise InputError(
                f"{path.name} holds no matrix from Cell Ranger, and other HDF5 files are not read; "
                "save it as .h5ad, CSV, Parquet or .npy, or rename it if it is .h5ad already"
            )
        name = first_match(options.layer, groups) if options.layer else groups[0]
        if name is None or (len(groups) > 1 and not options.layer):
            raise InputError(f"{path.name} holds {listing(groups)}; set `layer` to one of them")
        group = file[name]
        genes, cells = map(int, group["shape"])
        limits.check_sparse((cells, genes), len(group["data"]))
        index_type = np.int32  # the limits allow it, and it saves a third of the memory
        indices, starts = (group[part].astype(index_type)[:] for part in ("indices", "indptr"))
        matrix = csr_array((group["data"][:], indices, starts), (cells, genes))
        new = ("barcodes", "features/id", "features/name", "features/feature_type")
        parts = new if "features" in group else ("barcodes", "genes", "gene_names")
        return _named(matrix, *(pd.Series(group[part].asstr("utf-8")[:]) for part in parts))


def _lines(file: Path, options: ReadOptions) -> pd.DataFrame:
    with explained(file, options):
        plain: dict[str, Any] = {"dtype": str, "na_filter": False, "quoting": csv.QUOTE_NONE}
        table: pd.DataFrame = pd.read_csv(file, sep="\t", header=None, **plain)
    if table.shape[1] == 1:  # a spreadsheet may have saved it again
        table = table[0].str.split("[,;]", expand=True).fillna("")
    table = table.replace('^[" ]+|[" ]+$', "", regex=True)  # R quotes what it writes
    return table[(table != "").any(axis=1)]


def _named(
    matrix: Any,
    barcodes: pd.Series,
    ids: pd.Series,
    symbols: pd.Series,
    kinds: pd.Series | None = None,
) -> NamedMatrix:
    """Antibodies and guides have counts of another kind, and scanpy leaves them out too."""
    if (len(barcodes), len(ids)) != matrix.shape:
        raise ValueError("its barcodes and genes do not match its matrix")
    X, notes = sparse_rows(matrix, copy=False), []
    if kinds is not None and 0 < (is_gene := (kinds == GENES).to_numpy()).sum() < len(kinds):
        others = listing(kinds[~is_gene].unique())
        notes.append(f"Left out {np.sum(~is_gene):,} features that are no genes: {others}.")
        X, ids, symbols = X.of(X.matrix[:, is_gene]), ids[is_gene], symbols[is_gene]
    beside = pd.DataFrame(index=pd.Index(barcodes.to_numpy(object), dtype=object))
    return NamedMatrix(X, gene_names(symbols), gene_names(ids), beside, cells=True, notes=notes)

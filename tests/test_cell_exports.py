"""A run on cells: its page, its export, and new cells under it."""

import html
import json
import warnings

import numpy as np
import pandas as pd
import pytest
import scanpy
import scipy.sparse as sp
from cell_support import CELLS, COUNTS, LABELS, RAW, cells_of, write_folder, write_h5ad
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestNeighbors
from support import Project, code_blocks, pcashrink, rng

from pcashrink import InputError, analyze, load_projection
from pcashrink.io.sparse.annotated import using_anndata


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The command, on cells in a layer."""
    folder = tmp_path_factory.mktemp("cells")
    cells = cells_of(COUNTS.log1p(), LABELS, layers={"counts": COUNTS})
    marked_up = cells.var_names.map(lambda name: f"=<b>{name}" if name[-1] in "05" else name)
    cells.var_names = marked_up.astype(object)
    cells.obs["donor"] = pd.array([f"d{i}" for i in range(360)], "string[python]")
    write_h5ad(folder / "cells.h5ad", cells)
    options = "--layer", "counts", "--target", "cell_type", "--max-k", "35", "--export", "3"
    said = pcashrink("analyze", "cells.h5ad", "--out", ".", *options, cwd=folder)
    assert "360 cells, 900 genes, 4 classes" in said and "--out reduced.h5ad" in said
    return folder / "results/datasets/cells"


def test_the_page_shows_the_habits_and_the_top_genes(run):
    page, top = (run / "report.html").read_text(), pd.read_csv(run / "top_loadings.csv")
    export = np.load(run / "projection.npz")
    weightiest = export["features"][np.argmax(export["components"][0])]
    assert (
        top["feature"][0].lstrip("'") == weightiest and f">{html.escape(weightiest)}</bdi>" in page
    )
    assert (
        "A fixed 30" in page
        and "Elbow" in page
        and "<b>Gene" not in page
        and "=&lt;b&gt;Gene" in page
    )
    assert not top["feature"].str.startswith("=").any()


@pytest.mark.system
def test_the_workflow_writes_what_the_command_wrote(run, tmp_path):
    project = Project(tmp_path)
    keys = {"layer": "counts", "target": "cell_type", "max_k": 35, "shards": 2}
    project.configure({"name": "cells", "path": str(run.parents[2] / "cells.h5ad"), **keys})
    project.run()
    assert (
        project.tables("datasets/cells").items()
        <= Project(run.parents[2]).tables("datasets/cells").items()
    )
    answer = json.loads((run / "answer.json").read_text())
    assert pd.read_csv(project.results / "answers.csv")["sentence"][0] == answer["sentence"]


@pytest.fixture(scope="module")
def reduced(run):
    folder = run.parents[2]
    pcashrink("transform", run / "projection.npz", "cells.h5ad", "--out", "r.h5ad", cwd=folder)
    return scanpy.read_h5ad(folder / "r.h5ad")


def test_the_reduced_file_has_what_scanpy_writes(run, reduced):
    k, scores = json.loads((run / "answer.json").read_text())["k"], reduced.obsm["X_pca"]
    assert (scores.dtype, scores.shape, reduced.varm["PCs"].shape) == ("f4", (360, k), (900, k))
    assert_allclose(reduced.uns["pca"]["variance"], scores.var(axis=0, ddof=1), rtol=1e-4)
    kept = pd.read_csv(run / "spectrum.csv")["explained_variance"][:k]
    assert_allclose(np.cumsum(reduced.uns["pca"]["variance_ratio"]), kept)
    logs = np.log1p(COUNTS.toarray() / COUNTS.sum(axis=1).A * np.median(COUNTS.sum(axis=1).A))
    assert_allclose((logs - logs.mean(axis=0)) @ reduced.varm["PCs"], scores, atol=1e-4)
    assert_allclose(
        pd.read_csv(run / "projections/raw/k3.csv").iloc[:, 1:4], scores[:, :3], 0, 1e-5
    )
    assert reduced.obs["cell_type"].tolist() == CELLS.obs["cell_type"].tolist()
    assert (reduced.layers["counts"] != COUNTS).nnz == 0


@pytest.mark.system
def test_scanpys_neighbors_runs_on_it(reduced):
    scanpy.pp.neighbors(reduced)
    found = reduced.obsp["distances"].tolil().rows
    expected = NearestNeighbors(n_neighbors=14).fit(reduced.obsm["X_pca"]).kneighbors()[1]
    assert np.mean([len({*a} & {*b}) for a, b in zip(found, expected, strict=True)]) > 13.9


@pytest.fixture(scope="module")
def fitted():
    result = analyze(CELLS, **RAW)
    return result, result.transform(CELLS, k=4)


def test_genes_are_matched_by_name_or_by_identifier(fitted, tmp_path):
    result, expected = fitted
    more = cells_of(sp.hstack([COUNTS, COUNTS[:, :50]], "csr"))[:, rng(0).permutation(950)].copy()
    assert_array_equal(result.transform(more, k=4), expected)
    assert_array_equal(result.transform(COUNTS, k=4), expected)
    assert_allclose(result.transform(CELLS.to_df().iloc[:, ::-1], k=4), expected)
    from_file = result.transform(write_folder(tmp_path, more), k=4)
    assert_array_equal(from_file, expected)
    assert from_file.index.get_level_values("barcode").tolist() == CELLS.obs_names.tolist()
    more.var_names = more.var.pop("gene_ids").tolist()
    assert_array_equal(result.transform(more, k=4), expected)


@pytest.mark.parametrize("named_by", ["symbol", "identifier"])
def test_genes_that_share_a_symbol_are_told_apart_in_any_order(fitted, named_by):
    cells, symbols = CELLS.copy(), [f"Gene{j // 2}" for j in range(900)]
    if named_by == "symbol":
        cells.var_names = symbols
    else:
        cells.var = pd.DataFrame({"symbol": symbols}, cells.var["gene_ids"].tolist())
    with using_anndata():
        reversed_genes = cells[:, ::-1].copy()
    assert_array_equal(analyze(cells, **RAW).transform(reversed_genes, k=4), fitted[1])


def test_a_few_genes_that_a_filter_dropped_count_as_zero(fitted):
    result, is_kept = fitted[0], COUNTS.getnnz(axis=0) > 8
    with pytest.warns(UserWarning, match="Genes that the cells lack, which count as zero"):
        scores = result.transform(CELLS[:, is_kept], k=4)
    assert_allclose(scores, result.transform(COUNTS.multiply(is_kept), k=4))


def test_cells_that_are_unlike_the_runs_are_refused(fitted):
    result, renamed = fitted[0], CELLS.copy()
    renamed.var = pd.DataFrame(index=[f"other{j}" for j in range(900)])
    for cells in renamed, CELLS[:, :600]:
        with pytest.raises(InputError, match="the genes do not match"):
            result.transform(cells, k=4)
    logged = cells_of(COUNTS.log1p(), layers={"counts": COUNTS})
    with pytest.raises(InputError, match=r"takes raw counts.*'counts'"):
        result.transform(logged, k=4)
    with pytest.raises(InputError, match="fitted to normalised values"):
        analyze(logged, **RAW).transform(CELLS, k=4)
    with pytest.raises(InputError, match=r"row 0 .*holds NaN"):
        result.transform(cells_of(COUNTS * np.nan), k=4)


@pytest.mark.parametrize("scaling", ["raw", "standardized"])
def test_the_export_is_plain_arithmetic(run, scaling):
    export, X = np.load(run / f"projections/{scaling}/k3.npz"), COUNTS.toarray().astype(float)
    X = np.minimum(np.log1p(export["target_sum"] * X / X.sum(1, keepdims=True)), export["ceiling"])
    scores = (X - export["mean"]) / export["scale"] @ export["components"].T
    assert_allclose(scores.var(axis=0), export["eigenvalues"], rtol=1e-6)
    with warnings.catch_warnings(action="error"):
        ours = load_projection(run / f"projections/{scaling}/k3.npz").transform(COUNTS)
    assert_allclose(ours, scores, atol=1e-9)


@pytest.mark.system
def test_a_table_and_a_10x_folder_go_to_h5ad_too(finished, run, tmp_path):
    export = finished.results / "datasets/a/projections/raw/k2.npz"
    pcashrink("transform", export, finished.folder / "a.csv", "--out", "a.h5ad", cwd=tmp_path)
    expected = load_projection(export).transform(finished.folder / "a.csv")
    assert_allclose(scanpy.read_h5ad(tmp_path / "a.h5ad").obsm["X_pca"], expected, atol=1e-5)
    folder = write_folder(tmp_path / "c", CELLS)
    pcashrink("transform", run / "projection.npz", folder, "--out", "c.h5ad", cwd=tmp_path)
    cells = scanpy.read_h5ad(tmp_path / "c.h5ad")
    assert (cells.X != COUNTS).nnz == 0 and cells.obs_names.tolist() == CELLS.obs_names.tolist()


def test_a_run_on_genes_in_rows_takes_cells_either_way(fitted, tmp_path):
    with using_anndata():
        turned = write_h5ad(tmp_path / "turned.h5ad", CELLS.T)
    result, expected = analyze(turned, transpose=True, **RAW), fitted[1]
    for cells in turned, write_h5ad(tmp_path / "c.h5ad", CELLS), CELLS:
        assert_allclose(result.transform(cells, k=4), expected)
    np.savez(tmp_path / "k4.npz", **result.outputs.answered.export(4))
    pcashrink("transform", "k4.npz", turned, "--out", "r.h5ad", cwd=tmp_path)
    assert_allclose(scanpy.read_h5ad(tmp_path / "r.h5ad").obsm["X_pca"], expected, atol=1e-5)


def test_the_manuals_example_runs():
    variables = {"adata": CELLS[:150, :100].copy()}
    exec(*code_blocks("docs/cells.md", "python"), variables)
    assert variables["adata"].obsm["X_pca"].shape == (150, variables["result"].k)
